"""Asks what to generate, and how many cases. The plan is shown as it changes."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.errors import EvalSetError
from evalset._base.text import capitalize_first
from evalset._features.generate.batch import GenerationBatch
from evalset._features.generate.plan import parse_count
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.line_input import LineInput
from evalset_tui.ui.prose import ErrorText, Prose


class AskPlan(Dialog[bool]):
    """Answers with True once the batch has its plan."""

    DEFAULT_CSS = """
    AskPlan .spaced { margin-top: 1; }
    AskPlan .plan { max-height: 6; color: $text-muted; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "app.focus_previous", show=False),
        Binding("down", "app.focus_next", show=False),
    ]

    def __init__(self, title: str, batch: GenerationBatch) -> None:
        super().__init__(title, "enter continue · tab next field · esc cancel", wide=True)
        self._batch = batch
        self._about = LineInput(placeholder="such as: late deliveries, in German")
        self._count = LineInput(str(batch.usual_count))
        self._plan = Prose(classes="plan spaced")
        self._problem = ErrorText()

    def contents(self) -> ComposeResult:
        yield from (Prose("What should they be about? (optional)"), self._about)
        yield from (Prose("How many?", classes="spaced"), self._count, self._plan, self._problem)

    def on_input_changed(self) -> None:
        self._replan()

    def on_input_submitted(self) -> None:
        if problem := self._replan():
            self._problem.show(problem)
        else:
            self.answer(True)

    def _replan(self) -> str | None:
        """Plan the batch from the answers. Return what is wrong with them, if anything is."""
        self._problem.display = False
        try:
            self._batch.plan(parse_count(self._count.value), self._about.value.strip())
        except EvalSetError as error:
            self._plan.update("")
            return f"{capitalize_first(error.message)}."
        self._plan.update(self._batch.describe_plan(), "Plan: ")
        return None
