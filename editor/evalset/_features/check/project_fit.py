"""Cases against the agent that they test: its tools, its schemas, and criteria about its calls."""

from __future__ import annotations

from itertools import chain

from evalset._features.check.problem import Problem, Problems, put, quoted
from evalset._features.check.spelling import likeliest
from evalset._features.check.surroundings import Subject
from evalset._formats.keys import field, flag, spelled
from evalset._formats.model import Part
from evalset._formats.project import Project
from evalset._formats.tool_criteria import DERIVED_KEYS, drifts
from evalset._json.values import JsonPath, get_at


def _unknown(name: str, path: JsonPath, project: Project, *, is_call: bool) -> Problem:
    names = [tool.call_name if is_call else tool.name for tool in project.tools]
    advice = f"; did you mean {quoted(meant[0])}?" if (meant := likeliest(name, names)) else ""
    return Problem("unknown-tool", path, f"the agent has no tool {quoted(name)}{advice}")


def tool_calls(subject: Subject) -> Problems:
    around = subject.around
    if (project := around.project) is None or (view := subject.view) is None:
        return
    for turn in chain(view.history, view.expected):
        for number, call in enumerate(turn.message.calls):
            if (tool := around.tool(call.name)) is None:
                if project.lists_every_tool:
                    path = turn.value_path(Part("call", number))
                    yield _unknown(call.name, path, project, is_call=True)
            elif not tool.is_enabled and turn.section == "expected":
                message = f"the agent's tool {quoted(tool.name)} is switched off"
                yield Problem("unknown-tool", turn.value_path(Part("call", number)), message)
            elif isinstance(call.arguments, dict | None) and tool.name in around.argument_checks:
                for inner, message in around.argument_checks[tool.name](call.arguments or {}):
                    path = (*turn.value_path(Part("arguments", number)), *inner)
                    yield Problem("tool-arguments", path, f"for {quoted(tool.name)}, {message}")
                yield None


def simulated_tools(subject: Subject) -> Problems:
    case, project = subject.case, subject.around.project
    if project is None:
        return
    base: JsonPath = (spelled(case, "mockingStrategy"),) if subject.format == "v1" else ()
    holder = get_at(case, base)
    if not isinstance(holder, dict) or not (base or flag(field(case, "simulateTools"))):
        return
    listed = holder.get(key := spelled(holder, "toolsToSimulate"))
    for index, item in enumerate(listed if isinstance(listed, list) else ()):
        if not isinstance(name := get_at(item, ("name",)), str):
            continue
        path, tool = (*base, key, index, "name"), subject.around.tool(name)
        if tool is None and project.lists_every_tool:
            yield _unknown(name, path, project, is_call=False)
        elif tool is not None and tool.kind == "tool" and tool.name != name:
            message = f"tools are simulated by their display name, which is {quoted(tool.name)}"
            yield Problem("tool-spelling", path, message, put(path, tool.name, is_sure=False))


def agent_schemas(subject: Subject) -> Problems:
    around = subject.around
    if around.project is None or (view := subject.view) is None or view.is_conversation:
        return
    check = around.seed_check if subject.generates_input else around.input_check
    for inner, message in check(view.inputs) if check else ():
        yield Problem("agent-schema", ("inputs", *inner), f"in the agent's inputs, {message}")
    for group in view.output.groups if around.output_check else ():
        if around.output_check and isinstance(output := group[0].value, dict):
            for inner, message in around.output_check(output):
                path = (*group[0].path, *inner)
                yield Problem("agent-schema", path, f"in the agent's output, {message}")


def criteria_drift(subject: Subject) -> Problems:
    around = subject.around
    used = {
        each: around.evaluators[each]
        for each, scorer in around.scorers.items()
        if scorer.reads in DERIVED_KEYS
    }
    if used and (view := subject.view) is not None:
        for drift in drifts(view, used, around.project.tools if around.project else ()):
            title = "derive them from the expected response"
            fix = put(drift.path, drift.derived, title, is_sure=False)
            yield Problem("criteria-drift", drift.path, drift.message, fix)
