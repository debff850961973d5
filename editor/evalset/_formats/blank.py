"""New sets and cases, valid from the start."""

from collections.abc import Sequence
from copy import copy

from evalset._formats.rewrite import Rewrite
from evalset._json.values import JsonObject
from evalset._model.case_view import chat_dialect
from evalset._model.evaluator_kinds import CRITERIA, DERIVED_KEYS
from evalset._model.evaluators import SetContext
from evalset._model.header import format_of
from evalset._model.keys import (
    CRITERIA_KEY,
    EPOCH,
    LEGACY_CRITERIA,
    OUTPUT,
    RESPONSE_KEY,
    actual_key,
)
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import USER, ChatMessage, Format
from evalset._model.stamps import fresh_stamps, new_id, now

_EXPECTATIONS = (*LEGACY_CRITERIA, CRITERIA_KEY, "conversationalExpectedOutput")


def blank_set(
    name: str, format: Format, file_name: str, evaluator_ids: Sequence[str] = ()
) -> JsonObject:
    common = {"id": new_id(), "name": name, "evaluatorRefs": [*evaluator_ids], "evaluations": []}
    if format == "v1":
        return {"version": "1.0", **common}
    settings = {"batchSize": 10, "modelSettings": []}  # as Studio Web writes them
    return {"fileName": file_name, **common, **settings, "createdAt": now(), "updatedAt": now()}


def blank_case(name: str, format: Format, context: SetContext, *, conversation: bool) -> JsonObject:
    """An empty case: a prompt with no expected messages, or no inputs and no output.

    A chat is in the form that the agent takes. Tools are simulated as in the other cases.
    """
    stamps = fresh_stamps()
    dialect = chat_dialect(format, context.input_form)
    prompt = dialect.build(ChatMessage(USER, ("",)), "prompt", stamps)
    expects_messages = conversation and not context.reply_field()

    case: JsonObject = {"id": new_id(), "name": name, "inputs": {}}
    if conversation and dialect is not LEGACY_MESSAGES:
        case["inputs"] = {"messages": [prompt]}
    if format == "v1":
        case |= _v1_expectations(context, {RESPONSE_KEY: []} if expects_messages else {})
        return case | context.usual_simulation()
    case |= {"expectedOutput": {}, "expectedAgentBehavior": "", "evalSetId": context.set_id}
    case |= context.usual_simulation()
    case["createdAt"] = case["updatedAt"] = stamps.time
    if conversation and dialect is LEGACY_MESSAGES:
        case["conversationalInputs"] = {"conversationHistory": [], "currentUserPrompt": prompt}
    if expects_messages:
        case["conversationalExpectedOutput"] = {"agentResponse": []}
    return case


def without_expectations(case: JsonObject, format: Format, context: SetContext) -> JsonObject:
    """The case with its expected response, output, behaviour and criteria cleared."""
    blank = blank_case("", format, context, conversation=True)
    rewrite = Rewrite(case)
    for key in _EXPECTATIONS:
        if key in blank:
            rewrite.put(key, blank[key])
        else:
            rewrite.take(key)
    return rewrite.done().value


def wanted_criteria(context: SetContext, evaluator: str) -> tuple[str, ...]:
    """An evaluator's criteria keys: none for a custom one, the legacy pair for a missing one."""
    known = context.evaluators.get(evaluator)
    return (known.criteria_keys or ()) if known else LEGACY_CRITERIA


def _v1_expectations(context: SetContext, output: JsonObject) -> JsonObject:
    blanks: JsonObject = {"expectedOutput": output, "expectedAgentBehavior": ""}
    if RESPONSE_KEY in output:  # these follow the calls that are added to the response
        blanks |= {key: copy(CRITERIA[key].blank) for key in DERIVED_KEYS}
    criteria = {
        evaluator: {key: blanks[key] for key in keys}
        for evaluator in context.evaluator_ids
        # Skip an evaluator that needs other criteria, because it would fail the case.
        if (keys := wanted_criteria(context, evaluator)) and set(keys) <= blanks.keys()
    }
    criteria |= {each.id: {} for each in context.attached if each.reads_facts}
    own = {} if any(OUTPUT in each for each in criteria.values()) else {OUTPUT: output}
    return own | {"evaluationCriterias": criteria, "expectedAgentBehavior": ""}


def duplicate_case(case: JsonObject, name: str) -> JsonObject:
    """A copy with a new id, name and dates."""
    dates = (actual_key(case, "createdAt"), actual_key(case, "updatedAt"))
    return case | {"id": new_id(), "name": name} | {key: now() for key in dates if key in case}


def minimal_case(header: JsonObject, inputs: JsonObject) -> JsonObject:
    """The smallest case that the SDK loads under this header. Deterministic."""
    case: JsonObject = {"id": "", "name": "", "inputs": inputs}
    if format_of(header) == "v1":
        return case | {CRITERIA_KEY: {}}
    dates = {"createdAt": EPOCH, "updatedAt": EPOCH}
    return case | {OUTPUT: {}, "evalSetId": str(header.get("id"))} | dates
