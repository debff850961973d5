"""Asking what to find, and what to put in its place."""

from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from evalset._features.bulk.replace import Query
from evalset_tui.ui.controls import Checkbox
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.line_input import LineInput
from evalset_tui.ui.prose import ErrorText


class ReplaceRequest(NamedTuple):
    query: Query
    in_project: bool = False  # also in the project's other sets


class AskReplace(Dialog[ReplaceRequest]):
    DEFAULT_CSS = """
    AskReplace .spaced { margin-top: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", show=False, priority=True),
        Binding("down", "app.focus_next", show=False),
        Binding("up", "app.focus_previous", show=False),
    ]

    def __init__(self, request: ReplaceRequest, problem: str = "") -> None:
        super().__init__(
            "Replace in all cases", "enter continue · tab next · space toggle · esc cancel"
        )
        query = request.query
        self._find = LineInput(query.find)
        self._replacement = LineInput(query.replacement, placeholder="nothing")
        self._match_case = Checkbox("Match case", query.match_case)
        self._whole_words = Checkbox("Whole words only", query.whole_words)
        self._in_project = Checkbox("In every set of the project", request.in_project)
        self._match_case.add_class("spaced")
        self._problem = ErrorText(problem)

    def contents(self) -> ComposeResult:
        yield from (Static("Find"), self._find)
        yield from (Static("Replace with", classes="spaced"), self._replacement)
        yield from (self._match_case, self._whole_words, self._in_project, self._problem)

    def action_accept(self) -> None:
        if not self._find.value:
            self._problem.show("Type the text to find.")
            self.set_focus(self._find)
        elif self.focused is self._find:
            self.set_focus(self._replacement)
        else:
            texts = self._find.value, self._replacement.value
            query = Query(*texts, self._match_case.value, self._whole_words.value)
            self.answer(ReplaceRequest(query, self._in_project.value))
