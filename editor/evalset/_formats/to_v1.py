"""Converts legacy to v1 as the SDK does in memory, but keeps the keys that the SDK drops."""

from collections.abc import Iterator

from evalset._base.memo import Memo
from evalset._formats.rewrite import Converted, Rewrite
from evalset._json.values import Json, JsonObject, get_at, is_blank
from evalset._model.case_view import CaseView, Turn, conversation_key
from evalset._model.evaluators import SetContext
from evalset._model.keys import (
    BEHAVIOR,
    CREATED,
    CRITERIA_KEY,
    EPOCH,
    HISTORY_KEY,
    OUTPUT,
    RESPONSE_KEY,
    actual_key,
    get_field,
)
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import USER, Remark
from evalset._model.simulation import STRATEGY_KEYS, Simulation
from evalset._model.stamps import Stamps, derived_stamps, id_stem
from evalset._model.v1_messages import V1_MESSAGES

_WOULD_ACTIVATE = "is ignored in a legacy set and would take effect in v1, so it is dropped"


def header_to_v1(header: JsonObject) -> Converted:
    rewrite = Rewrite(header)
    rewrite.drop("version", 'the version becomes "1.0"')
    if get_field(header, "evaluatorConfigs"):
        rewrite.drop("evaluatorConfigs", f'"evaluatorConfigs" {_WOULD_ACTIVATE}')
    rewrite.drop_surrogate_keys()
    value, losses = rewrite.done()
    return Converted({"version": "1.0", **value}, losses)


def case_to_v1(view: CaseView, context: SetContext, memo: Memo) -> Converted:
    rewrite = Rewrite(view.raw)
    for key in (CRITERIA_KEY, *STRATEGY_KEYS):
        rewrite.drop(key, f'"{key}" {_WOULD_ACTIVATE}')
    _move_conversation_to_inputs(rewrite, view, memo)

    output = _take_output_with_response(rewrite, view, memo)
    if output and not context.evaluator_ids:
        # Without evaluators there are no criteria to store the output, so the case keeps it.
        rewrite.put(OUTPUT, output)
    entry = {OUTPUT: output, BEHAVIOR: get_field(view.raw, BEHAVIOR, "")}
    criteria = dict.fromkeys(context.evaluator_ids, entry)  # Every evaluator gets the same entry.
    rewrite.put(CRITERIA_KEY, criteria, in_place_of=OUTPUT)

    _convert_simulation(rewrite)
    return rewrite.done()


def _move_conversation_to_inputs(rewrite: Rewrite, view: CaseView, memo: Memo) -> None:
    if rewrite.take("conversationalInputs") is None:
        return
    # The ids and dates come from the case, so that converting it again gives the same text.
    stem = id_stem(str(view.raw.get("id")))
    date = get_field(view.raw, CREATED, EPOCH)

    def stamps_at(position: int) -> Stamps:
        return derived_stamps(stem, position, date)

    messages = rewrite.convert_messages(
        "input", view.input_turns, V1_MESSAGES, memo, stamps_at, stamps_source=(stem, date)
    )
    rewrite.lose_unknown_keys("conversationalInputs", (HISTORY_KEY, "currentUserPrompt"))
    rewrite.losses += _exchange_losses(view, memo)
    rewrite.put("inputs", _with_messages(rewrite, "inputs", "messages", messages))


def _take_output_with_response(rewrite: Rewrite, view: CaseView, memo: Memo) -> Json:
    """Remove the expected output and the expected response, and return them as one v1 output."""
    output = rewrite.take(OUTPUT) or {}
    response = rewrite.take("conversationalExpectedOutput")
    if response is None or view.response_dialect is not LEGACY_MESSAGES:
        return output
    messages = rewrite.convert_messages("expected", view.expected, V1_MESSAGES, memo)
    rewrite.lose_unknown_keys("conversationalExpectedOutput", ("agentResponse",))
    return _with_messages(rewrite, OUTPUT, RESPONSE_KEY, messages)


def _with_messages(rewrite: Rewrite, parent_key: str, key: str, messages: Json) -> JsonObject:
    """Return the object under `parent_key` with the messages in `key`.

    If `key` already has a value, record its loss.
    """
    parent = get_field(rewrite.original, parent_key)
    if not isinstance(parent, dict):
        return {key: messages}
    if not is_blank(parent.get(key)):
        path = (actual_key(rewrite.original, parent_key), key)
        rewrite.losses.append(Remark(path, f'"{key}" is replaced by the conversation'))
    return {**parent, key: messages}


def _exchange_losses(view: CaseView, memo: Memo) -> Iterator[Remark]:
    """Yield the places where converting back would divide the history into other exchanges."""

    def boundary_loss(index: int, turn: Turn) -> Remark | None:
        is_from_user = turn.message.role == USER
        # Converting back starts an exchange at the first message, and at each user message.
        if index == 0 or turn.opens_exchange == is_from_user:
            return None
        return Remark(turn.path, "v1 does not store exchanges: one starts at each user message")

    yield from filter(None, memo.each("exchange boundaries", view.history, boundary_loss))
    path = (conversation_key(view.raw), HISTORY_KEY)
    for index, exchange in enumerate(get_at(view.raw, path) or ()):
        if not exchange:
            yield Remark((*path, index), "an empty exchange is dropped")


def _convert_simulation(rewrite: Rewrite) -> None:
    """Turn each switch that takes effect into a strategy. The other switches stay as they are."""
    switches = Simulation(rewrite.original, "legacy").effective_switches()
    if "simulateTools" in switches:
        rewrite.take("simulateTools")
        strategy = {
            "type": "llm",
            "prompt": rewrite.take("simulationInstructions") or "",
            "toolsToSimulate": rewrite.take("toolsToSimulate") or [],
        }
        rewrite.put("mockingStrategy", strategy, in_place_of="simulateTools")
    if "simulateInput" in switches:
        rewrite.take("simulateInput")
        strategy = {"prompt": rewrite.take("inputGenerationInstructions")}
        rewrite.put("inputMockingStrategy", strategy, in_place_of="simulateInput")
