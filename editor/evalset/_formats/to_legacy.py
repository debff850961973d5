"""v1 to legacy. The SDK has no such step; it must load the result as it loads the original."""

from collections.abc import Callable, Iterable

from evalset._base.memo import Memo
from evalset._formats.legacy_expectation import single_expectation
from evalset._formats.rewrite import Converted, Rewrite, translate
from evalset._formats.validation import case_problems, header_problems
from evalset._json.values import JsonObject, get_at, is_blank, without
from evalset._model.case_view import CaseView, Turn, read_case
from evalset._model.dialect import unknown_key_losses
from evalset._model.evaluators import SetContext
from evalset._model.keys import EPOCH, RESPONSE_KEY, actual_key, get_field
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import AGENT, USER, Remark
from evalset._model.openai_messages import OPENAI_MESSAGES
from evalset._model.simulation import LEGACY_INPUT_KEYS, LEGACY_TOOL_KEYS, Simulation
from evalset._model.stamps import Stamps

_WOULD_ACTIVATE = "is ignored in v1 and would take effect in a legacy set, so it is dropped"


def _no_stamps(position: int) -> Stamps:
    return Stamps(iter(()), "")


def header_to_legacy(header: JsonObject, context: SetContext) -> Converted:
    rewrite = Rewrite(header)
    rewrite.take("version")
    if (configs := get_field(header, "evaluatorConfigs")) and isinstance(configs, list):
        key = actual_key(header, "evaluatorConfigs")
        rewrite.take("evaluatorConfigs")
        for index, config in enumerate(configs):
            if isinstance(config, dict):
                rewrite.losses += unknown_key_losses(config, ("ref", "weight"), (key, index))
                if config.get("weight", 1) not in (1, "1", "1.0"):
                    rewrite.losses.append(Remark((key, index), "legacy sets have no weights"))
        refs = get_field(header, "evaluatorRefs")
        if isinstance(refs, list) and any(ref not in context.evaluator_ids for ref in refs):
            rewrite.lose("evaluatorRefs", 'ids that "evaluatorConfigs" leaves out are dropped')
        rewrite.put("evaluatorRefs", context.evaluator_ids, "evaluatorConfigs")
    _drop_invalid(rewrite, ("batchSize", "timeoutMinutes"), header_problems)
    _require(rewrite, fileName=context.file_name, createdAt=EPOCH, updatedAt=EPOCH)
    return rewrite.done()


def case_to_legacy(view: CaseView, context: SetContext, memo: Memo) -> Converted:
    rewrite = Rewrite(view.raw)
    for key in ("conversationalInputs", "conversationalExpectedOutput"):
        rewrite.drop(key, f'"{key}" {_WOULD_ACTIVATE}')
    rewrite.drop_surrogate_keys()
    output, behavior = single_expectation(rewrite, context)
    _simulation(rewrite)
    _require(rewrite, evalSetId=context.set_id, createdAt=EPOCH, updatedAt=EPOCH)

    # Messages that do not fit the conversational fields stay in place; the SDK passes them on.
    # So do OpenAI's, which the SDK would turn into messages that their agent cannot read.
    is_uipath_chat = view.input_dialect is not OPENAI_MESSAGES
    if is_uipath_chat and view.prompt and _fits_legacy(view.input_turns, {USER, AGENT}, memo):
        raws, losses = translate("input", view.input_turns, LEGACY_MESSAGES, _no_stamps, memo)
        rewrite.losses += losses
        rewrite.put("inputs", view.inputs)
        conversation = {"conversationHistory": _exchanges(raws[:-1]), "currentUserPrompt": raws[-1]}
        rewrite.put("conversationalInputs", conversation)
    expected = output.value if output else {}
    if output and RESPONSE_KEY in expected:
        if view.response.path[:-1] != output.path:
            view = read_case(view.raw, "v1", output.owner)
        has_response = any(copy.path[:-1] == output.path for copy in view.response.shown)
        if has_response and view.response.groups and _fits_legacy(view.expected, {AGENT}, memo):
            raws, losses = translate("expected", view.expected, LEGACY_MESSAGES, _no_stamps, memo)
            rewrite.losses += losses
            expected = without(expected, RESPONSE_KEY)
            rewrite.put("conversationalExpectedOutput", {"agentResponse": raws})
    rewrite.put("expectedOutput", expected, "evaluationCriterias")
    if behavior:
        rewrite.put("expectedAgentBehavior", behavior, "evaluationCriterias")
    return rewrite.done()


def _fits_legacy(turns: list[Turn], roles: set[str], memo: Memo) -> bool:
    def fits(index: int, turn: Turn) -> bool:
        role, _, calls, _ = turn.message
        return role in roles and all(isinstance(call.arguments, dict | None) for call in calls)

    return all(memo.each(("fits", len(roles)), turns, fits))


def _exchanges(messages: list[JsonObject]) -> list[list[JsonObject]]:
    exchanges: list[list[JsonObject]] = []
    for message in messages:
        if message["role"] == USER or not exchanges:
            exchanges.append([])
        exchanges[-1].append(message)
    return exchanges


def _require(rewrite: Rewrite, **defaults: str) -> None:
    for key, default in defaults.items():
        if not isinstance(get_field(rewrite.original, key), str):
            rewrite.drop(key, f'"{key}" must be text in a legacy set, and is replaced')
            rewrite.put(key, default)


def _drop_invalid(
    rewrite: Rewrite, keys: Iterable[str], problems: Callable[[JsonObject], list[Remark]]
) -> None:
    """v1 ignores these keys, so their values may be invalid in a legacy set."""
    source = rewrite.original
    present = {key: get_field(source, key) for key in keys if actual_key(source, key) in source}
    refused = {problem.path[0] for problem in problems(present)} if present else set()
    for key in present:
        if key in refused:
            rewrite.drop(key, f'the SDK would refuse this "{key}" in a legacy set')


def _simulation(rewrite: Rewrite) -> None:
    case = rewrite.original
    settings = {**_tool_simulation(rewrite), **_input_simulation(rewrite)}
    for key, value in settings.items():
        old = get_field(case, key)
        if not isinstance(value, bool) and not is_blank(old) and old != value:
            rewrite.lose(key, f'the unused "{key}" is replaced by the mocking strategy\'s')
        anchor = "mockingStrategy" if key in LEGACY_TOOL_KEYS else "inputMockingStrategy"
        rewrite.put(key, value, anchor)
    for key in Simulation(case, "legacy").effective_switches():
        if key not in settings:
            rewrite.drop(key, f'"{key}" {_WOULD_ACTIVATE}')
            settings[key] = None
    others = [key for key in (*LEGACY_TOOL_KEYS, *LEGACY_INPUT_KEYS) if key not in settings]
    _drop_invalid(rewrite, others, lambda values: case_problems(values, "legacy"))


def _tool_simulation(rewrite: Rewrite) -> JsonObject:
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


def _input_simulation(rewrite: Rewrite) -> JsonObject:
    strategy = rewrite.take("inputMockingStrategy")
    if strategy is None:
        return {}
    if not get_at(strategy, ("prompt",)):
        rewrite.lose("inputMockingStrategy", "legacy sets need instructions to generate inputs")
        return {}
    rewrite.lose_unknown_keys("inputMockingStrategy", ("prompt",))
    return {"simulateInput": True, "inputGenerationInstructions": strategy["prompt"]}
