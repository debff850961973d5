"""Makes new sets and cases, which are valid from the start."""

from collections.abc import Sequence
from copy import copy

from evalset._formats.rewrite import Rewrite
from evalset._json.values import JsonObject
from evalset._model.case_view import chat_dialect
from evalset._model.evaluator_kinds import CRITERIA, DERIVED_KEYS
from evalset._model.evaluators import SetContext
from evalset._model.header import CASES_KEY, format_of
from evalset._model.keys import (
    BEHAVIOR,
    CREATED,
    CRITERIA_KEY,
    EPOCH,
    LEGACY_CRITERIA,
    OUTPUT,
    RESPONSE_KEY,
    UPDATED,
    actual_key,
)
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import USER, ChatMessage, Format
from evalset._model.stamps import fresh_stamps, new_id, now

_EXPECTATION_KEYS = (*LEGACY_CRITERIA, CRITERIA_KEY, "conversationalExpectedOutput")


def blank_set(
    name: str, format: Format, file_name: str, evaluator_ids: Sequence[str] = ()
) -> JsonObject:
    common = {"id": new_id(), "name": name, "evaluatorRefs": list(evaluator_ids), CASES_KEY: []}
    if format == "v1":
        return {"version": "1.0", **common}
    settings = {"batchSize": 10, "modelSettings": []}  # Studio Web writes the same.
    return {"fileName": file_name, **common, **settings, CREATED: now(), UPDATED: now()}


def blank_case(name: str, format: Format, context: SetContext, *, conversation: bool) -> JsonObject:
    """Return an empty case: a prompt with no expected messages, or no inputs and no output.

    A chat is in the form that the agent takes. Tools are simulated as in the other cases.
    """
    stamps = fresh_stamps()
    dialect = chat_dialect(format, context.input_form)
    prompt = dialect.build(ChatMessage(USER, texts=("",)), "prompt", stamps)
    expects_messages = conversation and not context.reply_field()

    case: JsonObject = {"id": new_id(), "name": name, "inputs": {}}
    if conversation and dialect is not LEGACY_MESSAGES:
        case["inputs"] = {"messages": [prompt]}
    if format == "v1":
        return case | _v1_expectations(context, expects_messages) | context.usual_simulation()

    case |= {OUTPUT: {}, BEHAVIOR: "", "evalSetId": context.set_id}
    case |= context.usual_simulation()
    case |= {CREATED: stamps.time, UPDATED: stamps.time}
    if conversation and dialect is LEGACY_MESSAGES:
        case["conversationalInputs"] = {"conversationHistory": [], "currentUserPrompt": prompt}
    if expects_messages:
        case["conversationalExpectedOutput"] = {"agentResponse": []}
    return case


def _v1_expectations(context: SetContext, expects_messages: bool) -> JsonObject:
    """Return the keys with which a new v1 case expects nothing yet."""
    output: JsonObject = {RESPONSE_KEY: []} if expects_messages else {}
    blanks: JsonObject = {OUTPUT: output, BEHAVIOR: ""}
    if expects_messages:
        # These criteria will follow the calls that the user adds to the response.
        blanks |= {key: copy(CRITERIA[key].blank) for key in DERIVED_KEYS}

    criteria = {}
    for evaluator_id in context.evaluator_ids:
        keys = wanted_criteria(context, evaluator_id)
        # Skip an evaluator that needs other criteria, because it would fail the case.
        if keys and all(key in blanks for key in keys):
            criteria[evaluator_id] = {key: blanks[key] for key in keys}
    for evaluator in context.attached:
        if evaluator.reads_facts:
            criteria[evaluator.id] = {}

    # The case stores the output itself only if no evaluator's criteria have it.
    if any(OUTPUT in entry for entry in criteria.values()):
        return {CRITERIA_KEY: criteria, BEHAVIOR: ""}
    return {OUTPUT: output, CRITERIA_KEY: criteria, BEHAVIOR: ""}


def wanted_criteria(context: SetContext, evaluator_id: str) -> tuple[str, ...]:
    """Return the keys that an evaluator needs in a case's criteria.

    A custom evaluator needs none. One whose file is missing is treated as a legacy evaluator.
    """
    evaluator = context.evaluators.get(evaluator_id)
    if evaluator is None:
        return LEGACY_CRITERIA
    return evaluator.criteria_keys or ()


def without_expectations(case: JsonObject, format: Format, context: SetContext) -> JsonObject:
    """Return the case with its expected response, output, behaviour and criteria cleared."""
    blank = blank_case(name="", format=format, context=context, conversation=True)
    rewrite = Rewrite(case)
    for key in _EXPECTATION_KEYS:
        if key in blank:
            rewrite.put(key, blank[key])
        else:
            rewrite.take(key)
    return rewrite.done().value


def duplicate_case(case: JsonObject, name: str) -> JsonObject:
    """Return a copy of the case with a new id, name and dates."""
    duplicate = case | {"id": new_id(), "name": name}
    for key in (actual_key(case, CREATED), actual_key(case, UPDATED)):
        if key in case:
            duplicate[key] = now()
    return duplicate


def minimal_case(header: JsonObject, inputs: JsonObject) -> JsonObject:
    """Return the smallest case that the SDK loads under this header. It is the same each time."""
    case: JsonObject = {"id": "", "name": "", "inputs": inputs}
    if format_of(header) == "v1":
        return case | {CRITERIA_KEY: {}}
    return case | {OUTPUT: {}, "evalSetId": str(header.get("id")), CREATED: EPOCH, UPDATED: EPOCH}
