"""The application as `evalset review` starts it."""

from __future__ import annotations

from pathlib import Path

from evalset._document.document import Document
from evalset._features.diff.review import Baseline, ReviewedSet
from evalset_tui.app import EvalsetApp
from evalset_tui.features.review import flow
from evalset_tui.features.review.state import ReviewState
from evalset_tui.screen import EditorScreen


class ReviewApp(EvalsetApp):
    CSS_PATH = "../../evalset.tcss"

    def __init__(
        self, subjects: list[ReviewedSet], baseline: Baseline, folder: Path | None
    ) -> None:
        readable = [subject for subject in subjects if subject.document]
        super().__init__(min(readable, key=lambda each: each.is_same).document, folder=folder)
        self._review = flow.REVIEWS[self] = ReviewState(quits=True)
        self._review.show(subjects, baseline, folder)

    def show(self, document: Document, *, start_in_case: bool = False) -> EditorScreen:
        is_first = self.editor is None
        editor = super().show(document, start_in_case=start_in_case)
        if is_first:
            self.run_worker(flow.run(self, self._review))
        return editor
