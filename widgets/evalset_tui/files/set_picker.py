"""Picking a set to open: one that was found, a typed path, a new one, or the demo."""

import os
import shutil
import threading
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

from evalset._base.errors import EvalSetError, os_errors
from evalset._base.text import pluralize
from evalset._base.working_folder import working_folder
from evalset._document.discovery import find_sets
from evalset._document.document import Document
from evalset_tui.files.new_set import ask_new_set, start_folder
from evalset_tui.shell.session import Host
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import Paragraph, Read
from evalset_tui.ui.dialogs.paths import PathSuggester, parse_path

# Opening waits until the set on screen has been saved or discarded: it may be the same file.
Opener: TypeAlias = Callable[[], Document]
Choice: TypeAlias = Callable[["Host"], Awaitable[Opener | None]]

DEMO_SET = Path("evaluations", "eval-sets", "support-chat.json")
_FIRST_LOOK = 0.5  # seconds; a longer search continues while the list is shown


async def start_in_folder(app: Host) -> None:
    while (opener := await pick_set(app)) is not None:
        try:
            app.show(opener())
        except EvalSetError as error:
            await app.ask(Read("Cannot open it", [Paragraph(str(error))]))
        else:
            return
    app.exit()


async def pick_set(app: Host) -> Opener | None:
    while choice := await _offer_sets(app, start_folder(app)):
        if opener := await choice(app):
            return opener
    return None


async def _offer_sets(app: Host, folder: Path) -> Choice | None:
    found: list[Option[Choice]] = []
    stop, finished = threading.Event(), threading.Event()

    def search() -> None:
        for path, document, _ in find_sets(folder, stop.is_set):
            detail = "cannot be read"
            if document is not None:
                detail = f"{document.format} · {pluralize(len(document.cases), 'case')}"
            label = os.path.relpath(path, folder)
            found.append(Option(label, partial(_pick_file, path=path), detail=detail, is_path=True))
        finished.set()

    app.run_worker(search, thread=True)
    await app.jobs.run("Looking for sets", partial(finished.wait, _FIRST_LOOK), can_cancel=False)
    others: list[Option[Choice]] = [] if app.read_only else [Option("New set…", ask_new_set)]
    others += [Option("Open the demo", _pick_demo), Option("Type a path…", _ask_path)]
    is_done = finished.is_set()
    is_empty = is_done and not found
    text = f"No evaluation set was found below {folder}." if is_empty else f"In {folder}"
    dialog = Choose(
        "Open a set", found + others, [Paragraph(text, "muted")], filter_hint="type to filter"
    )

    def show_more() -> None:
        if are_all := finished.is_set():
            timer.stop()
        dialog.set_options(found + others, are_all=are_all)

    timer = app.set_interval(0.3, show_more, pause=is_done)
    try:
        return await app.ask(dialog)
    finally:
        timer.stop()
        stop.set()


async def _pick_file(app: Host, path: Path) -> Opener:
    return partial(Document.open, path)


async def _ask_path(app: Host) -> Opener | None:
    def check(answer: str) -> str | None:
        try:
            Document.open(working_folder() / parse_path(answer))
        except EvalSetError as error:
            return str(error)
        return None

    answer = await app.ask(Ask("Open a set", "Path", check=check, suggester=PathSuggester()))
    return partial(Document.open, working_folder() / parse_path(answer)) if answer else None


async def _pick_demo(app: Host) -> Opener:
    return partial(_open_demo, read_only=app.read_only)


def _open_demo(*, read_only: bool) -> Document:
    """The sample project, copied once to where it can be edited."""
    from platformdirs import user_data_path

    package = Path(__file__).parent.parent
    bundled = package / "demo" if (package / "demo").is_dir() else package.parents[1] / "samples"
    if read_only:
        return Document.open(bundled / DEMO_SET)
    copy = user_data_path("evalset", appauthor=False) / "demo"
    with os_errors("copy the demo", copy):
        for source in bundled.rglob("*"):
            target = copy / source.relative_to(bundled)
            if source.is_file() and not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
    return Document.open(copy / DEMO_SET)
