"""A UiPath evaluator that scores 1 if the agent gave the expected answer, and 0 if not.

`evalset` wrote this file and never changes it. It needs only `uipath`, and calls no model.

It compares what the case expects: the reply's last texts, its tool calls and other output fields.
What the case leaves out is not compared, unless "wholeAnswer" is set in the evaluator's JSON file.
A reply may be UiPath's messages, or the LangChain messages that a LangGraph agent returns.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python
from uipath.eval.evaluators import BaseEvaluator, BaseEvaluatorConfig
from uipath.eval.evaluators.output_evaluator import OutputEvaluationCriteria
from uipath.eval.models import EvaluationResult, NumericEvaluationResult

REPLY_KEY = "uipath__agent_response_messages"


class Answer(NamedTuple):
    texts: list[str]
    calls: list[dict[str, Any]]  # each is {tool: arguments}
    fields: dict[str, Any]


def read_answer(output: Any) -> Answer:
    fields = dict(output) if isinstance(output, dict) else {"output": output}
    texts, calls = [], []
    if REPLY_KEY in fields:
        for message in fields.pop(REPLY_KEY) or []:
            parts = message.get("contentParts") or message.get("content_parts") or []
            texts.append(" ".join(str(part["data"].get("inline", "")) for part in parts))
            listed = message.get("toolCalls") or message.get("tool_calls") or []
            calls += [{tool_name(call["name"]): call.get("input") or {}} for call in listed]
    elif is_langchain_chat(fields.get("messages")):
        for message in langchain_reply(fields.pop("messages")):
            texts.append(langchain_text(message["content"]))
            listed = message.get("tool_calls") or []
            calls += [{tool_name(call["name"]): call.get("args") or {}} for call in listed]
    return Answer([" ".join(text.split()) for text in texts if text.strip()], calls, fields)


def tool_name(name: str) -> str:
    """An agent calls the tool "Find Order" as "Find_Order"."""
    return re.sub(r"[^A-Za-z0-9_-]", "", "_".join(name.split()))[:64] or name


def is_langchain_chat(messages: Any) -> bool:
    return isinstance(messages, list) and any(
        isinstance(each, dict) and each.get("type") in ("human", "ai") for each in messages
    )


def langchain_reply(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The agent returns the whole chat. Its reply is what follows the last human message."""
    prompts = [at for at, message in enumerate(messages) if message["type"] == "human"]
    return [each for each in messages[max(prompts, default=0) :] if each["type"] == "ai"]


def langchain_text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(map(langchain_text, content))
    if isinstance(content, dict):
        return str(content["text"]) if content.get("type") == "text" else ""
    return str(content or "")


def same(left: Any, right: Any) -> bool:
    """Like ==, except that true is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def differences(expected: Answer, actual: Answer, whole: bool) -> Iterator[str]:
    pairs: list[tuple[str, Any, Any]] = []
    if whole or expected.texts:
        last_texts = actual.texts if whole else actual.texts[-len(expected.texts) :]
        pairs.append(("Text", expected.texts, last_texts))
    if whole or expected.calls:
        pairs.append(("Tool calls", expected.calls, actual.calls))
    for key in expected.fields | actual.fields if whole else expected.fields:
        pairs.append((f'Field "{key}"', expected.fields.get(key), actual.fields.get(key)))
    for what, wanted, got in pairs:
        if not same(wanted, got):
            wanted, got = (json.dumps(each, ensure_ascii=False) for each in (wanted, got))
            yield f"{what}: expected {wanted}, got {got}"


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
        # uipath 2.12 renamed agent_output.
        name = "workload_output" if hasattr(execution, "workload_output") else "agent_output"
        actual = read_answer(to_jsonable_python(getattr(execution, name), fallback=str))
        expected = read_answer(criteria.expected_output)
        if not any(expected):
            return NumericEvaluationResult(score=0, details="The case expects nothing.")
        if found := list(differences(expected, actual, self.evaluator_config.whole_answer)):
            return NumericEvaluationResult(score=0, details="\n".join(found))
        if actual.calls and not expected.calls:
            note = "The tool calls were not compared, because the case lists none."
            return NumericEvaluationResult(score=1, details=note)
        return NumericEvaluationResult(score=1)
