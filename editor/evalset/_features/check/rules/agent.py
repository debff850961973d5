"""Checks cases against their agent: its tools, its schemas, and criteria about its calls."""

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
from evalset._json.values import JsonPath
from evalset._model.agent import Project
from evalset._model.messages import Part
from evalset._model.tool_criteria import derived_key, find_drifts


def _unknown(name: str, path: JsonPath, project: Project, *, is_call: bool) -> Problem:
    names = [tool.call_name if is_call else tool.name for tool in project.tools]
    advice = did_you_mean(closest_matches(name, names)[:1])
    return Problem("unknown-tool", path, f"the agent has no tool {quoted(name)}{advice}")


def tool_calls(checked: CheckedCase) -> Problems:
    context = checked.context
    if (project := context.project) is None or (view := checked.view) is None:
        return
    for turn in chain(view.history, view.expected):
        for number, call in enumerate(turn.message.calls):
            if (tool := context.tool(call.name)) is None:
                if project.lists_every_tool:
                    path = turn.value_path(Part("call", number))
                    yield _unknown(call.name, path, project, is_call=True)
            elif not tool.is_enabled and turn.section == "expected":
                message = f"the agent's tool {quoted(tool.name)} is disabled"
                yield Problem("unknown-tool", turn.value_path(Part("call", number)), message)
            elif isinstance(call.arguments, dict | None) and tool.name in context.argument_checks:
                for inner, message in context.argument_checks[tool.name](call.arguments or {}):
                    path = (*turn.value_path(Part("arguments", number)), *inner)
                    yield Problem("tool-arguments", path, f"for {quoted(tool.name)}, {message}")
                yield None


def simulated_tools(checked: CheckedCase) -> Problems:
    if (project := checked.context.project) is None:
        return
    for path, name in checked.simulation.simulated_tools():
        tool = checked.context.tool(name)
        if tool is None and project.lists_every_tool:
            yield _unknown(name, path, project, is_call=False)
        elif tool is not None and tool.kind == "tool" and tool.name != name:
            message = f"tools are simulated by their display name, which is {quoted(tool.name)}"
            yield Problem("tool-spelling", path, message, put(path, tool.name, is_certain=False))


def agent_schemas(checked: CheckedCase) -> Problems:
    context = checked.context
    if context.project is None or (view := checked.view) is None or view.is_conversation:
        return
    check = context.seed_check if checked.simulation.inputs.is_on else context.input_check
    for inner, message in check(view.inputs) if check else ():
        yield Problem("agent-schema", ("inputs", *inner), f"in the agent's inputs, {message}")
    for group in view.output.groups if context.output_check else ():
        if context.output_check and isinstance(output := group[0].value, dict):
            for inner, message in context.output_check(output):
                path = (*group[0].path, *inner)
                yield Problem("agent-schema", path, f"in the agent's output, {message}")


def criteria_drift(checked: CheckedCase) -> Problems:
    context = checked.context
    used = {id: each for id, each in context.scorers.items() if derived_key(each)}
    if used and (view := checked.view) is not None:
        for drift in find_drifts(view, used, context.project.tools if context.project else ()):
            title = "derive them from the expected response"
            fix = put(drift.path, drift.derived, title, is_certain=False)
            yield Problem("criteria-drift", drift.path, drift.message, fix)


declare_rules(warnings="tool-spelling unknown-tool tool-arguments agent-schema criteria-drift")
CHECKS = (tool_calls, simulated_tools, agent_schemas, criteria_drift)
