"""Lets the user pick a set: one that was found, a typed path, a new set, or the demo."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from evalset._base.errors import EvalSetError
from evalset._base.styled import Paragraph
from evalset._document.document import Document
from evalset._project.demo import DEMO_SET, copy_demo, demo_folder
from evalset_tui.files.new_set import ask_new_set, start_folder
from evalset_tui.files.project_listing import ListedSet, ProjectListing
from evalset_tui.files.project_view import Choice, ProjectView
from evalset_tui.shell.session import SessionApp
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.paragraphs import Read
from evalset_tui.ui.dialogs.paths import PathSuggester, parse_path

# A set is opened by a function, which is called only after the set on screen has been saved or
# discarded. Both may be the same file.
Opener: TypeAlias = Callable[[], Document]

_WAIT_FOR_SEARCH = 0.5  # seconds; a longer search continues while the list is shown


async def start_in_folder(app: SessionApp) -> None:
    """Offer sets until one opens. Exit if the user picks none."""
    while True:
        opener = await pick_set(app)
        if opener is None:
            break
        try:
            app.show(opener())
        except EvalSetError as error:
            await app.ask(Read("Cannot open it", [Paragraph(str(error))]))
        else:
            return
    app.exit()


async def pick_set(app: SessionApp) -> Opener | None:
    while True:
        listing = ProjectListing(start_folder(app))
        match await _show_project(app, listing):
            case None:
                return None
            case ListedSet(path):
                return partial(Document.open, path)
            case "migrate":
                return _migrate(app, listing)
            case "demo":
                return partial(_open_demo, read_only=app.read_only)
            case "new":
                if opener := await ask_new_set(app):
                    return opener
            case "path":
                if opener := await _ask_path(app):
                    return opener


async def _show_project(app: SessionApp, listing: ProjectListing) -> Choice | None:
    app.run_worker(listing.search, thread=True)
    try:
        wait_briefly = partial(listing.is_complete.wait, _WAIT_FOR_SEARCH)
        await app.jobs.run("Looking for sets", wait_briefly, can_cancel=False)
        return await app.ask(ProjectView(listing, can_create=not app.read_only))
    finally:
        listing.stop.set()


def _migrate(app: SessionApp, listing: ProjectListing) -> Opener | None:
    """Start the project's migration, which needs one of its sets to be open.

    If none is open, return a function that opens one and then starts the migration.
    """

    def start(document: Document) -> None:
        if app.session and app.session.document is document:
            app.folder = listing.folder
            app.session.run_action("migrate_project")

    def open_first() -> Document:
        first = next(listed for listed in listing.sets if listed.format == "legacy")
        document = Document.open(first.path)
        app.call_later(start, document)  # once the caller has put it on screen
        return document

    current = app.session.document if app.session else None
    if not (current and current.path and current.path.is_relative_to(listing.folder)):
        return open_first
    start(current)
    return None


async def _ask_path(app: SessionApp) -> Opener | None:
    def check(answer: str) -> str | None:
        try:
            Document.open(parse_path(answer))
        except EvalSetError as error:
            return str(error)
        return None

    answer = await app.ask(Ask("Open a set", "Path", check=check, suggester=PathSuggester()))
    return partial(Document.open, parse_path(answer)) if answer else None


def _open_demo(*, read_only: bool) -> Document:
    """Open the sample project. It is copied once to a place where it can be edited."""
    from platformdirs import user_data_path

    if read_only:
        return Document.open(demo_folder() / DEMO_SET)
    copy = user_data_path("evalset", appauthor=False) / "demo"
    copy_demo(copy)
    return Document.open(copy / DEMO_SET)
