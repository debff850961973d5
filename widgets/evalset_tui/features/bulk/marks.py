"""Marking several cases, and deleting them or copying or moving them to another set."""

import os
import time
from functools import partial

from evalset._base.styled import Paragraph, Span
from evalset._base.text import pluralize
from evalset._document.discovery import open_sets
from evalset._document.document import Document
from evalset_tui.editing.cases import delete_chosen, describe_cases, remove_cases
from evalset_tui.shell.actions import CASES, PANES, Action
from evalset_tui.shell.session import Actions, Handler, Session, has_case
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option, choose_format, confirm_losses
from evalset_tui.ui.dialogs.paths import PathSuggester, check_file_path, parse_path

_SEARCH_SECONDS = 2.0  # the user can type the path of a set that is not found in time
_ASK_FOR_PATH = ""  # the value of the option that has no path yet


def _toggle_mark(session: Session) -> None:
    assert session.case is not None
    session.cases.marked ^= {session.case.key}
    session.step_case(1)


def _mark_all(session: Session) -> None:
    """Mark the listed cases or, if they are all marked, unmark them."""
    matches = session.cases.matches
    if matches is None:
        listed = {case.key for case in session.document.cases}
    else:
        listed = set(matches)
    marked = session.cases.marked
    if listed <= marked:
        session.cases.marked = marked - listed
    else:
        session.cases.marked = marked | listed


def _unmark(session: Session) -> None:
    session.cases.marked.clear()


async def _transfer(session: Session, verb: str) -> None:
    """Copy or move the chosen cases to another set. `verb` is "Copy" or "Move"."""
    from evalset._features.bulk.transfer import plan_transfer

    session.document.require_writable()
    source = session.document
    state = source.state
    cases = session.chosen_cases
    title = f"{verb} {describe_cases(cases)}"
    target = await _ask_target(session, title)
    if target is None:
        return
    transfer = await session.run_job(title, lambda: plan_transfer(source, cases, target))
    heading = f"{pluralize(len(transfer.losses), 'loss', 'losses')}: {title}"
    if transfer.losses and not await session.ask(confirm_losses(heading, transfer.losses)):
        return
    session.require_unchanged(state)
    # Write first, so that a failure leaves the cases here.
    await session.app.jobs.run(title, transfer.write, can_cancel=False)

    destination = f"{transfer.path.name} ({target.format})"
    done = f"{describe_cases(cases)} to {destination}, and saved that file."
    if transfer.renamed:
        done += f" Added a number to {pluralize(transfer.renamed, 'name')} already in use there."
    # If this set was reloaded meanwhile, its cases may be newer than the copies, so they stay.
    if verb == "Copy" or source.state is not state:
        session.say(f"Copied {done}", "good")
        return
    remove_cases(session, "Move to another set", cases)
    session.say(f"Moved {done} {session.key('undo')} restores this set only.", "good")


async def _ask_target(session: Session, title: str) -> Document | None:
    from evalset._features.bulk.transfer import new_target

    source = session.document
    options = await session.run_job("Looking for sets", partial(_sets_nearby, source))
    options.append(Option("Type a path, to a set or a new file…", _ASK_FOR_PATH))
    chosen = await session.ask(Choose(f"{title} to", options, filter_hint="type to filter"))
    if chosen == _ASK_FOR_PATH:
        folder = str(source.path.parent) + os.sep if source.path else ""
        ask = Ask(f"{title} to", "Path", folder, check=check_file_path, suggester=PathSuggester())
        chosen = await session.ask(ask)
    if chosen is None:
        return None
    path = parse_path(chosen)
    if os.path.exists(path):
        return await session.run_job(f"Reading {path.name}", partial(Document.open, path))
    format = await session.ask(choose_format(f"{path.name} is new: which format?", source.format))
    return new_target(source, path, format) if format else None


def _sets_nearby(source: Document) -> list[Option[str]]:
    deadline = time.monotonic() + _SEARCH_SECONDS
    files = source.workspace.set_files(lambda: time.monotonic() > deadline)
    folder = source.workspace.root()
    options = []
    for path, document, _ in open_sets(files):
        if document is None or (source.on_disk and source.on_disk.is_at(path)):
            continue
        label = os.path.relpath(path, folder)
        detail = f"{document.format} · {pluralize(len(document.cases), 'case')}"
        options.append(Option(label, str(path), detail=detail, is_path=True))
    return options


_copy = partial(_transfer, verb="Copy")
_move = partial(_transfer, verb="Move")


async def _menu(session: Session) -> None:
    options: list[Option[Handler]] = [
        Option("Copy to another set…", _copy, "c"),
        Option("Move to another set…", _move, "m"),
        Option("Delete", delete_chosen, "d"),
    ]
    if session.cases.marked:
        options.append(Option("Unmark all", _unmark, "u"))
        title = pluralize(len(session.cases.marked), "marked case")
        body = []
    else:
        options.append(Option("Mark all listed cases", _mark_all, "a"))
        title = describe_cases(session.chosen_cases)
        hint = f"To act on several, mark them in the list with {session.key('mark')} first."
        body = [Paragraph(hint, "muted")]
    await session.show_menu(Choose(title, options, body))


ACTIONS: Actions = (
    Action(
        "mark",
        "space",
        "Mark or unmark the case",
        _toggle_mark,
        scopes=CASES,
        available=has_case,
        words="select",
    ),
    Action(
        "mark_all",
        "ctrl+a",
        "Mark or unmark all listed cases",
        _mark_all,
        scopes=CASES,
        words="select all",
    ),
    Action(
        "marked_menu",
        "",
        "Copy, move or delete marked cases…",
        _menu,
        scopes=PANES,
        hint="Marked…",
        available=has_case,
        useful=lambda session: session.cases.marked,
        words="bulk, selection",
        is_edit=True,
    ),
    Action(
        "copy_cases",
        "",
        "Copy marked cases to another set…",
        _copy,
        available=has_case,
        words="transfer",
        is_edit=True,
    ),
    Action(
        "move_cases",
        "",
        "Move marked cases to another set…",
        _move,
        available=has_case,
        words="transfer",
        is_edit=True,
        is_destructive=True,
    ),
    Action(
        "unmark_all",
        "",
        "Unmark all cases",
        _unmark,
        available=lambda session: session.cases.marked,
        words="deselect",
    ),
)


def show_marked_count(session: Session) -> None:
    def status() -> Span | None:
        if not session.cases.marked:
            return None
        text = f"{len(session.cases.marked):,} marked"
        if keys := session.app.keymap.keys("marked_menu"):
            text += f" ({keys[0]})"
        return text, "hotkey"

    session.statuses.append(status)
