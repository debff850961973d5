"""The review screen. It lies over the editor, and changes only the set that is open there."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.screen import Screen

from evalset._base.errors import EvalSetError
from evalset._base.text import one_line, shorten
from evalset._features.diff.review import Baseline
from evalset._model.messages import other_format
from evalset_tui.actions import BY_ID
from evalset_tui.features.review import bars
from evalset_tui.features.review.keys import KEYS
from evalset_tui.features.review.pages import Page
from evalset_tui.features.review.state import ReviewState
from evalset_tui.features.review.summary_export import copy_summary, write_summary
from evalset_tui.features.review.widgets import Items, Versions
from evalset_tui.shell.actions import pressed
from evalset_tui.ui.bar import Bar
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.paragraphs import Paragraph, Read, key_list
from evalset_tui.ui.dialogs.paths import PathSuggester, parse_path
from evalset_tui.ui.prose import Notice

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen

# Why it closed. A revert comes here only if its set must be opened first.
Request: TypeAlias = Literal["close", "edit", "revert", "revert case"]
_NARROW = 120


class ReviewScreen(Screen[Request | None]):
    AUTO_FOCUS = "Items"
    DEFAULT_CSS = """
    ReviewScreen {
        layers: base notice;
        background: $background;

        #review-panes { layout: horizontal; height: 1fr; }
        #review-list { width: 24%; min-width: 32; }
        #review-sides { width: 1fr; }
        .pane.-current { border-title-style: bold reverse; }
        #review-sides Bar { background: $background; }

        &.-narrow #review-panes { layout: vertical; }
        &.-narrow #review-list { width: 1fr; height: 25%; min-height: 5; }
        &.-narrow #review-sides { height: 1fr; }
    }
    """

    def __init__(self, ui: EditorScreen, review: ReviewState) -> None:
        super().__init__()
        self._ui, self.review, self._keymap = ui, review, ui.host.keymap
        self._bound = {key: each.action for each in KEYS for key in self._keymap.keys(each.id)}
        self._header, self._titles, self._footer, self._notice = Bar(), Bar(), Bar(), Notice()
        self._items = Items(review, self._redraw)
        self.versions = Versions(self._clicked)
        self._list = Container(self._items, id="review-list", classes="pane")
        self._sides = Container(self._titles, self.versions, id="review-sides", classes="pane")
        self._shown: tuple[Page | None, object] = (None, None)
        self._reloaded: object = None  # the file as it was last read from under this screen

    def compose(self) -> ComposeResult:
        yield self._header
        yield Container(self._list, self._sides, id="review-panes")
        yield from (self._notice, self._footer)

    def on_mount(self) -> None:
        message, self.review.message = self.review.message, ("", "plain")
        self._say(*message)
        self._redraw()
        self.call_after_refresh(self._ui.redraw)  # a set that was opened for a revert notes it

    def on_screen_resume(self) -> None:
        if any(
            s.diff and s.document and s.diff.after is not s.document.state
            for s in self.review.subjects
        ):
            self.review.refresh()  # a dialog of the editor's changed the set
            self._redraw()

    def follow_reload(self, message: str) -> None:
        async def work() -> str:
            self.review.refresh()  # in case the baseline cannot be read again
            await self._load(self.review.baseline, self.review.folder)
            return message

        self._reloaded = self._ui.document.on_disk
        self._attempt(work)

    def on_resize(self) -> None:
        self.set_class(self.app.size.width < _NARROW, "-narrow")
        self.call_after_refresh(self._redraw_frame)

    def on_descendant_focus(self) -> None:
        self._list.set_class(self._items.has_focus, "-current")
        self._sides.set_class(self.versions.has_focus, "-current")

    async def on_key(self, event: events.Key) -> None:
        self._notice.clear()
        if action := self._bound.get(pressed(event)):
            event.stop()
            await self.run_action(action)

    def _say(self, message: str, style: str = "good") -> None:
        if message:
            self._notice.show(message, style)
        else:
            self._notice.clear()

    def _redraw(self) -> None:
        review = self.review
        if self._shown[0] is not review.page:
            self.versions.show(review.page.pairs, keep_place=self._shown[1] == review.item.identity)
            self._shown = (review.page, review.item.identity)
        self.versions.select(review.stop.pairs if review.stop else range(0))
        self._items.follow()
        self._redraw_frame()

    def _redraw_frame(self) -> None:
        review, document, keymap = self.review, self._ui.document, self._keymap
        subject, case = review.item

        def run(action: str) -> None:
            self._notice.clear()
            self.call_later(self.run_action, action)

        other = other_format(document.format)
        self._header.show(bars.header(review, keymap, document.dirty, other, run))
        self._footer.show(bars.footer(review, keymap, self.app.size.width, run))
        self._titles.show(bars.side_titles(review, self.versions.side_width))
        self._list.border_title = Content(bars.list_title(review))
        way_back = f"{keymap.first('review_hide')} shows all"
        self._list.border_subtitle = Content(way_back if review.hides_identical else "")
        title = case.case.label if case else subject.name if subject else "Summary"
        self._sides.border_title = Content(one_line(shorten(title, 200)))
        self._sides.border_subtitle = Content(shorten(bars.position(review, keymap), 200))

    def _attempt(self, work: Callable[[], Awaitable[str | None]]) -> None:
        """Run something that may ask questions or fail, and say how it went."""

        async def run() -> None:
            try:
                self._say(await work() or "")
            except EvalSetError as error:
                self._say(str(error), "error")
            if self.is_attached:
                self._redraw()

        self.app.run_worker(run())

    def _clicked(self, row: int, twice: bool) -> None:
        for number, stop in enumerate(self.review.page.stops):
            if row in stop.pairs:
                self.review.stop_number = number
                self._redraw()
                if twice:
                    self.action_edit()

    def action_step(self, direction: int) -> None:
        self.review.step(direction)
        self._redraw()

    def action_item(self, step: int) -> None:
        self._items.action_step(step)

    def action_summary(self) -> None:
        self._items.action_step(len(self.review.items))

    def action_scroll(self, direction: int) -> None:
        self.versions.jump(self.versions.top + direction * max(self.versions.height - 2, 1))

    def action_hide(self) -> None:
        self.review.hides_identical = not self.review.hides_identical
        self.review.relist()
        self._redraw()

    def action_revert(self, whole: bool) -> None:
        review = self.review
        try:
            self._ui.require_writable()
            review.require_revertible(whole=whole)
            if review.item.subject and review.item.subject.document is not self._ui.document:
                self._leave("revert case" if whole else "revert")
                return
            self._say(review.revert(self._ui, whole=whole))
        except EvalSetError as error:
            self._say(str(error), "error")
        self._redraw()

    def action_history(self, verb: str) -> None:
        async def work() -> str:
            self._ui.require_writable()
            document, review = self._ui.document, self.review
            if (step := document.undo() if verb == "undo" else document.redo()) is None:
                raise EvalSetError(f"There is nothing to {verb}.")
            self._ui.redraw()
            if review.baseline.kind == "conversion":
                await review.load(self._ui, review.baseline, review.folder)
            review.refresh()
            place = f" in {document.path.name}" if review.folder and document.path else ""
            return f"{verb.capitalize()}ne{place}: {step.title}."

        self._attempt(work)

    def action_edit(self) -> None:
        subject, case = self.review.item
        if subject is None:
            return
        if subject.document is None:
            self._say("This file cannot be opened: it is gone, or is no readable set.", "error")
        elif case and case.after is None:
            key = self._keymap.first("review_revert")
            self._say(f"This case was removed. {key} brings it back.", "error")
        else:
            self._leave("edit")

    def action_save(self) -> None:
        async def work() -> str | None:
            ui, review = self._ui, self.review
            written, baseline = ui.document.on_disk, review.baseline
            command = BY_ID["save_as" if baseline.kind == "conversion" else "save"]
            if (rest := command.run(ui)) is not None:
                await rest
            ui.redraw()
            if ui.document.on_disk in (written, self._reloaded) or ui.document.path is None:
                return None
            if baseline.kind == "conversion" and review.folder is None:
                baseline = baseline._replace(kind="saved")
            try:
                await review.load(ui, baseline, review.folder)
            except EvalSetError:  # such as a copy that git does not know
                await review.load(ui, baseline._replace(kind="saved"), None)
            drafts = ", without the JSON that is not valid yet" if ui.document.state.drafts else ""
            return f"Saved {ui.document.path.name} as {ui.document.format}{drafts}."

        self._attempt(work)

    async def _load(self, baseline: Baseline, folder: Path | None) -> None:
        say = partial(self._say, style="plain")
        say("Comparing…")
        await self.review.load(self._ui, baseline, folder)

    def action_against(self, kind: Literal["git", "saved", "conversion"]) -> None:
        review = self.review
        self._attempt(lambda: self._load(review.baseline._replace(kind=kind), review.folder))

    def action_revision(self) -> None:
        async def work() -> None:
            question = Ask("Compare with git", "Revision", self.review.baseline.revision)
            if revision := await self._ui.host.ask(question):
                await self._load(Baseline("git", revision), self.review.folder)

        self._attempt(work)

    def action_folder(self) -> None:
        def check(answer: str) -> str | None:
            return None if os.path.isdir(parse_path(answer)) else "There is no such folder."

        async def work() -> None:
            start = str(self.review.folder or self._ui.host.folder or ".")
            question = Ask("Review a folder", "Path", start, check=check, suggester=PathSuggester())
            if answer := await self._ui.host.ask(question):
                await self._load(self.review.baseline, parse_path(answer))

        self._attempt(work)

    def action_copy(self) -> None:
        self._say(copy_summary(self._ui.host, self.review))

    def action_write(self) -> None:
        self._attempt(lambda: write_summary(self._ui.host, self.review))

    def action_help(self) -> None:
        text = [Paragraph("Arrows move in the list; after tab they scroll both sides.", "muted")]
        text += [Paragraph(), *key_list([(self._keymap.keys(key.id), key.title) for key in KEYS])]
        self.app.push_screen(Read("Keys of the review", text))

    def action_close(self) -> None:
        self._leave("close")

    def _leave(self, request: Request) -> None:
        if self.is_active:
            self.dismiss(request)
