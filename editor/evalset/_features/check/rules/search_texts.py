"""Search texts that a "contains" evaluator can find outside the agent's own words."""

from collections.abc import Iterator

from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import Problem, Problems, declare_rules, quoted
from evalset._json.values import Json
from evalset._model.case_view import CaseView
from evalset._model.evaluators import Evaluator
from evalset._model.frameworks import LANGGRAPH, LLAMAINDEX
from evalset._model.keys import RESPONSE_KEY
from evalset._model.tool_names import tool_key

_ADVICE = "use Key facts, which reads only the agent's own words"


def search_texts_found_elsewhere(checked: CheckedCase) -> Problems:
    context, view = checked.context, checked.view
    if view is None or view.prompt is None:
        return
    for id in checked.criteria.running_evaluators(context.known_evaluators):
        evaluator = context.known_evaluators[id]
        if evaluator.criterion_key is None or not evaluator.searches_text:
            continue
        path, text, _ = checked.criteria.expectation(evaluator, evaluator.criterion_key)
        if not isinstance(text, str) or not text.strip():
            continue
        yield from context.output.read_source()
        reason = _why_unreliable(checked, view, evaluator, text)
        if reason:
            yield Problem("found-elsewhere", path, f"{quoted(evaluator.name)} {reason}; {_ADVICE}")


def _why_unreliable(checked: CheckedCase, view: CaseView, evaluator: Evaluator, text: str) -> str:
    """Say why the score may not depend on the agent's words. Return "" if it does."""
    project = checked.context.project
    framework = project.framework if project else None
    if not checked.context.output.replies_as_framework:
        framework = None
    reads_whole_chat = framework is LANGGRAPH and evaluator.targets in ([], ["messages"])
    reads_calls = framework in (None, LLAMAINDEX) and evaluator.targets in ([], [RESPONSE_KEY])

    calls = view.expected_calls
    tools = [call.name for call in calls]
    tools += [tool.name for tool in checked.context.tools]
    if text.lower() in (tool_key(name).lower() for name in tools):
        return ""  # The search text is meant to find the call.

    places: list[tuple[str, Json]] = []
    if reads_whole_chat:
        places += _input_places(view)
    if reads_whole_chat or reads_calls:
        places += [("the arguments of an expected call", call.arguments) for call in calls]
    score = 0 if evaluator.is_on("negated") else 100
    for place, value in places:
        if _contains(evaluator, str(value), text):
            return f"finds {quoted(text)} in {place}, so it gives {score} whatever the agent says"
    if reads_whole_chat and tools:
        return (
            "also searches the tools' results, which LangGraph returns, "
            f"so it can give {score} whatever the agent says"
        )
    return ""


def _input_places(view: CaseView) -> Iterator[tuple[str, Json]]:
    for turn in view.input_turns:
        yield f"the {turn.section}", turn.message.text
        for call in turn.message.calls:
            yield "a tool call in the history", call.arguments
            if call.result:
                yield "a tool's result in the history", call.result.value


def _contains(evaluator: Evaluator, whole: str, text: str) -> bool:
    if evaluator.is_on("caseSensitive"):
        return text in whole
    return text.lower() in whole.lower()


declare_rules(warnings="found-elsewhere")
CHECKS = (search_texts_found_elsewhere,)
