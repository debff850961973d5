"""Across the set: replacing text and renaming a tool."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._base.text import one_line, pluralize, quoted
from evalset._document.state import State
from evalset_tui.shell.actions import EDITOR, Action
from evalset_tui.shell.session import Actions, Session
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option

if TYPE_CHECKING:
    from evalset._features.bulk.text_changes import TextChange


async def _replace(session: Session) -> None:
    from evalset._features.bulk.replace import Query, find_replacements
    from evalset_tui.features.bulk.replace_dialog import AskReplace

    session.document.require_writable()
    session.close_field()
    asked, problem = Query("", ""), ""
    while query := await session.ask(AskReplace(asked, problem)):
        state = session.document.state
        if changes := await session.run_job("Searching", partial(find_replacements, state, query)):
            title = f"Replace {quoted(query.find, 25)} with {quoted(query.replacement, 25)}"
            await _preview_and_apply(session, state, title, changes, "")
            return
        asked, problem = query, "Nothing to replace. Ids, keys and tool names are not searched."


async def _rename_tool(session: Session) -> None:
    from evalset._features.bulk.rename_tool import (
        find_renames,
        settings_notes,
        spellings,
        used_tools,
    )

    session.document.require_writable()
    state, project = session.document.state, session.document.workspace.agent()
    if not (tools := await session.run_job("Searching", lambda: used_tools(state, project))):
        raise EvalSetError("No case names a tool.")
    options = [Option(tool.name, tool, detail=pluralize(tool.cases, "case")) for tool in tools]
    old = await session.ask(Choose("Rename which tool?", options, filter_hint="type to filter"))
    if old is None:
        return

    def check(name: str) -> str | None:
        try:
            spellings(name, old, tools, project)
        except EvalSetError as error:
            return error.message
        return None

    question = "Its new name, as the agent shows it (spaces are fine)"
    name = await session.ask(Ask(f"Rename {old.name}", question, one_line(old.name), check=check))
    if name is None:
        return
    changes = await session.run_job("Searching", partial(find_renames, state, old, name, project))
    if not changes:
        session.say("It has that name everywhere already.")
        return
    name, call_name = spellings(name, old, tools, project)
    note = f'Calls get "{call_name}", simulations "{name}". '
    if call_name != old.call_name and any(tool.call_name == call_name for tool in tools):
        note += "The set has that tool already: the two will be merged. "
    note += " ".join(settings_notes(old, session.document.context.attached))
    await _preview_and_apply(session, state, f"Rename {old.name} to {name}", changes, note)


async def _preview_and_apply(
    session: Session, state: State, title: str, changes: Sequence[TextChange], note: str
) -> None:
    from evalset._features.bulk.text_changes import changed_cases
    from evalset_tui.features.bulk.preview_dialog import PreviewChanges, summary

    if not (chosen := await session.ask(PreviewChanges(title, changes, note))):
        return
    session.require_unchanged(state)
    await session.edit_in_job(title, lambda edit: edit.set_values(changed_cases(chosen)))
    session.say(f"Changed {summary(chosen)}. {session.key('undo')} undoes it all.", "good")


def _has_cases(session: Session) -> bool:
    return bool(session.document.cases)


ACTIONS: Actions = (
    Action(
        "replace",
        "ctrl+r",
        "Find and replace in all cases…",
        _replace,
        EDITOR,
        "",
        _has_cases,
        words="search, substitute, regex",
        is_edit=True,
    ),
    Action(
        "rename_tool",
        "",
        "Rename a tool everywhere…",
        _rename_tool,
        available=_has_cases,
        words="function, refactor",
        is_edit=True,
    ),
)
