"""Checks cases against their agent: its tools, its schemas, and criteria about its calls."""

from collections.abc import Iterable
from itertools import chain

from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import (
    Problem,
    Problems,
    declare_rules,
    did_you_mean,
    put,
    quoted,
)
from evalset._features.check.typos import closest_matches
from evalset._formats.schema_check import Unchecked
from evalset._json.values import JsonPath
from evalset._model.agent import Project
from evalset._model.messages import Part, Remark
from evalset._model.openai_messages import OPENAI_MESSAGES
from evalset._model.tool_criteria import derived_key, find_drifts


def _unknown_tool(name: str, path: JsonPath, project: Project, *, is_call: bool) -> Problem:
    names = [tool.call_name if is_call else tool.name for tool in project.tools]
    advice = did_you_mean(closest_matches(name, names)[:1])
    return Problem("unknown-tool", path, f"the agent has no tool {quoted(name)}{advice}")


def _schema_problems(code: str, remarks: Iterable[Remark], path: JsonPath, place: str) -> Problems:
    for remark in remarks:
        own_code = "unchecked-schema" if isinstance(remark, Unchecked) else code
        yield Problem(own_code, (*path, *remark.path), f"{place}, {remark.message}")


def tool_calls(checked: CheckedCase) -> Problems:
    context = checked.context
    project = context.project
    if project is None or checked.view is None:
        return
    for turn in chain(checked.view.history, checked.view.expected):
        for number, call in enumerate(turn.message.calls):
            tool = context.tool(call.name)
            if tool is None:
                if project.lists_every_tool:
                    path = turn.value_path(Part("call", number))
                    yield _unknown_tool(call.name, path, project, is_call=True)
            elif not tool.is_enabled and turn.section == "expected":
                message = f"the agent's tool {quoted(tool.name)} is disabled"
                yield Problem("unknown-tool", turn.value_path(Part("call", number)), message)
            elif isinstance(call.arguments, dict | None) and tool.name in context.argument_checks:
                remarks = context.argument_checks[tool.name](call.arguments or {})
                path = turn.value_path(Part("arguments", number))
                place = f"for {quoted(tool.name)}"
                yield from _schema_problems("tool-arguments", remarks, path, place)
                yield None


def simulated_tools(checked: CheckedCase) -> Problems:
    project = checked.context.project
    if project is None:
        return
    for path, name in checked.simulation.simulated_tools():
        tool = checked.context.tool(name)
        if tool is None and project.lists_every_tool:
            yield _unknown_tool(name, path, project, is_call=False)
        elif tool is not None and tool.kind == "tool" and tool.name != name:
            message = f"tools are simulated by their display name, which is {quoted(tool.name)}"
            yield Problem("tool-spelling", path, message, put(path, tool.name, is_certain=False))


def agent_inputs(checked: CheckedCase) -> Problems:
    context = checked.context
    project = context.project
    if project is None or checked.view is None:
        return
    view = checked.view
    inputs = view.inputs
    has_messages = view.input_dialect is not None
    if view.input_dialect is OPENAI_MESSAGES:  # The agent gets these as written, like any input.
        inputs = view.raw["inputs"]
        has_messages = False

    if has_messages:
        path = view.input_turns[0].path if view.input_turns else ("inputs",)
        if project.takes_plain_inputs(context.header_info.entry_point):
            message = "the agent is not conversational, so it never sees these messages"
            yield Problem("not-conversational", path, f'{message}; fill in its "inputs" instead')
            return
        lists_inputs = any(entry.input_schema for entry in project.entry_points)
        if project.is_marked_plain and not lists_inputs:
            message = (
                'uipath.json says "isConversational": false, so the agent may not take messages;'
                ' set it to true, or run "uipath init" to list the inputs in entry-points.json'
            )
            yield Problem("not-conversational", path, message)
        if project.takes_messages(context.header_info.entry_point):
            inputs = {**inputs, "messages": []}  # The messages have checks of their own.

    check = context.partial_input_check if checked.simulation.inputs.is_on else context.input_check
    if check is None:
        return
    remarks = check(inputs)
    if has_messages:
        remarks = [remark for remark in remarks if remark.path[:1] != ("messages",)]
    yield from _schema_problems("agent-schema", remarks, ("inputs",), "in the agent's inputs")


def agent_output(checked: CheckedCase) -> Problems:
    check = checked.context.output_check
    if check is None or checked.view is None:
        return
    for group in checked.view.output.groups:
        copy = group[0]  # The copies in a group are equal.
        if isinstance(copy.value, dict):
            remarks = check(copy.value)
            yield from _schema_problems("agent-schema", remarks, copy.path, "in the agent's output")


def criteria_drift(checked: CheckedCase) -> Problems:
    """Report criteria about tool calls that disagree with the calls in the expected response."""
    context = checked.context
    call_evaluators = {
        id: evaluator
        for id, evaluator in context.known_evaluators.items()
        if derived_key(evaluator)
    }
    if not call_evaluators or checked.view is None:
        return
    for drift in find_drifts(checked.view, call_evaluators, context.tools):
        title = "derive them from the expected response"
        fix = put(drift.path, drift.derived, title, is_certain=False)
        yield Problem("criteria-drift", drift.path, drift.message, fix)


declare_rules(warnings="tool-spelling unknown-tool tool-arguments criteria-drift")
declare_rules(warnings="agent-schema unchecked-schema not-conversational")
CHECKS = (tool_calls, simulated_tools, agent_inputs, agent_output, criteria_drift)
