"""Across the set: replacing text, renaming a tool, and coverage."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._base.text import one_line, pluralize, shorten
from evalset._document.state import State
from evalset_tui.shell.actions import ANYWHERE, Action
from evalset_tui.shell.jobs import edit_patiently, patiently
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option

if TYPE_CHECKING:
    from evalset._features.bulk.text_changes import TextChange
    from evalset_tui.screen import EditorScreen


async def _replace(ui: EditorScreen) -> None:
    from evalset._features.bulk.replace import Query, find_replacements
    from evalset_tui.features.bulk.replace_dialog import AskReplace

    ui.require_writable()
    ui.field.close()
    asked, problem = Query("", ""), ""
    while query := await ui.host.ask(AskReplace(asked, problem)):
        state = ui.document.state
        if changes := await patiently(ui, partial(find_replacements, state, query)):
            title = f'Replace "{shorten(query.find, 25)}" with "{shorten(query.replacement, 25)}"'
            await _preview_and_make(ui, state, title, changes, "")
            return
        asked, problem = query, "Nothing to replace. Ids, keys and tool names are not searched."


async def _rename_tool(ui: EditorScreen) -> None:
    from evalset._features.bulk.rename_tool import find_renames, spellings, used_tools

    ui.require_writable()
    state, project = ui.document.state, ui.document.workspace.agent()
    if not (tools := await patiently(ui, lambda: used_tools(state, project))):
        raise EvalSetError("No case names a tool.")
    options = [Option(tool.name, tool, detail=pluralize(tool.cases, "case")) for tool in tools]
    old = await ui.host.ask(Choose("Rename which tool?", options, filter_hint="type to filter"))
    if old is None:
        return

    def check(name: str) -> str | None:
        try:
            spellings(name, old, project)
        except EvalSetError as error:
            return error.message
        return None

    question = "Its new name, as the agent shows it (spaces are fine)"
    name = await ui.host.ask(Ask(f"Rename {old.name}", question, one_line(old.name), check=check))
    if name is None:
        return
    if not (changes := await patiently(ui, partial(find_renames, state, old, name, project))):
        ui.say("It has that name everywhere already.")
        return
    name, call_name = spellings(name, old, project)
    note = f'Calls get "{call_name}", simulations "{name}". ' if name != call_name else ""
    if call_name != old.call_name and any(tool.call_name == call_name for tool in tools):
        note += "The set has that tool already: the two become one."
    await _preview_and_make(ui, state, f"Rename {old.name} to {name}", changes, note)


async def _preview_and_make(
    ui: EditorScreen, state: State, title: str, changes: Sequence[TextChange], note: str
) -> None:
    from evalset._features.bulk.text_changes import changed_cases
    from evalset_tui.features.bulk.preview_dialog import PreviewChanges, summary

    if not (chosen := await ui.host.ask(PreviewChanges(title, changes, note))):
        return
    await edit_patiently(ui, title, state, lambda edit: edit.set_values(changed_cases(chosen)))
    ui.say(f"Changed {summary(chosen)}. {ui.key('undo')} undoes it all.", "good")


async def _coverage(ui: EditorScreen) -> None:
    from evalset._features.coverage.survey import survey
    from evalset_tui.features.coverage.dialog import Coverage

    state, workspace = ui.document.state, ui.document.workspace
    sections = await patiently(ui, lambda: survey(state, workspace.agent()))
    if (bar := await ui.host.ask(Coverage(sections))) is None:
        return
    if not (keys := [key for key in bar.cases if ui.document.state.case(key)]):
        ui.say(f"There is no such case yet. Press {ui.key('new_case')} to add one.")
        return
    ui.panes.enter("cases")
    ui.cases.show_only(keys, one_line(shorten(bar.label)))


def _has_cases(ui: EditorScreen) -> bool:
    return bool(ui.document.cases)


ACTIONS = (
    Action(
        "replace", "ctrl+r", "Find and replace in all cases…", _replace, ANYWHERE, "", _has_cases
    ),
    Action("rename_tool", "", "Rename a tool everywhere…", _rename_tool, available=_has_cases),
    Action("coverage", "o", "Show what the cases cover", _coverage),
)
