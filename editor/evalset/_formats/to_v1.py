"""Legacy to v1: the SDK's in-memory migration, but keeping the keys that it drops."""

from collections.abc import Iterator

from evalset._base.memo import Memo
from evalset._formats.rewrite import Converted, Rewrite, translate
from evalset._json.values import Json, JsonObject, get_at, is_blank
from evalset._model.case_view import CaseView, Turn, conversation_key
from evalset._model.evaluators import SetContext
from evalset._model.keys import EPOCH, RESPONSE_KEY, actual_key, get_field
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import USER, Remark
from evalset._model.simulation import Simulation
from evalset._model.stamps import Stamps, derived_stamps, id_stem
from evalset._model.v1_messages import V1_MESSAGES

_WOULD_ACTIVATE = "is ignored in a legacy set and would take effect in v1, so it is dropped"
_CONVERSATION_KEYS = ("conversationHistory", "currentUserPrompt")


def header_to_v1(header: JsonObject, context: SetContext) -> Converted:
    rewrite = Rewrite(header)
    rewrite.drop("version", 'the version becomes "1.0"')
    if get_field(header, "evaluatorConfigs"):
        rewrite.drop("evaluatorConfigs", f'"evaluatorConfigs" {_WOULD_ACTIVATE}')
    rewrite.drop_surrogate_keys()
    value, losses = rewrite.done()
    return Converted({"version": "1.0", **value}, losses)


def case_to_v1(view: CaseView, context: SetContext, memo: Memo) -> Converted:
    case = view.raw
    rewrite = Rewrite(case)
    for key in ("evaluationCriterias", "mockingStrategy", "inputMockingStrategy"):
        rewrite.drop(key, f'"{key}" {_WOULD_ACTIVATE}')
    stem, date = seed = (id_stem(str(case.get("id"))), get_field(case, "createdAt", EPOCH))

    def stamps(position: int) -> Stamps:
        return derived_stamps(stem, position, date)

    conversation = rewrite.take("conversationalInputs")
    if conversation is not None:
        messages, losses = translate("input", view.input_turns, V1_MESSAGES, stamps, memo, seed)
        rewrite.losses += losses
        rewrite.lose_unknown_keys("conversationalInputs", _CONVERSATION_KEYS)
        rewrite.losses += _exchange_losses(view, memo)
        rewrite.put("inputs", _overwrite(rewrite, "inputs", "messages", messages))

    output = rewrite.take("expectedOutput") or {}
    response = rewrite.take("conversationalExpectedOutput")
    if response is not None and view.response_dialect is LEGACY_MESSAGES:
        messages, losses = translate("expected", view.expected, V1_MESSAGES, stamps, memo)
        rewrite.losses += losses
        rewrite.lose_unknown_keys("conversationalExpectedOutput", ("agentResponse",))
        output = _overwrite(rewrite, "expectedOutput", RESPONSE_KEY, messages)
    if output and not context.evaluator_ids:
        rewrite.put("expectedOutput", output)  # the SDK would lose it
    behavior = get_field(case, "expectedAgentBehavior", "")
    criteria = {"expectedOutput": output, "expectedAgentBehavior": behavior}
    rewrite.put(
        "evaluationCriterias", dict.fromkeys(context.evaluator_ids, criteria), "expectedOutput"
    )
    _simulation(rewrite)
    return rewrite.done()


def _overwrite(rewrite: Rewrite, parent_key: str, key: str, messages: Json) -> JsonObject:
    parent = get_field(rewrite.original, parent_key)
    parent = parent if isinstance(parent, dict) else {}
    if not is_blank(parent.get(key)):
        path = (actual_key(rewrite.original, parent_key), key)
        rewrite.losses.append(Remark(path, f'"{key}" is replaced by the conversation'))
    return {**parent, key: messages}


def _exchange_losses(view: CaseView, memo: Memo) -> Iterator[Remark]:
    def if_irregular(index: int, turn: Turn) -> Turn | None:
        return turn if index and turn.opens_exchange != (turn.message.role == USER) else None

    for turn in filter(None, memo.each("irregular", view.history, if_irregular)):
        yield Remark(turn.path, "v1 does not store exchanges: one starts at each user message")
    path = (conversation_key(view.raw), "conversationHistory")
    for index, exchange in enumerate(get_at(view.raw, path) or ()):
        if not exchange:
            yield Remark((*path, index), "an empty exchange is dropped")


def _simulation(rewrite: Rewrite) -> None:
    switches = Simulation(rewrite.original, "legacy").effective_switches()
    if "simulateTools" in switches:
        rewrite.take("simulateTools")
        strategy = {
            "type": "llm",
            "prompt": rewrite.take("simulationInstructions") or "",
            "toolsToSimulate": rewrite.take("toolsToSimulate") or [],
        }
        rewrite.put("mockingStrategy", strategy, "simulateTools")
    if "simulateInput" in switches:
        rewrite.take("simulateInput")
        strategy = {"prompt": rewrite.take("inputGenerationInstructions")}
        rewrite.put("inputMockingStrategy", strategy, "simulateInput")
