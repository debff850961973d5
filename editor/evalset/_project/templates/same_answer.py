"""A UiPath evaluator that scores 1 if the agent gave the expected answer, and 0 if not.

`evalset` wrote this file. It needs only `uipath`, and calls no model. The first part reads the
answer of an agent on any framework, and the evaluator is at the end.

It compares what the case expects: the reply's last texts, its tool calls and other output fields.
What the case leaves out is not compared, unless "wholeAnswer" is set in the evaluator's JSON file.
"""

import json
from typing import Any

from uipath.eval.evaluators import BaseEvaluator, BaseEvaluatorConfig
from uipath.eval.evaluators.output_evaluator import OutputEvaluationCriteria
from uipath.eval.models import EvaluationResult, NumericEvaluationResult

from evalset._model.answer_reader import (
    UNSEEN_ARGUMENTS,
    UNSEEN_CALLS,
    AgentCall,
    Reply,
    read_execution,
    read_expected_reply,
    tool_key,
)


class SameAnswerConfig(BaseEvaluatorConfig[OutputEvaluationCriteria]):
    name: str = "Same answer"
    whole_answer: bool = False


class SameAnswerEvaluator(BaseEvaluator[OutputEvaluationCriteria, SameAnswerConfig, str]):
    @classmethod
    def get_evaluator_id(cls) -> str:
        return "SameAnswerEvaluator"

    async def evaluate(
        self, execution: Any, criteria: OutputEvaluationCriteria
    ) -> EvaluationResult:
        expected = read_expected_reply(criteria.expected_output)
        if not (expected.texts or expected.calls or expected.fields):
            return NumericEvaluationResult(score=0, details="The case expects nothing.")
        actual = read_execution(execution, plain_keys=expected.fields)

        whole = self.evaluator_config.whole_answer
        differences = [
            *text_differences(expected, actual, whole),
            *call_differences(expected, actual, whole),
            *field_differences(expected, actual, whole),
        ]
        if differences:
            return NumericEvaluationResult(score=0, details="\n".join(differences))
        return NumericEvaluationResult(score=1, details=uncompared_parts(expected, actual))


def text_differences(expected: Reply, actual: Reply, whole: bool) -> list[str]:
    wanted, given = tidy(expected.texts), tidy(actual.texts)
    if not wanted and not whole:
        return []
    if wanted and given and actual.calls and not actual.has_every_text:
        is_same = matches_only_text(expected, actual, whole)
    else:
        if not whole:
            given = given[-len(wanted) :]
        is_same = wanted == given
    return [] if is_same else [difference("Text", wanted, given)]


def matches_only_text(expected: Reply, actual: Reply, whole: bool) -> bool:
    """Compare with the one text that the framework returns for a turn with tool calls.

    It is the agent's last message, except that Agent Framework joins all of them with no space.
    """
    wanted, [text] = tidy(expected.texts), tidy(actual.texts)
    if text in ("".join(wanted), " ".join(wanted)):
        return True
    # The framework can have left out only the words that come before a call.
    if len(expected.closing_texts) > 1 or not text.endswith(wanted[-1]):
        return False
    earlier_text = text.removesuffix(wanted[-1])
    if not earlier_text:
        return True
    # A full stop with a capital straight after it shows where two messages were joined.
    is_joined = earlier_text.endswith((".", "!", "?")) and wanted[-1][0].isupper()
    return is_joined and len(wanted) == 1 and not whole


def call_differences(expected: Reply, actual: Reply, whole: bool) -> list[str]:
    is_chat = actual.key is not None
    if not expected.calls and not (whole and is_chat):
        return []
    if not actual.calls and not actual.shows_calls:
        return [UNSEEN_CALLS]
    if has_same_calls(expected, actual):
        return []
    lines = [difference("Tool calls", describe(expected.calls), describe(actual.calls))]
    if any(call.arguments is None for call in actual.calls):
        lines.append(UNSEEN_ARGUMENTS)
    return lines


def has_same_calls(expected: Reply, actual: Reply) -> bool:
    if len(expected.calls) != len(actual.calls):
        return False
    if actual.has_call_order:
        return all(map(is_same_call, expected.calls, actual.calls))

    # The calls of one message run at the same time, so they may end in any order.
    remaining = actual.calls
    for message in expected.messages:
        count = len(message.calls)
        candidates, remaining = remaining[:count], remaining[count:]
        for wanted in message.calls:
            matches = [at for at, call in enumerate(candidates) if is_same_call(wanted, call)]
            if not matches:
                return False
            del candidates[matches[0]]
    return True


def is_same_call(wanted: AgentCall, made: AgentCall) -> bool:
    if tool_key(wanted.name) != tool_key(made.name):
        return False
    if made.arguments is None:
        return not wanted.arguments
    return same(wanted.arguments, made.arguments)


def field_differences(expected: Reply, actual: Reply, whole: bool) -> list[str]:
    lines = []
    for key in expected.fields | actual.fields if whole else expected.fields:
        wanted, given = expected.fields.get(key), actual.fields.get(key)
        if not same(wanted, given):
            lines.append(difference(f'Field "{key}"', wanted, given))
    return lines


def uncompared_parts(expected: Reply, actual: Reply) -> str | None:
    """Say what a full score does not vouch for."""
    notes = []
    if actual.key is not None and actual.calls and not expected.calls:
        notes.append("The tool calls were not compared, because the case lists none.")
    if expected.calls and any(call.arguments is None for call in actual.calls):
        notes.append(UNSEEN_ARGUMENTS)
    if len(expected.texts) > 1 and tidy(actual.texts) == tidy(expected.texts)[-1:]:
        notes.append("Only the last text was compared, because the framework returns no other.")
    return "\n".join(notes) or None


def same(left: Any, right: Any) -> bool:
    """Compare like ==, except that true is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def tidy(texts: list[str]) -> list[str]:
    return [" ".join(text.split()) for text in texts]


def describe(calls: list[AgentCall]) -> list[dict[str, Any]]:
    return [{tool_key(call.name): call.arguments} for call in calls]


def difference(what: str, wanted: Any, given: Any) -> str:
    wanted, given = (json.dumps(each, ensure_ascii=False) for each in (wanted, given))
    return f"{what}: expected {wanted}, got {given}"
