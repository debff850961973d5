"""New sets and cases, valid from the start."""

from __future__ import annotations

from collections.abc import Sequence

from evalset._formats.conversion import SetContext
from evalset._formats.evaluators import LEGACY_CRITERIA
from evalset._formats.keys import RESPONSE_KEY, spelled
from evalset._formats.legacy_messages import LEGACY_MESSAGES
from evalset._formats.model import USER, Format, Message
from evalset._formats.stamps import fresh_stamps, new_id, now
from evalset._formats.v1_messages import V1_MESSAGES
from evalset._json.values import JsonObject


def blank_set(
    name: str, format: Format, file_name: str, evaluator_ids: Sequence[str] = ()
) -> JsonObject:
    common = {"id": new_id(), "name": name, "evaluatorRefs": [*evaluator_ids], "evaluations": []}
    if format == "v1":
        return {"version": "1.0", **common}
    return {"fileName": file_name, **common, "createdAt": now(), "updatedAt": now()}


def blank_case(name: str, format: Format, context: SetContext, *, conversation: bool) -> JsonObject:
    """An empty case: a prompt with no expected messages, or no inputs and no output."""
    prompt, stamps = Message(USER, ("",)), fresh_stamps()
    case: JsonObject = {"id": new_id(), "name": name, "inputs": {}}
    if format == "legacy":
        case |= {"expectedOutput": {}, "expectedAgentBehavior": "", "evalSetId": context.set_id}
        case["createdAt"] = case["updatedAt"] = stamps.time
        if conversation:
            case["conversationalInputs"] = {
                "conversationHistory": [],
                "currentUserPrompt": LEGACY_MESSAGES.build(prompt, "prompt", stamps),
            }
            case["conversationalExpectedOutput"] = {"agentResponse": []}
        return case

    if conversation:
        case["inputs"] = {"messages": [V1_MESSAGES.build(prompt, "prompt", stamps)]}
    output: JsonObject = {RESPONSE_KEY: []} if conversation else {}
    blanks = {"expectedOutput": output, "expectedAgentBehavior": ""}
    criteria = {}
    for evaluator in context.evaluator_ids:
        known = context.evaluators.get(evaluator)
        keys = known.criteria_keys if known else LEGACY_CRITERIA
        # One that needs other criteria is skipped until it has them: it would fail the case.
        if keys and set(keys) <= blanks.keys():
            criteria[evaluator] = {key: blanks[key] for key in keys}
    if not any("expectedOutput" in each for each in criteria.values()):
        case["expectedOutput"] = output
    return case | {"evaluationCriterias": criteria, "expectedAgentBehavior": ""}


def duplicate_case(case: JsonObject, name: str) -> JsonObject:
    """A copy with a new id, name and dates."""
    dates = (spelled(case, "createdAt"), spelled(case, "updatedAt"))
    return case | {"id": new_id(), "name": name} | {key: now() for key in dates if key in case}
