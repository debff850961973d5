"""The Simulation tab. It sets how tools are simulated, and whether inputs are generated."""

from functools import partial

from evalset._base.styled import Paragraph
from evalset._document.conversation_edits import EditedCase
from evalset._document.fields import Field, path_field
from evalset._json.values import Json, JsonObject, JsonPath, get_at
from evalset._model.simulation import Mode, Simulation, are_tools, with_model
from evalset_tui.editing.path_rows import (
    as_list_item,
    ask_tool,
    case_field,
    case_of,
    insert_item,
    tool_row,
)
from evalset_tui.features.simulation.mockito_rows import mockito_rows
from evalset_tui.shell.rows import Row, button, field_row, heading, message_row
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option

_LABEL_WIDTH = 14
_MODES: dict[Mode, str] = {
    "off": "Off: the real tools run",
    "llm": "By an LLM, from instructions",
    "mockito": "By fixed answers (mockito)",
    "unknown": "Off: UiPath ignores this strategy, as it is incomplete or its type is unknown",
}


def simulation_rows(session: Session) -> list[Row]:
    if session.case is None:
        text = f"No case to simulate. {session.key('new_case')} adds one."
        return [message_row(text)]
    case = session.case.node.value
    if not isinstance(case, dict):
        return [message_row("This case is not an object. Fix it in Details.", "error")]
    simulation = Simulation(case, session.document.format)
    return [*_tool_rows(simulation), *_input_rows(simulation)]


def _tool_rows(simulation: Simulation) -> list[Row]:
    case, format = simulation
    mode, mode_path, instructions_path, list_path = simulation.tools
    style = {"off": "muted", "unknown": "warning"}.get(mode, "plain")
    switch = Row(
        mode_path,
        label="Simulate".ljust(_LABEL_WIDTH),
        text=_MODES[mode],
        label_style="key",
        style=style,
    )
    switch = switch._replace(activate=_choose_mode)
    rows = [heading("Tools", gap=False)]
    if mode == "unknown":
        # The strategy's own row has the path of the mode, so the switch needs another path.
        whole = path_field("mocking strategy", "json", case, format, mode_path)
        return [*rows, switch._replace(path=("+mode",)), _labelled("Strategy", whole)]
    rows.append(switch)
    if mode == "mockito":
        return rows + mockito_rows(case, list_path)

    def write(case: JsonObject, text: str) -> Json:
        return Simulation(case, format).with_instructions(text)

    title = "simulation instructions"
    instructions = case_field(title, "text", case, instructions_path, write=write)
    rows.append(_labelled("Instructions", instructions, "(none: what should the tools answer?)"))
    if simulation.has_strategies and mode == "llm":
        rows.append(_model_row(case, mode_path))
    tools = get_at(case, list_path, [])
    if not are_tools(tools):
        return [*rows, _labelled("Tools", path_field("tools", "json", case, format, list_path))]
    for index, tool in enumerate(tools):
        path = (*list_path, index)
        row = tool_row(path, (*path, "name"), tool["name"], "display")
        rows.append(as_list_item(row, "simulated tool", path, partial(_add_tool, at=index + 1)))
    if mode == "llm" and not tools:
        rows.append(message_row("No tool is listed, so none is simulated.", "warning"))
    elif mode == "off" and (tools or instructions.value):
        rows.append(message_row("These are kept, but unused while it is off."))
    return [*rows, button(("+tool",), "Add a tool to simulate", _add_tool)]


def _input_rows(simulation: Simulation) -> list[Row]:
    case, format = simulation
    is_on, switch_path, instructions_path = simulation.inputs
    text = "On: an LLM generates the inputs" if is_on else "Off: the case's own inputs are used"
    switch = Row(
        switch_path,
        label="Generate".ljust(_LABEL_WIDTH),
        text=text,
        label_style="key",
        style="plain" if is_on else "muted",
    )

    def write(case: JsonObject, text: str) -> Json:
        return Simulation(case, format).with_input_instructions(text)

    instructions = case_field("input instructions", "text", case, instructions_path, write=write)
    rows = [
        heading("Input generation"),
        switch._replace(activate=_toggle_input),
        _labelled("Instructions", instructions, "(none: what should the inputs be like?)"),
    ]
    if simulation.has_strategies and isinstance(get_at(case, switch_path), dict):
        rows.append(_model_row(case, switch_path))
    if simulation.lacks_input_instructions:
        rows.append(message_row("Without instructions, nothing is generated.", "warning"))
    return rows


def _model_row(case: JsonObject, strategy_path: JsonPath) -> Row:
    def write(case: JsonObject, name: str) -> Json:
        return with_model(case, strategy_path, name)

    model = case_field("model", "line", case, (*strategy_path, "model", "model"), write=write)
    return _labelled("Model", model, "(UiPath's default)")


def _labelled(label: str, field: Field, placeholder: str = "") -> Row:
    return field_row(label.ljust(_LABEL_WIDTH), field, placeholder=placeholder)


def _simulation_of(session: Session) -> Simulation:
    return Simulation(case_of(session), session.document.format)


async def _choose_mode(session: Session) -> None:
    session.document.require_writable()
    modes = _simulation_of(session).modes
    options = [Option(_MODES[mode], mode, key=mode[0]) for mode in modes]
    body = []
    if "mockito" not in modes:
        why = "Fixed answers need a v1 set: UiPath ignores them in a legacy one."
        body.append(Paragraph(why, "muted"))
    mode = await session.ask(Choose("Simulate tools", options, body))
    simulation = _simulation_of(session)
    old = simulation.tools
    if mode is None or mode == old.mode:
        return
    session.apply("Switch simulation", EditedCase(simulation.with_mode(mode), old.mode_path))
    settings = (old.instructions_path, old.list_path)
    has_values = any(get_at(simulation.case, path) for path in settings)
    if simulation.has_strategies and (has_values or old.mode == "unknown"):
        _warn_of_removed_settings(session)


def _toggle_input(session: Session) -> None:
    simulation = _simulation_of(session)
    was_on, switch_path, instructions_path = simulation.inputs
    changed = simulation.with_input_generation(not was_on)
    needs_text = not was_on and not get_at(changed, instructions_path)
    focus = instructions_path if needs_text else switch_path
    session.apply("Switch input generation", EditedCase(changed, focus), then_type=needs_text)
    if was_on and simulation.has_strategies and get_at(simulation.case, instructions_path):
        _warn_of_removed_settings(session)


def _warn_of_removed_settings(session: Session) -> None:
    message = f"A v1 case cannot store unused settings. {session.key('undo')} restores them."
    session.say(message, "warning")


async def _add_tool(session: Session, at: int | None = None) -> None:
    case = _simulation_of(session).with_mode("llm")
    path = Simulation(case, session.document.format).tools.list_path
    taken = tuple(tool["name"] for tool in get_at(case, path, []))
    if name := await ask_tool(session, "display", taken=taken):
        insert_item(session, "Add simulated tool", case, path, at, {"name": name})
