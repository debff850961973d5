"""The actions that add, rename, duplicate, move, delete and filter cases."""

from collections.abc import Sequence
from functools import partial

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._document.case_names import NEW_CASE
from evalset._document.state import DocumentCase
from evalset._formats.blank import blank_case, duplicate_case
from evalset_tui.editing.case_insert import insert_case, unused_case_name
from evalset_tui.editing.compose import is_chat_agent, type_first_field
from evalset_tui.editing.details_tab import name_field
from evalset_tui.editing.forms import fill_in_new_case
from evalset_tui.editing.undo import reporting_change
from evalset_tui.shell.actions import CASES, FILTER, PANES, Action, HandlerResult
from evalset_tui.shell.case_filter import open_filter
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Actions, Session, has_case
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option


async def _new_case(session: Session) -> None:
    document = session.document
    document.require_writable()
    is_chat = session.view.is_conversation if session.view else await _ask_if_chat(session)
    if is_chat is None:
        return
    answer = await session.ask(
        Ask("New case", "Its name", initial=unused_case_name(session, NEW_CASE))
    )
    if not answer:
        return
    name = unused_case_name(session, answer)
    case = blank_case(name, document.format, document.context, conversation=is_chat)
    insert_case(session, "Add case", case)
    type_first_field(session)
    if not is_chat:
        await fill_in_new_case(session)


async def _ask_if_chat(session: Session) -> bool | None:
    """Ask whether a new case is a conversation. Return None if the user cancels."""
    kinds = [
        Option("A conversation", True, key="c"),
        Option("Inputs and an output", False, key="i"),
    ]
    if session.document.workspace.takes_plain_inputs(session.document.state.header):
        kinds.reverse()  # the likely answer comes first
    return await session.ask(Choose("New case", kinds))


def _case_is_object(session: Session) -> bool:
    return session.case is not None and isinstance(session.case.node.value, dict)


def _rename(session: Session) -> HandlerResult:
    assert session.case is not None
    session.document.require_writable()
    if session.scope == "outline" and session.row and session.row.rename:
        return session.row.rename(session)
    session.open_field(name_field(session, session.case))
    return None


def _duplicate(session: Session) -> None:
    assert session.case is not None
    name = unused_case_name(session, f"{session.case.name} (copy)")
    insert_case(session, "Duplicate case", duplicate_case(session.case.node.value, name))


def _move(session: Session, step: int) -> None:
    assert session.case is not None
    if session.cases.matches is not None:
        raise EvalSetError(f"Clear the filter ({session.key('clear_filter')}) to reorder cases.")
    target = (session.document.state.position(session.case.key) or 0) + step
    if 0 <= target < len(session.document.cases):
        title = f"Move the case to position {target + 1}"
        with reporting_change(session), session.document.edit(title) as transaction:
            transaction.move(session.case.key, target)


def _accept_filter(session: Session) -> None:
    if session.cases.matches is None:
        session.cases.clear_filter()
    session.enter("cases")


def describe_cases(cases: Sequence[DocumentCase]) -> str:
    return f'"{cases[0].label}"' if len(cases) == 1 else pluralize(len(cases), "case")


def delete_chosen(session: Session) -> None:
    cases = session.chosen_cases
    remove_cases(session, "Delete case" if len(cases) == 1 else "Delete cases", cases)
    them = "it" if len(cases) == 1 else "them"
    session.say(f"Deleted {describe_cases(cases)}. {session.key('undo')} brings {them} back.")


def remove_cases(session: Session, title: str, cases: Sequence[DocumentCase]) -> None:
    """Remove cases as one undo step. If the selected one is removed, select the nearest."""
    state = session.document.state
    removed = {case.key for case in cases}
    position = state.position(session.document.selection.case) or 0
    nearest_first = (*state.cases[position:], *reversed(state.cases[:position]))
    with session.document.edit(title) as transaction:
        transaction.remove(*removed)
        if transaction.selection.case in removed:
            remaining = (case.key for case in nearest_first if case.key not in removed)
            transaction.select(next(remaining, None))


ACTIONS: Actions = (
    Action(
        "open_case",
        "enter",
        "Go into the selected case",
        lambda session: session.enter("outline"),
        CASES,
        hint="Open",
        available=has_case,
        meaning="open",
    ),
    Action(
        "filter",
        "",
        "Filter cases by name or text",
        open_filter,
        PANES,
        hint="Filter",
        available=lambda session: session.document.cases,
        words="search the list",
    ),
    Action(
        "accept_filter",
        "enter tab",
        "Keep the filter and go to the list",
        _accept_filter,
        FILTER,
        hint="Keep",
    ),
    Action(
        "clear_filter",
        "escape",
        "Clear the filter",
        lambda session: session.cases.clear_filter(),
        FILTER | CASES,
        hint="Clear filter",
        available=lambda session: session.cases.is_filter_shown,
    ),
    Action(
        "new_case",
        "ctrl+n",
        "New case",
        _new_case,
        PANES,
        hint="New case",
        useful=lambda session: not is_chat_agent(session),  # there, the key runs "New chat"
        words="add, create, test",
        meaning="new",
        is_edit=True,
    ),
    Action(
        "rename_case",
        "f2",
        "Rename the case",
        _rename,
        PANES,
        hint="Rename",
        available=_case_is_object,
        words="name, title",
        is_edit=True,
    ),
    Action(
        "duplicate_case",
        "ctrl+d",
        "Duplicate the case",
        _duplicate,
        CASES,
        hint="Duplicate",
        available=_case_is_object,
        words="clone, copy",
        is_edit=True,
    ),
    Action(
        "delete_case",
        "delete",
        "Delete the case, or the marked ones",
        delete_chosen,
        CASES,
        hint="Delete",
        available=has_case,
        words="remove",
        is_edit=True,
        is_destructive=True,
    ),
    Action(
        "move_case_up",
        "alt+up",
        "Move the case up",
        partial(_move, step=-1),
        CASES,
        available=has_case,
        words="reorder, sort",
        is_edit=True,
    ),
    Action(
        "move_case_down",
        "alt+down",
        "Move the case down",
        partial(_move, step=1),
        CASES,
        available=has_case,
        words="reorder, sort",
        is_edit=True,
    ),
)


FEATURE = Feature("Cases", ACTIONS)
