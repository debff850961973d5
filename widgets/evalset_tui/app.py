"""The application. It shows one set at a time, and holds the only list of features."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from evalset._document.document import Document
from evalset_tui.screen import EditorScreen
from evalset_tui.shell.base_app import BaseApp
from evalset_tui.shell.registry import Registry
from evalset_tui.shell.session import Handler, Session

if TYPE_CHECKING:
    from evalset._features.diff.review import Baseline, ReviewedSet

# Each of these modules has a `FEATURE`. The help, the palette and the tabs follow this order.
FEATURES = (
    "editing.row_actions",
    "editing.external_editor",
    "editing.compose",
    "editing.cases",
    "editing.branches",
    "features.find.feature",
    "features.bulk.feature",
    "features.coverage.feature",
    "features.audit.feature",
    "features.generate.feature",
    "features.runs.feature",
    "features.talk.feature",
    "features.simulation.feature",
    "features.evaluators.feature",
    "editing.details_tab",
    "features.problems.feature",
    "editing.navigation",
    "editing.copy",
    "features.review.feature",
    "files.actions",
    "features.importer.feature",
    "features.exporter",
    "features.view",
    "features.help.feature",
)
REGISTRY = Registry(f"evalset_tui.{name}" for name in FEATURES)


class EvalsetApp(BaseApp[Session]):
    CSS_PATH = "evalset.tcss"

    def __init__(
        self,
        document: Document | None,
        *,
        folder: Path | None = None,
        read_only: bool = False,
        start_in_case: bool = False,
        start_with: Handler | None = None,
    ) -> None:
        """Set up the app. Without a document, it offers the sets below `folder`."""
        super().__init__(REGISTRY.groups, folder, read_only)
        self.editor: EditorScreen | None = None
        self._first_document = document
        self._first_pane = "outline" if start_in_case else "cases"
        self._start_with = start_with

    def on_mount(self) -> None:
        self.call_later(self._start)  # a screen that is painted during the mount is not shown

    def _start(self) -> None:
        if self._first_document is None:
            from evalset_tui.files.set_picker import start_in_folder

            self.run_worker(start_in_folder(self))
        else:
            session = self.show(self._first_document, self._first_pane)
            if self._start_with:
                session.run(self._start_with)
        self.run_worker(self.typeahead.run())
        self.run_worker(self.finish_start())

    def show(self, document: Document, pane: str = "cases") -> Session:
        document.read_only = self.read_only
        previous = self.session
        self.session = Session(self, document, REGISTRY.tabs, pane)
        self.editor = EditorScreen(self.session, REGISTRY.services)
        if previous is None:
            self.push_screen(self.editor)
        else:
            previous.close()
            self.switch_screen(self.editor)
        if self.settings_error is not None:
            self.say(f"Using the default settings. {self.settings_error}", "error")
        return self.session

    async def action_quit(self) -> None:
        """Cancel each screen above the editor, then quit. The editor has its own quit action."""
        if self.session is None:
            self.exit()
        elif self.screen is not self.editor:
            while self.screen is not self.editor:
                dialog = self.screen
                if getattr(dialog, "has_unsaved_input", False):  # as escape does
                    await dialog.run_action("cancel")
                else:
                    dialog.dismiss(None)
                await self.typeahead.settle()
                if dialog in self.screen_stack:  # it stays open to ask about its unsaved input
                    return
            self.session.run_action("quit")


def review_app(sets: list[ReviewedSet], baseline: Baseline, folder: Path | None) -> EvalsetApp:
    """Return the app as `evalset review` starts it: on the first set that has changed."""
    from evalset_tui.features.review.flow import start_with_sets

    existing = [reviewed for reviewed in sets if reviewed.document]
    first = next((reviewed for reviewed in existing if not reviewed.is_same), existing[0])
    return EvalsetApp(
        first.document,
        folder=folder,
        start_with=lambda session: start_with_sets(session, sets, baseline, folder),
    )
