"""Converts v1 to legacy.

The SDK never converts in this direction. The aim is that the result and the original mean the same
to the SDK.
"""

from collections.abc import Callable, Iterable
from enum import IntEnum, auto

from evalset._base.memo import Memo
from evalset._formats.rewrite import Converted, Rewrite
from evalset._formats.validation import case_problems, header_problems
from evalset._json.values import Json, JsonObject, get_at, is_blank, without
from evalset._model.case_view import CaseView, Turn, read_case
from evalset._model.criteria import holds_facts
from evalset._model.dialect import unknown_key_losses
from evalset._model.equivalence import equal
from evalset._model.evaluators import SetContext
from evalset._model.expectations import CASE_ITSELF, Copy, stored_copies
from evalset._model.keys import (
    BEHAVIOR,
    CREATED,
    CRITERIA_KEY,
    EPOCH,
    HISTORY_KEY,
    LEGACY_CRITERIA,
    OUTPUT,
    RESPONSE_KEY,
    UPDATED,
    actual_key,
    both_spellings,
    get_field,
    is_overridden,
)
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import AGENT, USER, Remark, UnreadableError
from evalset._model.openai_messages import OPENAI_MESSAGES
from evalset._model.simulation import LEGACY_INPUT_KEYS, LEGACY_TOOL_KEYS, Simulation

_WOULD_ACTIVATE = "is ignored in v1 and would take effect in a legacy set, so it is dropped"
_DEFAULT_WEIGHT_SPELLINGS = (1, "1", "1.0")  # The SDK also accepts a number as text.
_KEPT_CRITERIA = both_spellings(*LEGACY_CRITERIA)


def header_to_legacy(header: JsonObject, context: SetContext) -> Converted:
    rewrite = Rewrite(header)
    rewrite.take("version")
    _replace_configs_with_refs(rewrite, context)
    _drop_invalid(rewrite, ("batchSize", "timeoutMinutes"), header_problems)
    _require_texts(rewrite, {"fileName": context.file_name, CREATED: EPOCH, UPDATED: EPOCH})
    return rewrite.done()


def case_to_legacy(view: CaseView, context: SetContext, memo: Memo) -> Converted:
    rewrite = Rewrite(view.raw)
    for key in ("conversationalInputs", "conversationalExpectedOutput"):
        rewrite.drop(key, f'"{key}" {_WOULD_ACTIVATE}')
    rewrite.drop_surrogate_keys()

    _remove_criteria(rewrite, context)
    output_copy = _choose_copy(rewrite, context, OUTPUT)
    behavior_copy = _choose_copy(rewrite, context, BEHAVIOR)
    _convert_simulation(rewrite)
    _require_texts(rewrite, {"evalSetId": context.set_id, CREATED: EPOCH, UPDATED: EPOCH})

    _move_input_messages(rewrite, view, memo)
    output = _move_expected_messages(rewrite, view, output_copy, memo) if output_copy else {}
    rewrite.put(OUTPUT, output, in_place_of=CRITERIA_KEY)
    if behavior_copy and behavior_copy.value:
        rewrite.put(BEHAVIOR, behavior_copy.value, in_place_of=CRITERIA_KEY)
    return rewrite.done()


def _replace_configs_with_refs(rewrite: Rewrite, context: SetContext) -> None:
    header = rewrite.original
    configs = get_field(header, "evaluatorConfigs")
    if not configs or not isinstance(configs, list):
        return
    rewrite.take("evaluatorConfigs")
    for index, config in enumerate(configs):
        if not isinstance(config, dict):
            continue
        path = (actual_key(header, "evaluatorConfigs"), index)
        rewrite.losses += unknown_key_losses(config, ("ref", "weight"), path)
        if config.get("weight", 1) not in _DEFAULT_WEIGHT_SPELLINGS:
            rewrite.losses.append(Remark(path, "legacy sets have no weights"))

    refs = get_field(header, "evaluatorRefs")
    if isinstance(refs, list) and any(ref not in context.evaluator_ids for ref in refs):
        rewrite.lose("evaluatorRefs", 'ids that "evaluatorConfigs" leaves out are dropped')
    rewrite.put("evaluatorRefs", context.evaluator_ids, in_place_of="evaluatorConfigs")


def _require_texts(rewrite: Rewrite, defaults: dict[str, str]) -> None:
    """Give each of these keys its default, unless it already has a text."""
    for key, default in defaults.items():
        if not isinstance(get_field(rewrite.original, key), str):
            rewrite.drop(key, f'"{key}" must be text in a legacy set, and is replaced')
            rewrite.put(key, default)


def _drop_invalid(
    rewrite: Rewrite, keys: Iterable[str], find_problems: Callable[[JsonObject], list[Remark]]
) -> None:
    """Drop those of the keys whose values a legacy set refuses. In v1, nothing checked them."""
    source = rewrite.original
    present = {key: get_field(source, key) for key in keys if actual_key(source, key) in source}
    if not present:
        return
    refused_keys = {problem.path[0] for problem in find_problems(present)}
    for key in present:
        if key in refused_keys:
            rewrite.drop(key, f'the SDK would refuse this "{key}" in a legacy set')


# Criteria. A legacy case has one expected output and one behaviour for all its evaluators.


def _remove_criteria(rewrite: Rewrite, context: SetContext) -> None:
    case = rewrite.original
    criteria = rewrite.take(CRITERIA_KEY)
    if not isinstance(criteria, dict):
        criteria = {}
    criteria_key = actual_key(case, CRITERIA_KEY)
    distinct_ids = dict.fromkeys([*context.evaluator_ids, *criteria])
    for evaluator_id in distinct_ids:
        for message in _criteria_losses(case, criteria, evaluator_id, context):
            rewrite.losses.append(Remark((criteria_key, evaluator_id), message))


def _criteria_losses(
    case: JsonObject, criteria: JsonObject, evaluator_id: str, context: SetContext
) -> list[str]:
    """Describe what changes for one evaluator when the case has no criteria any more."""
    if evaluator_id not in criteria:
        return [f'the case skips "{evaluator_id}", which will now run for it']
    entry: Json = criteria[evaluator_id]
    if evaluator_id not in context.evaluator_ids:
        if is_blank(entry):
            return []
        return [f'the criteria for "{evaluator_id}", which the set does not use, are dropped']
    if holds_facts(evaluator_id, entry):
        return [f'a legacy case has no place for key facts, so "{evaluator_id}" cannot score it']

    if not entry or not isinstance(entry, dict):
        evaluator = context.evaluators.get(evaluator_id)
        takes_own_output = evaluator is None or evaluator.criteria_keys == (OUTPUT,)
        if takes_own_output and get_field(case, OUTPUT) is not None:
            return []
        return [f'"{evaluator_id}" will no longer use its default criteria']

    losses = []
    for key, value in entry.items():
        if key not in _KEPT_CRITERIA or value is None or is_overridden(entry, key):
            losses.append(
                f'"{key}" of "{evaluator_id}" cannot be stored in a legacy set and is dropped'
            )
    return losses


class _CopySource(IntEnum):
    """Where a copy of an expectation is stored. The copy from the earliest of these is kept."""

    CRITERIA = auto()
    CASE = auto()
    OVERRIDDEN_CRITERIA = auto()
    UNUSED_CRITERIA = auto()  # The set does not use the evaluator.


def _copy_source(copy: Copy, key: str, case: JsonObject, context: SetContext) -> _CopySource:
    if copy.owner == CASE_ITSELF:
        return _CopySource.CASE
    if copy.owner not in context.evaluator_ids:
        return _CopySource.UNUSED_CRITERIA
    # The SDK prefers the case's own output to a snake-case one in the criteria.
    is_snake_case = copy.path[-1] != key
    if key == OUTPUT and is_snake_case and get_field(case, OUTPUT) is not None:
        return _CopySource.OVERRIDDEN_CRITERIA
    return _CopySource.CRITERIA


def _choose_copy(rewrite: Rewrite, context: SetContext, key: str) -> Copy | None:
    """Choose the expected output or behaviour to keep, and record the loss of the other copies."""
    case = rewrite.original
    legacy_type = dict if key == OUTPUT else str

    def is_empty_behavior(copy: Copy) -> bool:
        return key == BEHAVIOR and not copy.value

    def source(copy: Copy) -> _CopySource:
        return _copy_source(copy, key, case, context)

    copies = stored_copies(case, "v1", key)
    copies.sort(key=lambda copy: (is_empty_behavior(copy), source(copy)))
    chosen = next((copy for copy in copies if isinstance(copy.value, legacy_type)), None)

    for copy in copies:
        if source(copy) is _CopySource.UNUSED_CRITERIA:
            continue  # `_criteria_losses` reports these.
        if copy.owner == CASE_ITSELF and is_empty_behavior(copy):
            continue
        if not isinstance(copy.value, legacy_type):
            wanted = "an object" if key == OUTPUT else "text"
            rewrite.losses.append(Remark(copy.path, f'"{key}" must be {wanted} in a legacy set'))
        elif chosen and not equal(copy.value, chosen.value):
            kept = f'the one for "{chosen.owner}"' if chosen.owner else "the case's own"
            message = f'a legacy case has one "{key}": {kept} is kept, and this one differs'
            rewrite.losses.append(Remark(copy.path, message))
    return chosen


# Messages. Those that do not fit the conversational keys stay in place, and the SDK passes them on.


def _move_input_messages(rewrite: Rewrite, view: CaseView, memo: Memo) -> None:
    if view.input_dialect is OPENAI_MESSAGES:
        return  # The SDK would turn a legacy conversation into messages that the agent cannot read.
    turns = view.input_turns
    if not view.prompt or not _fit_legacy("input", turns, {USER, AGENT}, memo):
        return
    messages = rewrite.convert_messages("input", turns, LEGACY_MESSAGES, memo)
    history, prompt = messages[:-1], messages[-1]
    rewrite.put("inputs", view.inputs)
    conversation = {HISTORY_KEY: _group_exchanges(history), "currentUserPrompt": prompt}
    rewrite.put("conversationalInputs", conversation)


def _move_expected_messages(rewrite: Rewrite, view: CaseView, output: Copy, memo: Memo) -> Json:
    """Move the messages of the chosen expected output to their legacy key, and return the rest."""
    if RESPONSE_KEY not in output.value:
        return output.value
    shown_output_path = view.response.path[:-1]
    if shown_output_path != output.path:  # The view shows another evaluator's copy.
        try:
            view = read_case(view.raw, "v1", owner=output.owner)
        except UnreadableError:
            return output.value
    response_path = (*output.path, RESPONSE_KEY)
    is_shown = any(copy.path == response_path for copy in view.response.shown)
    has_messages = is_shown and view.response.is_stored
    if not has_messages or not _fit_legacy("expected", view.expected, {AGENT}, memo):
        return output.value
    messages = rewrite.convert_messages("expected", view.expected, LEGACY_MESSAGES, memo)
    rewrite.put("conversationalExpectedOutput", {"agentResponse": messages})
    return without(output.value, RESPONSE_KEY)


def _fit_legacy(memo_name: str, turns: list[Turn], roles: set[str], memo: Memo) -> bool:
    """Whether every message has one of these roles, and only calls that legacy can store."""

    def fits(index: int, turn: Turn) -> bool:
        if turn.message.role not in roles:
            return False
        return all(isinstance(call.arguments, dict | None) for call in turn.message.calls)

    return all(memo.each((memo_name, "fits legacy"), turns, fits))


def _group_exchanges(messages: list[JsonObject]) -> list[list[JsonObject]]:
    """Divide a history into exchanges. A new one starts at each user message."""
    exchanges: list[list[JsonObject]] = []
    for message in messages:
        if message["role"] == USER or not exchanges:
            exchanges.append([])
        exchanges[-1].append(message)
    return exchanges


# Simulation


def _convert_simulation(rewrite: Rewrite) -> None:
    """Turn the strategies into switches, and drop leftover legacy keys that would do harm."""
    case = rewrite.original
    settings = _take_tool_settings(rewrite) | _take_input_settings(rewrite)
    for key, value in settings.items():
        leftover = get_field(case, key)
        is_switch = isinstance(value, bool)
        if not is_switch and not is_blank(leftover) and leftover != value:
            rewrite.lose(key, f'the unused "{key}" is replaced by the mocking strategy\'s')
        strategy_key = "mockingStrategy" if key in LEGACY_TOOL_KEYS else "inputMockingStrategy"
        rewrite.put(key, value, in_place_of=strategy_key)

    leftover_keys = [key for key in (*LEGACY_TOOL_KEYS, *LEGACY_INPUT_KEYS) if key not in settings]
    for key in Simulation(case, "legacy").effective_switches():
        if key in leftover_keys:
            rewrite.drop(key, f'"{key}" {_WOULD_ACTIVATE}')
            leftover_keys.remove(key)
    _drop_invalid(rewrite, leftover_keys, lambda values: case_problems(values, "legacy"))


def _take_tool_settings(rewrite: Rewrite) -> JsonObject:
    """Remove the strategy for tools, and return the legacy keys that do the same."""
    strategy = rewrite.take("mockingStrategy")
    if strategy is None:
        return {}
    if Simulation(rewrite.original, "v1").tools.mode != "llm":
        rewrite.lose("mockingStrategy", "legacy sets can only simulate tools with an LLM")
        return {}
    known = ("prompt", "type", actual_key(strategy, "toolsToSimulate"))
    rewrite.lose_unknown_keys("mockingStrategy", known)
    return {
        "simulateTools": True,
        "simulationInstructions": strategy["prompt"],
        "toolsToSimulate": get_field(strategy, "toolsToSimulate"),
    }


def _take_input_settings(rewrite: Rewrite) -> JsonObject:
    """Remove the strategy for inputs, and return the legacy keys that do the same."""
    strategy = rewrite.take("inputMockingStrategy")
    if strategy is None:
        return {}
    if not get_at(strategy, ("prompt",)):
        rewrite.lose("inputMockingStrategy", "legacy sets need instructions to generate inputs")
        return {}
    rewrite.lose_unknown_keys("inputMockingStrategy", ("prompt",))
    return {"simulateInput": True, "inputGenerationInstructions": strategy["prompt"]}
