"""Compose mode: typing a conversation like a chat, with enter between the turns."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._base.text import shorten
from evalset._document import compose
from evalset._document.case_names import NEW_CASE
from evalset._document.compose import OpenTurn
from evalset._document.conversation_edits import Edited
from evalset._document.fields import part_field
from evalset._formats.blank import blank_case
from evalset._json.values import JsonObject
from evalset._model.messages import AGENT, USER, Call, Part
from evalset_tui.editing.agent_catalog import knowledge
from evalset_tui.editing.forms import fill_in
from evalset_tui.editing.message_edits import view_of
from evalset_tui.shell.actions import FIELD, PANES, Action
from evalset_tui.ui.dialogs.ask import Ask

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen


def open_turn(ui: EditorScreen) -> OpenTurn | None:
    """The turn that is being composed. The mode has no state but its open field."""
    field = ui.field.field
    return field.write if field and isinstance(field.write, OpenTurn) else None


def awaits_answer(ui: EditorScreen) -> bool:
    """Has a prompt been composed, with no response to it yet?"""
    return bool(open_turn(ui) and ui.field.exact_text and not view_of(ui).expected)


def stop(ui: EditorScreen) -> None:
    """Leave the field. A case that was added for composing goes again if nothing was typed."""
    opening = open_turn(ui)
    is_unused = opening and opening.is_unused_case(view_of(ui))
    ui.field.close()
    if is_unused:
        ui.document.undo()


def can_compose(ui: EditorScreen) -> bool:
    return ui.view is not None and ui.view.prompt is not None


def compose_on(ui: EditorScreen, taken_names: Collection[str] | None = None) -> None:
    """Start at the last turn of the selected case; behind a tool call, at a new one."""
    ui.require_writable()
    view = view_of(ui)
    if view.expected and view.expected[-1].message.calls:
        _open(ui, compose.open_agent_turn(view))
    else:
        _open(ui, OpenTurn(view, taken_names=taken_names))


def _open(ui: EditorScreen, opening: OpenTurn, results: int = 0) -> None:
    """`results` were typed, and enter the case only with this turn."""
    from evalset_tui.editing.branches import tell_results_left_out

    key, path = ui.document.selection.case, opening.turn.path
    is_shown = opening.is_in(view_of(ui))

    def select_once_shown() -> None:
        nonlocal is_shown
        was_shown, is_shown = is_shown, ui.view is not None and opening.is_in(ui.view)
        if open_turn(ui) is not opening:
            ui.watchers = [each for each in ui.watchers if each is not select_once_shown]
            if not was_shown:
                tell_results_left_out(ui, results)
        elif is_shown and not was_shown:
            ui.document.selection = ui.document.selection._replace(path=path)
            ui.redraw()

    ui.select(key, path if is_shown else ("+expected",), "conversation")
    ui.panes.enter("outline")
    field = opening.field
    if results:
        noun = "results" if results > 1 else "result"
        field = field._replace(title=f"{field.title} (type, to keep the {noun})")
    ui.field.open(field)
    ui.watchers.append(select_once_shown)


def _compose_new(ui: EditorScreen) -> None:
    from evalset_tui.editing.cases import free_name, insert_case

    document = ui.document
    names = {case.name for case in document.cases}
    case = blank_case(free_name(ui, NEW_CASE), document.format, document.context, conversation=True)
    insert_case(ui, "Add case", case)
    compose_on(ui, names)


async def next_turn(ui: EditorScreen) -> None:
    from evalset._document.branches import unanswered_calls
    from evalset_tui.editing.branches import ask_results

    opening, view = open_turn(ui), view_of(ui)
    assert opening is not None
    has_text = bool(ui.field.exact_text)
    stop(ui)
    if opening.turn.message.role == USER:
        if has_text:
            _open(ui, compose.open_agent_turn(view))
    elif view.expected:
        response = [turn.message for turn in view.expected]
        if (answered := await ask_results(ui, response, "end the case here")) is not None:
            _open(ui, compose.open_user_turn(view, answered), len(unanswered_calls(response)))


async def _call_tool(ui: EditorScreen) -> None:
    from evalset._features.agent.form_fields import form_fields
    from evalset_tui.ui.dialogs.ask_name import AskName

    opening, known = open_turn(ui), knowledge(ui)
    assert opening is not None
    dialog = AskName("Tool call", "Which tool does the agent call?", known.tool_names("call"))
    if (name := await ui.host.ask(dialog)) is None:
        return
    tool = known.project.tool(name) if known.project else None
    schema = known.arguments_schema(name)
    is_stranger = bool(known.project and known.project.lists_every_tool and not tool)
    has_form = bool(form_fields(schema, {}))
    arguments = {} if has_form or (tool and schema) else await _ask_arguments(ui, name, is_stranger)
    if arguments is None:
        return

    ui.field.close()
    view, call = view_of(ui), Call(tool.call_name if tool else name, arguments)
    is_speaking = opening.turn.message.role == AGENT and opening.is_in(view)
    case = compose.with_call(view, call, in_last_message=is_speaking)
    turn = view.reread(case).expected[-1]
    part = Part("arguments", len(turn.message.calls) - 1)
    ui.apply("Add tool call", Edited(case, turn.part_path(part)))
    if has_form:
        await fill_in(ui, part_field(turn, part), schema)
    compose_on(ui)


async def _ask_arguments(ui: EditorScreen, name: str, is_stranger: bool) -> JsonObject | None:
    def check(answer: str) -> str | None:
        try:
            compose.parse_arguments(answer)
        except EvalSetError as error:
            return error.message
        return None

    question = "Write them like  city=Oslo, days=3  or as JSON."
    if is_stranger:
        question = f'! The agent has no tool called "{shorten(name)}".\n{question}'
    answer = await ui.host.ask(Ask(f"Arguments of {name}", question, "{}", check=check))
    return compose.parse_arguments(answer) if answer else None


def _break_line(ui: EditorScreen) -> None:
    ui.field.replace("\n", *ui.field.selection, maintain_selection_offset=False)


ACTIONS = (
    Action(
        "compose", "w", "Compose a new conversation, like a chat", _compose_new, PANES, "Compose"
    ),
    Action("compose_on", "", "Go on composing this case", compose_on, available=can_compose),
)
TURN_ACTIONS = (
    Action("next_turn", "enter", "Composing: next turn", next_turn, FIELD, "Next turn", open_turn),
    Action(
        "call_tool", "ctrl+t", "Composing: call a tool", _call_tool, FIELD, "Tool call", open_turn
    ),
    Action(
        "break_line",
        "ctrl+j shift+enter",
        "Composing: new line",
        _break_line,
        FIELD,
        "New line",
        open_turn,
    ),
)
