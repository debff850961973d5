"""Changing one case as its YAML entry says. Only keys that differ from the export are written."""

from collections.abc import Callable

from evalset._base.text import quoted
from evalset._document.agent_form import with_reply_for_agent
from evalset._document.conversation_edits import replace_messages
from evalset._document.value_edits import set_side, side_value, write_behavior
from evalset._features.case_yaml.describe import (
    DEFAULT,
    FACT_KEYS,
    SKIP,
    describe_case,
    facts_evaluator_id,
)
from evalset._features.case_yaml.entry_messages import MessageReader, read_attachments
from evalset._features.case_yaml.syntax import YamlValue
from evalset._json.values import (
    ABSENT,
    Json,
    JsonObject,
    JsonPath,
    get_at,
    put_after,
    remove_at,
    set_at,
    set_or_remove,
)
from evalset._model.case_facts import facts_of, with_facts
from evalset._model.case_view import CaseView
from evalset._model.criteria_edits import implied_criteria, without_criteria
from evalset._model.equivalence import EXACT, equal, with_spelling_of
from evalset._model.evaluator_kinds import KEY_FACTS_ID, TEXT_KEYS
from evalset._model.evaluators import SetContext
from evalset._model.key_facts import MalformedFactsError, read_facts
from evalset._model.keys import both_spellings
from evalset._model.messages import USER, ChatMessage
from evalset._model.tool_criteria import with_derived_criteria, with_synced_criteria

Entry = dict[str, YamlValue]
_TEXT_CRITERIA = both_spellings(*TEXT_KEYS)
_SIMULATION_KEYS = ("tools", "instructions", "mocks", "inputs")


def edit_case(view: CaseView, entry: Entry, context: SetContext, *, is_new: bool) -> JsonObject:
    """Return the case with the entry's values. Raises `EvalSetError` with the line."""
    old = view.raw
    shown = describe_case(view, context)
    changed = _changed_members(entry, shown)
    if not changed:
        return old

    for key, edit in _EDITS.items():
        if key in changed:
            with changed[key].as_place_of_errors():
                view = view.reread(edit(view, changed[key]))

    # Update the criteria from the expected answer first, so that the entry's own can replace them.
    if is_new:
        view = view.reread(with_derived_criteria(view, context.attached))
    else:
        view = view.reread(with_synced_criteria(old, view.raw, view.reread))
    if "expected" in changed:
        view = view.reread(with_reply_for_agent(view, context))
    if "criteria" in changed:
        criteria = _known_criteria(view, changed["criteria"], context)
        shown_criteria = {} if is_new else shown.get("criteria", {})
        for evaluator_id, given in _changed_members(criteria, shown_criteria).items():
            before = shown_criteria.get(evaluator_id)
            view = view.reread(_edit_criteria(view, evaluator_id, given, before, context))
    for key in FACT_KEYS:
        if key in changed:
            view = view.reread(_edit_facts(view, key, changed[key], context))
    return view.raw


def _changed_members(members: Entry, shown: Json) -> Entry:
    changed = {}
    for key, member in members.items():
        if not equal(member.as_json(), get_at(shown, (key,), ABSENT), EXACT):
            changed[key] = member
    return changed


def _put_data(case: JsonObject, path: JsonPath, value: Json) -> JsonObject:
    """Set a value. Parts that equal the old value keep the way in which they were written."""
    changed: JsonObject = set_at(case, path, with_spelling_of(get_at(case, path), value))
    return changed


# The case's own fields


def _edit_name(view: CaseView, name: YamlValue) -> JsonObject:
    if not name.text('"name"').strip():
        raise name.error('"name" is empty; a case needs a name')
    return {**view.raw, "name": name.content}


def _edit_description(view: CaseView, description: YamlValue) -> JsonObject:
    text = description.text('"description"')
    if not text and not view.raw.get("description"):
        return view.raw
    return put_after(view.raw, "name", "description", text)


def _edit_inputs(view: CaseView, inputs: YamlValue) -> JsonObject:
    return set_side(view, "inputs", with_spelling_of(view.inputs, inputs.as_object('"inputs"')))


def _edit_output(view: CaseView, output: YamlValue) -> JsonObject:
    old = side_value(view, "output")
    is_text = isinstance(output.content, str) and not output.is_empty
    if is_text and view.traits.allows_text_output:
        new: Json = output.content
    else:
        new = with_spelling_of(old, output.as_object('"output"'))
    return view.raw if new is old else set_side(view, "output", new)


def _edit_behavior(view: CaseView, behavior: YamlValue) -> JsonObject:
    text = behavior.text('"behavior"')
    return view.raw if text == (view.behavior.value or "") else write_behavior(view, text)


# The conversation


def _edit_prompt(view: CaseView, prompt: YamlValue) -> JsonObject:
    old = view.prompt.message if view.prompt else ChatMessage(USER, ("",))
    return replace_messages(view, "prompt", [old._replace(texts=(prompt.text('"prompt"'),))]).case


def _edit_attachments(view: CaseView, attachments: YamlValue) -> JsonObject:
    files = read_attachments(attachments)
    if view.prompt is None:
        if files:
            raise attachments.error('"attachments" belong to a "prompt", and the case has none')
        return view.raw
    return replace_messages(view, "prompt", [view.prompt.message._replace(attachments=files)]).case


def _edit_history(view: CaseView, history: YamlValue) -> JsonObject:
    messages = MessageReader(view, "history").read(history)
    if messages and view.input_dialect is None:
        raise history.error('"history" comes before a "prompt", and the case has none')
    return replace_messages(view, "history", messages).case


def _edit_expected(view: CaseView, expected: YamlValue) -> JsonObject:
    return replace_messages(view, "expected", MessageReader(view, "expected").read(expected)).case


# Simulation


def _edit_simulation(view: CaseView, simulation: YamlValue) -> JsonObject:
    members = simulation.members('"simulation"', _SIMULATION_KEYS)
    view = view._replace(raw=_with_simulated_tools(view, members))
    if "inputs" not in members:
        if "inputs" not in view.simulation.effective_settings:
            return view.raw
        return view.simulation.with_input_generation(False)
    instructions = members["inputs"].text('"inputs"')
    view = view._replace(raw=view.simulation.with_input_generation(True))
    return _put_data(view.raw, view.simulation.inputs.instructions_path, instructions)


def _with_simulated_tools(view: CaseView, members: Entry) -> JsonObject:
    uses_model = "tools" in members or "instructions" in members
    if "mocks" in members:
        if uses_model:
            raise members["mocks"].error(
                'a case has either "mocks", or "tools" with "instructions"'
            )
        return _with_mocks(view, members["mocks"])
    if not uses_model:
        # The YAML does not show a simulation of an unknown kind, so the user has not removed it.
        is_shown = view.simulation.tools.mode != "unknown"
        return view.simulation.with_mode("off") if is_shown else view.raw

    view = view._replace(raw=view.simulation.with_mode("llm"))
    case, places = view.raw, view.simulation.tools
    # Each path leads to a name. The object around it is reused, to keep its other keys.
    stored = {name: get_at(case, path[:-1]) for path, name in view.simulation.simulated_tools()}
    tools = members["tools"].items('"tools"') if "tools" in members else []
    names = [tool.text("a tool's name") for tool in tools]
    if names != view.simulation.effective_settings["tools"]:
        case = set_at(case, places.list_path, [stored.get(name, {"name": name}) for name in names])
    text = members["instructions"].text('"instructions"') if "instructions" in members else ""
    if text != view.simulation.effective_settings["instructions"]:
        case = set_at(case, places.instructions_path, text)
    return case


def _with_mocks(view: CaseView, mocks: YamlValue) -> JsonObject:
    if not view.traits.has_strategies:
        raise mocks.error(_needs_v1("mocks"))
    view = view._replace(raw=view.simulation.with_mode("mockito"))
    behaviors = [mock.as_json() for mock in mocks.items('"mocks"')]
    view = view._replace(raw=_put_data(view.raw, view.simulation.tools.list_path, behaviors))
    if view.simulation.tools.mode != "mockito":
        example = "{function: find_order, then: [{type: return, value: shipped}]}"
        raise mocks.error(f"each mock must look like {example}")
    return view.raw


def _needs_v1(what: str) -> str:
    return f"a legacy set cannot hold {what}; to migrate it: evalset convert SET --to v1 --in-place"


_EDITS: dict[str, Callable[[CaseView, YamlValue], JsonObject]] = {  # in the order of writing
    "name": _edit_name,
    "description": _edit_description,
    "inputs": _edit_inputs,
    "prompt": _edit_prompt,
    "attachments": _edit_attachments,
    "history": _edit_history,
    "output": _edit_output,
    "expected": _edit_expected,
    "behavior": _edit_behavior,
    "simulation": _edit_simulation,
}
CASE_KEYS = (*_EDITS, *FACT_KEYS, "criteria")


# Criteria


def _known_criteria(view: CaseView, criteria: YamlValue, context: SetContext) -> Entry:
    if not view.traits.has_criteria and criteria.members('"criteria"'):
        raise criteria.error(_needs_v1("criteria"))
    evaluator_ids = dict.fromkeys([*context.evaluator_ids, *view.criteria.entries])
    return criteria.members('"criteria"', evaluator_ids)


def _edit_criteria(
    view: CaseView, evaluator_id: str, given: YamlValue, shown: Json, context: SetContext
) -> JsonObject:
    path = view.criteria.path(evaluator_id)
    if given.content == SKIP:
        return _without_entry(view, evaluator_id, context)
    if given.content == DEFAULT:
        return _put_data(_without_entry(view, evaluator_id, context), path, None)
    if not isinstance(given.content, dict):
        forms = f'"key: value" pairs, {{}}, {SKIP} or {DEFAULT}'
        raise given.error(f"the criteria for {quoted(evaluator_id)} must be {forms}")

    evaluator = context.evaluators.get(evaluator_id)
    if evaluator and evaluator.reads_facts and given.content:
        raise given.error(f"write key facts in the case itself, as {', '.join(FACT_KEYS)}")
    stored = view.criteria.entries.get(evaluator_id, ABSENT)
    known_keys = None
    if evaluator and evaluator.criteria_keys is not None:
        stored_keys = stored if isinstance(stored, dict) else ()
        known_keys = dict.fromkeys([*evaluator.criteria_keys, *stored_keys])
    members = given.members(quoted(evaluator_id), known_keys)

    if stored is ABSENT:
        implied = implied_criteria(view.raw, evaluator, context) if evaluator else None
        if implied is None and not members and known_keys:
            first_key = next(iter(known_keys))
            raise given.error(f'{quoted(evaluator_id)} needs "{first_key}"')
        view = view._replace(raw=set_at(view.raw, path, implied.value if implied else {}))
    case = view.raw
    for key, member in _changed_members(members, shown).items():
        if member.is_empty:
            case = set_or_remove(case, (*path, key), ABSENT)
        elif key in _TEXT_CRITERIA:
            case = set_at(case, (*path, key), member.text(quoted(key)))
        else:
            case = _put_data(case, (*path, key), member.as_json())
    return case


def _without_entry(view: CaseView, evaluator_id: str, context: SetContext) -> JsonObject:
    """Remove an evaluator's criteria. If it had the only expected output, the case keeps that."""
    if evaluator_id not in view.criteria.entries:
        return view.raw
    case = without_criteria(view.raw, evaluator_id, context)
    return case or remove_at(view.raw, view.criteria.path(evaluator_id))


def _edit_facts(view: CaseView, key: str, listed: YamlValue, context: SetContext) -> JsonObject:
    items = listed.items(quoted(key))
    evaluator_id, stored_key = facts_evaluator_id(context), FACT_KEYS[key]
    if not evaluator_id and not items:
        return view.raw
    if not view.traits.has_criteria:
        raise listed.error(_needs_v1("key facts"))
    if not evaluator_id:
        command = f"evalset attach SET --evaluator {KEY_FACTS_ID}"
        raise listed.error(f"no evaluator of this set reads {quoted(key)}; to add one: {command}")

    try:
        facts = [fact for fact in facts_of(view.raw, evaluator_id) if fact.key != stored_key]
    except MalformedFactsError as error:
        raise listed.error(f"the case's stored key facts need repair first: {error}") from None
    _refuse_split_number(items)
    for item in items:
        try:
            facts += read_facts({stored_key: [_fact_json(key, item)]})
        except MalformedFactsError as error:
            # The error names the stored place. Name the YAML's key instead.
            raise item.error(str(error).replace(f"{stored_key}[0]", key)) from None
    return with_facts(view.raw, facts, evaluator_id)


def _fact_json(key: str, item: YamlValue) -> Json:
    if key == "call":
        return {"name": item.content} if isinstance(item.content, str) else item.as_json()
    if isinstance(item.content, list):
        _refuse_split_number(item.content)
        return [phrase.text("a phrase") for phrase in item.content]
    return item.text(f"an item of {quoted(key)}")


def _refuse_split_number(items: list[YamlValue]) -> None:
    """Raise for a number such as `[1,250]`, which YAML reads as two items."""
    for item in items[1:]:
        around = item.source[item.offset - 2 : item.offset + 3]  # "1,250" for the item "250"
        if around[1:2] == "," and around.replace(",", "", 1).isdigit():
            raise item.error("the comma splits this number into two items; put it in quotes")
