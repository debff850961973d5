"""A case as an entry of the YAML: what it means, each thing once, without generated ids."""

from collections import Counter
from collections.abc import Iterator

from evalset._document.document import Document
from evalset._document.state import DocumentCase
from evalset._features.case_yaml.syntax import OneLine, write_yaml
from evalset._features.exporters.export import Export
from evalset._json.values import Json, JsonObject, get_at, is_blank
from evalset._model.case_facts import readable_facts
from evalset._model.case_view import CaseView
from evalset._model.equivalence import equal
from evalset._model.evaluator_kinds import DERIVED_KEYS
from evalset._model.evaluators import SetContext
from evalset._model.expectations import Copies
from evalset._model.header import loaded_id
from evalset._model.key_facts import MakeCall, NotCall, NotSay, Say
from evalset._model.keys import BEHAVIOR, OUTPUT, both_spellings, get_field
from evalset._model.messages import AGENT, USER, AttachedFile, Call, ChatMessage
from evalset._model.tool_criteria import derive

# The YAML's keys for key facts, and the stored ones.
FACT_KEYS = {"say": Say.key, "not-say": NotSay.key, "call": MakeCall.key, "not-call": NotCall.key}
SKIP = "skip"  # in place of criteria: the evaluator does not score the case
DEFAULT = "default"  # in place of criteria: the evaluator uses its own default
NO_OWN_ID = "a case without an id of its own is left out; the editor's list of problems can fix ids"


def to_yaml(export: Export) -> Iterator[str]:
    """Write the cases that `apply` could find again. The others are noted as left out."""
    context = export.document.context
    usable_ids = unique_ids(export.document)
    is_first = True
    for case, view, note in export:
        if case.id not in usable_ids:
            export.skipped += 1
            note(("id",), NO_OWN_ID)
            continue
        text = case_as_yaml(case, view, context)
        # Each text starts with the line "cases:", which the file needs only once.
        yield text if is_first else text.removeprefix("cases:\n")
        is_first = False
    if is_first:
        yield "cases: []\n"


def unique_ids(document: Document) -> set[str]:
    counts = Counter(loaded_id(case.id) for case in document.cases)
    return {case.id for case in document.cases if case.id and counts[loaded_id(case.id)] == 1}


def case_as_yaml(case: DocumentCase, view: CaseView, context: SetContext) -> str:
    return write_yaml({"cases": [{"id": case.id, **describe_case(view, context)}]})


def describe_case(view: CaseView, context: SetContext) -> JsonObject:
    """List what the case has. Keys that would be empty are left out."""
    entry: JsonObject = {"name": view.raw.get("name")}
    _put_if_filled(entry, "description", view.raw.get("description"))
    if view.inputs or view.input_dialect is None:
        entry["inputs"] = view.inputs
    _put_if_filled(entry, "history", [describe_message(turn.message) for turn in view.history])
    if view.prompt:
        entry["prompt"] = view.prompt.message.text
        _put_if_filled(
            entry, "attachments", list(map(_describe_file, view.prompt.message.attachments))
        )
    _put_if_filled(entry, "expected", [describe_message(turn.message) for turn in view.expected])
    _put_if_filled(entry, "output", view.output.value)
    _put_if_filled(entry, "behavior", view.behavior.value)
    facts = view.criteria.entries.get(facts_evaluator_id(context))
    if isinstance(facts, dict) and readable_facts(facts):
        for key, stored_key in FACT_KEYS.items():
            _put_if_filled(entry, key, _with_one_line_calls(facts.get(stored_key)))
    _put_if_filled(entry, "criteria", _describe_criteria(view, context))
    _put_if_filled(entry, "simulation", _describe_simulation(view))
    return entry


def _put_if_filled(entry: JsonObject, key: str, value: Json) -> None:
    if not is_blank(value):
        entry[key] = value


def facts_evaluator_id(context: SetContext) -> str:
    """Return the id of the set's Key facts evaluator, or "" if it has none."""
    return next((each.id for each in context.attached if each.reads_facts), "")


def describe_message(message: ChatMessage) -> JsonObject:
    entry: JsonObject = {message.role: message.text}
    if message.role not in (USER, AGENT):
        entry = {"role": message.role[1:-1], "text": message.text}  # without its quotes
    _put_if_filled(entry, "calls", list(map(describe_call, message.calls)))
    _put_if_filled(entry, "attachments", list(map(_describe_file, message.attachments)))
    return entry


def describe_call(call: Call) -> JsonObject:
    entry = OneLine(name=call.name)
    _put_if_filled(entry, "arguments", call.arguments)
    if call.result is not None:
        entry["result"] = call.result.value
        if call.result.is_error:
            entry["error"] = True
    return entry


def _describe_file(file: AttachedFile) -> JsonObject:
    return OneLine(id=file.id, name=file.name, type=file.mime_type)


def _with_one_line_calls(items: Json) -> Json:
    return [OneLine(item) if isinstance(item, dict) else item for item in items or ()]


def _describe_criteria(view: CaseView, context: SetContext) -> JsonObject:
    """List the criteria that the entry's other keys do not already show or imply."""
    if not view.traits.has_criteria:
        return {}
    criteria: JsonObject = {}
    for evaluator_id, stored in view.criteria.entries.items():
        if evaluator_id == facts_evaluator_id(context):
            continue
        if isinstance(stored, dict):
            own = {
                key: value
                for key, value in stored.items()
                if not _is_implied(view, evaluator_id, key, value)
            }
            _put_if_filled(criteria, evaluator_id, own)
        elif stored is None and _has_default(view, context, evaluator_id):
            criteria[evaluator_id] = DEFAULT
    for evaluator_id in context.evaluator_ids:
        if evaluator_id not in view.criteria.entries:
            criteria[evaluator_id] = SKIP
    return criteria


def _has_default(view: CaseView, context: SetContext, evaluator_id: str) -> bool:
    """Tell whether null criteria mean the evaluator's default, and not the case's own output."""
    evaluator = context.evaluators.get(evaluator_id)
    reads_output = evaluator is None or evaluator.reads_output
    return not reads_output or get_field(view.raw, OUTPUT) is None


def _is_implied(view: CaseView, evaluator_id: str, key: str, value: Json) -> bool:
    if key in both_spellings(OUTPUT):
        return _is_shown(view.output, evaluator_id) and _is_shown(view.response, evaluator_id)
    if key in both_spellings(BEHAVIOR):
        return _is_shown(view.behavior, evaluator_id)
    if key in DERIVED_KEYS and view.response.is_stored and not view.response.differ:
        return equal(value, derive(key, view.expected_calls))
    return False


def _is_shown(copies: Copies, evaluator_id: str) -> bool:
    """Tell whether the entry shows this evaluator's copy, or there is no copy to show."""
    return not copies.is_stored or any(copy.owner == evaluator_id for copy in copies.shown)


def _describe_simulation(view: CaseView) -> JsonObject:
    effect, tools = view.simulation.effective_settings, view.simulation.tools
    simulation: JsonObject = {}
    if tools.mode == "llm":
        simulation["tools"] = effect["tools"]
        _put_if_filled(simulation, "instructions", effect["instructions"])
    elif tools.mode == "mockito":
        simulation["mocks"] = get_at(view.raw, tools.list_path)
    if "inputs" in effect:
        simulation["inputs"] = effect["inputs"]
    return simulation
