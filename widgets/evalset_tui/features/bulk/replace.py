"""Replacing text and renaming a tool, in the open set or in its whole project."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._base.text import one_line, pluralize, quoted, short_list
from evalset._document.document import Document
from evalset._document.state import State
from evalset_tui.shell.actions import EDITOR, Action
from evalset_tui.shell.session import Actions, Session
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option

if TYPE_CHECKING:
    from evalset._features.bulk.project_sets import OtherSets
    from evalset._features.bulk.replace import Query
    from evalset._features.bulk.text_changes import TextChange


async def _replace(session: Session) -> None:
    from evalset._features.bulk.project_sets import OtherSets
    from evalset._features.bulk.replace import Query
    from evalset_tui.features.bulk.dialogs import AskReplace, ReplaceRequest

    session.document.require_writable()
    session.close_field()
    dialog = AskReplace(ReplaceRequest(Query(find="", replacement="")))
    while request := await session.ask(dialog):
        state = session.document.state
        query = request.query
        others = (
            await _open_others(session)
            if request.in_project
            else OtherSets(documents=[], unreadable=[])
        )
        documents = [session.document, *others.documents]
        changes = await session.run_job("Searching", partial(_find_replacements, documents, query))
        if changes:
            title = f"Replace {quoted(query.find, 25)} with {quoted(query.replacement, 25)}"
            await _preview_and_apply(session, state, title, changes, others, notes=[])
            return
        problem = "Nothing to replace. Ids, keys and tool names are not searched."
        dialog = AskReplace(request, problem)


def _find_replacements(documents: Sequence[Document], query: Query) -> list[TextChange]:
    from evalset._features.bulk.replace import find_replacements

    changes = []
    for document in documents:
        changes += find_replacements(document.state, query)
    return changes


async def _open_others(session: Session) -> OtherSets:
    from evalset._features.bulk.project_sets import open_other_sets

    return await session.run_job("Reading the project", partial(open_other_sets, session.document))


async def _rename_tool(session: Session) -> None:
    from evalset._features.bulk import rename_tool as renaming

    document = session.document
    document.require_writable()
    state = document.state
    project = document.workspace.agent()
    tools = await session.run_job("Searching", lambda: renaming.used_tools(state, project))
    if not tools:
        raise EvalSetError("No case names a tool.")
    options = [Option(tool.name, tool, detail=pluralize(tool.cases, "case")) for tool in tools]
    old = await session.ask(Choose("Rename which tool?", options, filter_hint="type to filter"))
    if old is None:
        return

    def check(name: str) -> str | None:
        try:
            renaming.new_spellings(name, old, tools, project)
        except EvalSetError as error:
            return error.message
        return None

    question = "Its new name, as the agent shows it (spaces are fine)"
    name = await session.ask(Ask(f"Rename {old.name}", question, one_line(old.name), check=check))
    if name is None:
        return
    name, call_name = renaming.new_spellings(name, old, tools, project)
    others = await _choose_sets_to_rename_in(session, old.name, name)
    if others is None:
        return
    documents = [document, *others.documents]
    find = partial(renaming.find_renames_in, documents, old.name, name)
    changes = await session.run_job("Searching", find)
    if not changes:
        session.say("It has that name everywhere already.")
        return

    notes = [f'Calls get "{call_name}", simulations "{name}".']
    if call_name != old.call_name and any(tool.call_name == call_name for tool in tools):
        notes.append("The set has that tool already: the two will be merged.")
    notes += renaming.settings_notes_in(documents, old.name)
    await _preview_and_apply(session, state, f"Rename {old.name} to {name}", changes, others, notes)


async def _choose_sets_to_rename_in(session: Session, old: str, new: str) -> OtherSets | None:
    """Return the other sets to rename the tool in, or None if the user cancels.

    The user is asked only if another set of the project has the tool.
    """
    from evalset._features.bulk.project_sets import OtherSets
    from evalset._features.bulk.rename_tool import tool_named

    documents, unreadable = await _open_others(session)

    def find_sets_with_tool() -> list[Document]:
        return [document for document in documents if tool_named(document, old)]

    with_tool = await session.run_job("Searching", find_sets_with_tool)
    if not with_tool:
        return OtherSets(documents=[], unreadable=unreadable)
    names = short_list((document.path.name for document in with_tool if document.path), 2)
    options = [
        Option("This set only", OtherSets(documents=[], unreadable=[]), "s"),
        Option(
            f"All {len(with_tool) + 1} sets that use it",
            OtherSets(with_tool, unreadable),
            key="a",
            detail=names,
        ),
    ]
    return await session.ask(Choose(f"Rename {old} to {new} where?", options))


async def _preview_and_apply(
    session: Session,
    state: State,
    title: str,
    changes: Sequence[TextChange],
    others: OtherSets,
    notes: list[str],
) -> None:
    from evalset._features.bulk.project_sets import changes_in, edit_sets, require_savable
    from evalset._features.bulk.text_changes import changed_cases
    from evalset_tui.features.bulk.dialogs import PreviewChanges, summary

    files = {}
    for document in others.documents:
        assert document.path is not None
        for change in changes_in(document, changes):
            files[change.case.key] = document.path.name
    if files:
        notes.append("Other sets are saved at once, and undo does not cover them.")
    if others.unreadable:
        notes.append(f"Left out, because it cannot be read: {short_list(others.unreadable)}.")
    chosen = await session.ask(PreviewChanges(title, changes, " ".join(notes), files))
    if not chosen:
        return

    session.require_unchanged(state)
    edited = await session.run_job(title, partial(edit_sets, others.documents, chosen))
    require_savable(edited)
    changes_here = changes_in(session.document, chosen)
    await session.edit_in_job(title, lambda edit: edit.set_values(changed_cases(changes_here)))
    for document in edited:  # not as a job, which could be cancelled between two files
        document.save()

    if edited:
        outcome = f"Saved {pluralize(len(edited), 'other set')}."
        if changes_here:
            outcome += f" {session.key('save')} saves this one."
    else:
        outcome = f"{session.key('undo')} undoes it all."
    session.say(f"Changed {summary(chosen)}. {outcome}", "good")


def _has_cases(session: Session) -> bool:
    return bool(session.document.cases)


ACTIONS: Actions = (
    Action(
        "replace",
        "ctrl+r",
        "Find and replace in all cases…",
        _replace,
        scopes=EDITOR,
        available=_has_cases,
        words="search, substitute, regex, project",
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
