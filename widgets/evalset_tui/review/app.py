"""The application as `evalset review` starts it."""

from __future__ import annotations

from pathlib import Path

from evalset._document.document import Document
from evalset._features.review.subjects import Baseline, Subject
from evalset_tui.app import EvalsetApp
from evalset_tui.editor import Editor
from evalset_tui.review import flow
from evalset_tui.review.session import Session


class ReviewApp(EvalsetApp):
    CSS_PATH = "../evalset.tcss"

    def __init__(self, subjects: list[Subject], baseline: Baseline, folder: Path | None) -> None:
        readable = [subject for subject in subjects if subject.document]
        super().__init__(min(readable, key=lambda each: each.is_same).document, folder=folder)
        self._review = flow.SESSIONS[self] = Session(quits=True)
        self._review.show(subjects, baseline, folder)

    def show(self, document: Document, *, start_in_case: bool = False) -> Editor:
        is_first = self.editor is None
        editor = super().show(document, start_in_case=start_in_case)
        if is_first:
            self.run_worker(flow.run(self, self._review))
        return editor
