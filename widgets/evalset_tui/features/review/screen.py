"""The review screen. It covers the editor, and changes only the set that is open there."""

import os
from collections.abc import Mapping
from functools import partial
from typing import ClassVar, Literal, TypeAlias

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from evalset._base.errors import EvalSetError
from evalset._base.text import one_line, shorten
from evalset._features.diff.review import Baseline, BaselineKind
from evalset._model.messages import other_format
from evalset_tui.features.review import bars, migration
from evalset_tui.features.review.pages import Page
from evalset_tui.features.review.panes import ReviewList, Versions
from evalset_tui.features.review.state import ReviewState
from evalset_tui.files.save import report_saved, save, save_as
from evalset_tui.shell.action_screen import ActionScreen
from evalset_tui.shell.session import Session
from evalset_tui.ui.bar import Bar
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.paragraphs import Paragraphs
from evalset_tui.ui.dialogs.paths import PathSuggester, parse_path

# Why the screen closed. It closes for a revert only if another set must be opened first.
Request: TypeAlias = Literal["close", "edit", "revert", "revert case"]
_NARROW_WIDTH = 120


class ReviewScreen(ActionScreen[Request | None]):
    HELP_INTRO = "Arrows move in the list. After tab, they scroll both sides."
    FOOTER: ClassVar[Mapping[str, str]] = {
        "review": "help review_close migrate review_view save review_next review_previous"
        " review_revert review_edit review_copy review_write review_revert_case palette"
        " review_summary toggle_ids"
    }
    AUTO_FOCUS = "ReviewList"
    CSS = """
    ReviewScreen {
        #review-panes { layout: horizontal; height: 1fr; }
        #review-list { width: 24%; min-width: 34; }
        #review-sides { width: 1fr; }
        .pane.-current { border-title-style: bold reverse; }
        #review-sides Bar { background: $background; }

        #verdict { height: auto; padding: 0 1; }
        #verdict Paragraphs { height: auto; max-height: 30vh; }
        #verdict Bar { height: auto; background: $background; }

        &.-narrow #review-panes { layout: vertical; }
        &.-narrow #review-list { width: 1fr; height: 25%; min-height: 5; }
        &.-narrow #review-sides { height: 1fr; }
    }
    """

    def __init__(self, session: Session, review: ReviewState) -> None:
        super().__init__(session.app.keymap, session.app.jobs)
        self.session = session
        self.review = review
        self._header = Bar()
        self._titles = Bar()
        self._findings = Paragraphs()
        self._buttons = Bar()
        self._verdict = Container(self._findings, self._buttons, id="verdict")
        self._shown_verdict: object = None
        self._items = ReviewList(review, self.redraw)
        self.versions = Versions(self._clicked, self._redraw_frame)
        self._list = Container(self._items, id="review-list", classes="pane")
        self._sides = Container(self._titles, self.versions, id="review-sides", classes="pane")
        self._shown_page: Page | None = None
        self._shown_place: object = None  # the item and the view that the page is of
        self._reloaded: object = None  # the file as it was last reloaded while this screen was open

    def compose(self) -> ComposeResult:
        yield self._header
        yield self._verdict
        yield Container(self._list, self._sides, id="review-panes")
        yield self.notice
        yield self.footer

    def on_mount(self) -> None:
        text, style = self.review.message
        self.review.message = ("", "plain")
        if text:
            self.notice.show(text, style)
        self.redraw()

    def on_screen_resume(self) -> None:
        if any(reviewed.is_stale for reviewed in self.review.sets):
            self.review.refresh()  # one of the editor's dialogs changed the set
            self.redraw()

    def follow_reload(self, message: str) -> None:
        async def work() -> None:
            self.review.refresh()  # in case the baseline cannot be read again
            await self.compare_with(self.review.baseline.kind)
            self.session.say(message, "good")

        self._reloaded = self.session.document.on_disk
        self.attempt(work)

    def on_resize(self) -> None:
        self.set_class(self.app.size.width < _NARROW_WIDTH, "-narrow")

    def on_descendant_focus(self) -> None:
        self._list.set_class(self._items.has_focus, "-current")
        self._sides.set_class(self.versions.has_focus, "-current")

    def redraw(self) -> None:
        review = self.review
        if self._shown_page is not review.page:
            place = (review.item.identity, review.view.as_json)
            self.versions.show(review.page.pairs, keep_place=self._shown_place == place)
            self._shown_page = review.page
            self._shown_place = place
        # Selecting the same rows again would scroll back to them, after the user scrolled away.
        rows = review.stop.pairs if review.stop else range(0)
        if rows != self.versions.selected:
            self.versions.select(rows)
        self._items.follow()
        self._redraw_verdict()
        self._redraw_frame()

    def _redraw_verdict(self) -> None:
        def run(action_id: str) -> None:
            self.perform(self.keymap.action(action_id, frozenset({self.scope})))

        review = self.review
        self._verdict.display = bool(review.verdict)
        self._buttons.display = review.baseline.kind == "conversion"
        if self._shown_verdict is not review.verdict:
            self._shown_verdict = review.verdict
            self._findings.show([bars.finding_paragraph(finding) for finding in review.verdict])
            self._buttons.show(bars.buttons(review, self.keymap, run))

    def _redraw_frame(self) -> None:
        review = self.review
        document = self.session.document

        def compare_with(kind: BaselineKind) -> None:
            self.attempt(partial(self.compare_with, kind))

        other = other_format(document.format)
        width = self.app.size.width
        header = bars.header(review, self.keymap, document.dirty, other, width, compare_with)
        self._header.show(header)
        other_view = "Transcripts" if review.view.as_json else "JSON"
        verb = bars.VERBS[review.baseline.target].plain
        self.draw_footer((("review_view", other_view), ("migrate", verb)))

        self._titles.show(bars.side_titles(review, self.versions.side_width))
        self._list.border_title = Content(bars.list_title(review))
        hint = f"{self.keymap.key('review_hide')} shows all"
        self._list.border_subtitle = Content(hint if review.hides_identical else "")
        self._sides.border_title = Content(one_line(shorten(bars.page_title(review), 200)))
        self._sides.border_subtitle = Content(shorten(bars.position(review), 200))

    def _clicked(self, row: int, twice: bool) -> None:
        for number, stop in enumerate(self.review.page.stops):
            if row in stop.pairs:
                self.review.stop_number = number
                self.redraw()
                if twice:
                    self.attempt(self.edit)

    def toggle_identical(self) -> None:
        self.review.hides_identical = not self.review.hides_identical
        self.review.relist()

    def revert(self, *, whole: bool) -> None:
        session = self.session
        reviewed = self.review.item.reviewed
        session.document.require_writable()
        self.review.require_revertible(session, whole=whole)
        if reviewed and reviewed.document is not session.document:
            self.close("revert case" if whole else "revert")
        else:
            session.say(self.review.revert(session, whole=whole), "good")

    async def undo_or_redo(self, verb: str) -> None:
        document = self.session.document
        review = self.review
        if verb == "undo":
            step, past_tense = document.undo(), "Undid"
        else:
            step, past_tense = document.redo(), "Redid"
        if step is None:
            raise EvalSetError(f"There is nothing to {verb}.")
        self.session.refresh()
        if review.baseline.kind == "conversion":
            await review.load(self.session, review.baseline, review.folder)
        review.refresh()
        place = f" in {document.path.name}" if review.folder and document.path else ""
        self.session.say(f"{past_tense}{place}: {step.title}")

    def edit(self) -> None:
        reviewed, case = self.review.item
        if reviewed is None:
            return
        if reviewed.document is None:
            raise EvalSetError(
                "This file cannot be opened: it is missing, or is not a readable set."
            )
        if case and case.after is None:
            key = self.keymap.key("review_revert")
            raise EvalSetError(f"This case was removed. {key} brings it back.")
        self.close("edit")

    async def save(self) -> None:
        """Save the open set, and compare again."""
        session = self.session
        review = self.review
        baseline = review.baseline
        file_before = session.document.on_disk
        if baseline.kind == "conversion":
            await save_as(session)
        else:
            await save(session)
        session.refresh()
        # `on_disk` changes on a save, but also on a reload, which does not count here.
        is_saved = session.document.on_disk not in (file_before, self._reloaded)
        if not is_saved or session.document.path is None:
            return
        if baseline.kind == "conversion" and review.folder is None:
            baseline = baseline._replace(kind="saved")
        try:
            await review.load(session, baseline, review.folder)
        except EvalSetError:  # for example, git does not know a new copy
            await review.load(session, baseline._replace(kind="saved"), folder=None)
        report_saved(session)

    async def compare_with(self, kind: BaselineKind) -> None:
        baseline = self.review.baseline
        if baseline.kind != "conversion":  # a conversion keeps its target, whichever set is open
            baseline = baseline._replace(target=other_format(self.session.document.format))
        await self.review.load(self.session, baseline._replace(kind=kind), self.review.folder)

    async def migrate(self) -> None:
        """Show the conversion or, if it is shown already, write it.

        After writing, the result is compared with git. If git lacks the sets, the review closes.
        """
        session = self.session
        review = self.review
        if review.baseline.kind != "conversion":
            await migration.preview(session, review, "v1", review.folder)
            return
        message = await migration.migrate(session, review, self.redraw)
        if not message:
            return
        # The verdict says that nothing is written yet, and comparing can take long.
        review.verdict = []
        self.redraw()
        try:
            await review.load(session, review.baseline._replace(kind="git"), review.folder)
            message += f" This is the result, compared with {review.baseline} in git."
        except EvalSetError:
            self.close("close")
        session.say(message, "good")

    async def preview_project(self) -> None:
        baseline = self.review.baseline
        target = baseline.target if baseline.kind == "conversion" else "v1"
        folder = migration.project_folder(self.session)
        await migration.preview(self.session, self.review, target, folder)

    async def ask_revision(self) -> None:
        question = Ask("Compare with git", "Revision", self.review.baseline.revision)
        if revision := await self.session.ask(question):
            await self.review.load(self.session, Baseline("git", revision), self.review.folder)

    async def ask_folder(self) -> None:
        def check(answer: str) -> str | None:
            return None if os.path.isdir(parse_path(answer)) else "There is no such folder."

        start = str(self.review.folder or self.session.app.folder or ".")
        question = Ask("Review a folder", "Path", start, check=check, suggester=PathSuggester())
        if answer := await self.session.ask(question):
            await self.review.load(self.session, self.review.baseline, parse_path(answer))
