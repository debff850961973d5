"""Cases that name a tool which a coded agent's source no longer has, or call it in an old form."""

from collections.abc import Iterator
from itertools import chain

from evalset._base.text import quoted_list
from evalset._features.check.context import CheckContext, CheckedCase
from evalset._features.check.problem import Problem, Problems, did_you_mean, quoted
from evalset._features.check.typos import closest_matches
from evalset._json.values import Json, JsonPath, get_at
from evalset._model.evaluator_kinds import ARGUMENTS
from evalset._model.frameworks import ToolSpans
from evalset._model.messages import Part
from evalset._model.tool_names import tool_key
from evalset._model.tool_places import tool_places


def unknown_tools(checked: CheckedCase) -> Problems:
    """Report each tool that the agent's source lacks, once for a case.

    Tools in key facts are skipped, because they have a rule of their own.
    """
    context = checked.context
    if context.project is None or context.project.is_low_code:
        return
    fact_paths = [checked.criteria.path(id) for id in checked.criteria.fact_ids()]
    reported = set()
    for name, use, path, _ in tool_places(checked.case):
        is_in_facts = path[:2] in fact_paths
        if not name or tool_key(name) in reported or is_in_facts or context.tool(name):
            continue
        if context.source_tools.lacks(name, is_simulated=use == "simulation"):
            reported.add(tool_key(name))
            yield not_in_source(name, path, context)


def not_in_source(name: str, path: JsonPath, context: CheckContext) -> Problem:
    names = context.source_tools.names
    advice = did_you_mean(closest_matches(name, names)[:1])
    if not advice:
        advice = f", only {quoted_list(names, most=5)}; if it was renamed, run evalset rename-tool"
    return Problem("unknown-tool", path, f"the agent's source has no tool {quoted(name)}{advice}")


def missing_arguments(checked: CheckedCase) -> Problems:
    context = checked.context
    if context.project is None or context.project.is_low_code:
        return
    reported = set()
    for name, arguments, path in chain(_calls_in_messages(checked), _calls_in_criteria(checked)):
        missing = context.source_tools.missing_arguments(name, arguments)
        if not missing:
            continue
        tool_and_missing = (tool_key(name), *missing)
        if tool_and_missing not in reported:
            reported.add(tool_and_missing)
            message = f"in the agent's source, {quoted(name)} also needs {quoted_list(missing)}"
            yield Problem("tool-arguments", path, f"{message}; add it to the call's arguments")


def _calls_in_messages(checked: CheckedCase) -> Iterator[tuple[str, Json, JsonPath]]:
    if checked.view is None:
        return
    for turn in chain(checked.view.expected, checked.view.history):
        for number, call in enumerate(turn.message.calls):
            if call.arguments or not _may_hide_arguments(checked.context):
                yield call.name, call.arguments, turn.value_path(Part("arguments", number))


def _may_hide_arguments(context: CheckContext) -> bool:
    """Tell whether the framework traces only a call's name, so adopted calls have no arguments."""
    framework = context.project and context.project.framework
    return bool(framework and framework.tool_spans is ToolSpans.NAME_ONLY)


def _calls_in_criteria(checked: CheckedCase) -> Iterator[tuple[str, Json, JsonPath]]:
    for evaluator_id, evaluator in checked.context.known_evaluators.items():
        if evaluator.criterion_key != ARGUMENTS or evaluator.is_on("subset"):
            continue
        path = checked.criteria.path(evaluator_id, ARGUMENTS)
        calls = get_at(checked.case, path)
        if not isinstance(calls, list):
            continue
        for number, call in enumerate(calls):
            name = get_at(call, ("name",))
            arguments = get_at(call, ("args",))
            if isinstance(name, str) and arguments:
                yield name, arguments, (*path, number, "args")


CHECKS = (unknown_tools, missing_arguments)
