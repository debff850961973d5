"""The expected response beside the one that the agent gave."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.text import shorten
from evalset._document.value_edits import side_value
from evalset._features.runs.answer import Answer, pair_calls, pair_messages, read_answer
from evalset._features.runs.results import CaseResult
from evalset._json.style import INLINE
from evalset._json.values import Json, is_blank
from evalset._json.write import write
from evalset._model.case_view import CaseView, Turn
from evalset._model.equivalence import equal
from evalset._model.expectations import owners_text
from evalset._model.messages import AGENT, Call, Message
from evalset._model.stamps import fresh_stamps
from evalset._model.v1_messages import V1_MESSAGES
from evalset_tui.features.runs.page import RunPage
from evalset_tui.features.runs.scores_page import reasons
from evalset_tui.shell.session import Session
from evalset_tui.ui.side_by_side import Cell, Pair, SideBySide, heading

Item = TypeVar("Item")

_GAP = heading("")
_LONGEST_PROMPT = 400
_INDENT = " " * 7


class ComparePage(RunPage):
    FOOTER: ClassVar[Mapping[str, str]] = {
        "compare": "close_page help adopt continue_case run_cases scores palette"
    }
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll(1)", show=False),
        Binding("k", "scroll(-1)", show=False),
    ]

    def __init__(self, session: Session, view: CaseView, result: CaseResult) -> None:
        assert session.case is not None
        title = f"{shorten(session.case.label, 50)}: {result.outcome.verdict}"
        super().__init__(session, title)
        self._pairs = list(_rows(view, result, self.runs.is_stale(session.case)))
        self._sides = SideBySide()
        self._sides.can_focus = True

    def contents(self) -> ComposeResult:
        yield self._sides

    def on_mount(self) -> None:
        self._sides.show(self._pairs)

    def action_scroll(self, step: int) -> None:
        self._sides.jump(self._sides.top + step)


def _rows(view: CaseView, result: CaseResult, is_stale: bool) -> Iterator[Pair]:
    outcome = result.outcome
    if is_stale:
        yield heading("! Stale: the case was edited after this run.", "warning")
    if view.prompt:
        prompt = shorten(view.prompt.message.text, _LONGEST_PROMPT)
        yield from (Pair(Cell(prompt, "User   ", label_style="user"), across=True), _GAP)
    elif view.inputs:
        inputs = shorten(write(view.inputs, INLINE), _LONGEST_PROMPT)
        yield from (Pair(Cell(inputs, "Inputs ", label_style="key"), across=True), _GAP)
    if outcome.output is not None:
        answer = read_answer(outcome.output)
        copies = view.response if view.response.differ else view.output
        whose = f" by {owners_text(copies.shown)}" if copies.differ else ""
        yield Pair(Cell(f"EXPECTED{whose}", style="heading"), Cell("ACTUAL", style="heading"))
        yield from _message_rows(view, answer)
        yield from _output_rows(side_value(view, "output"), answer.rest)
        yield _GAP
    elif not outcome.failed:
        missing = "These results have no answer: uipath eval records it only with --verbose."
        yield from (heading(missing, "warning"), _GAP)
    yield heading("SCORES")
    for text, style, label, label_style in reasons(result):
        yield Pair(Cell(text, label, style, label_style), across=True)


def _at(items: Sequence[Item], position: int | None) -> Item | None:
    return None if position is None else items[position]


def _message_rows(view: CaseView, answer: Answer) -> Iterator[Pair]:
    expected = [turn.message for turn in view.expected]
    for left, right in pair_messages(expected, answer.messages):
        old, new = _at(expected, left), _at(answer.messages, right)
        differs = not (old and new and (old.role, old.text) == (new.role, new.text))
        rows = [Pair(old and _text(old), new and _text(new), differs)]
        old_calls, new_calls = old.calls if old else (), new.calls if new else ()
        for first, second in pair_calls(old_calls, new_calls):
            wanted, made = _at(old_calls, first), _at(new_calls, second)
            same = wanted and made and equal(list(wanted[:2]), list(made[:2]))
            rows.append(Pair(wanted and _call(wanted), made and _call(made), not same))
        yield from rows
        if left is not None and right is not None and not any(row.differs for row in rows):
            assert answer.raws is not None
            yield from _json_difference(view.expected[left], answer.raws[right])


def _text(message: Message) -> Cell:
    role = "Agent" if message.role == AGENT else message.role.capitalize()
    style = "plain" if message.text else "muted"
    return Cell(message.text or "(no text)", f"{role:<6} ", style, "agent")


def _call(call: Call) -> Cell:
    return Cell(f"{call.name}  {write(call.arguments, INLINE)}", f"{_INDENT}⚙ ", "plain", "tool")


def _json_difference(turn: Turn, raw: Json) -> Iterator[Pair]:
    """Show differences outside the text, such as citations, since they fail an exact match."""
    is_v1 = turn.dialect is V1_MESSAGES
    scored = turn.raw if is_v1 else V1_MESSAGES.build(turn.message, "expected", fresh_stamps())
    if not equal(scored, raw):
        old, new = (Cell(write(each, INLINE), "JSON   ", "muted") for each in (scored, raw))
        yield Pair(old, new, differs=True)


def _output_rows(expected: Json, actual: Json) -> Iterator[Pair]:
    if is_blank(expected) and is_blank(actual):
        return
    if not (isinstance(expected, dict) and isinstance(actual, dict)):
        expected, actual = {"output": expected}, {"output": actual}
    for key in {**expected, **actual}:
        values = [side[key] for side in (expected, actual) if key in side]
        as_text = all(isinstance(value, str) for value in values)  # else "1" would look like 1
        old, new = (
            Cell(side[key] if as_text else write(side[key]), f"{key}  ", label_style="key")
            if key in side
            else None
            for side in (expected, actual)
        )
        yield Pair(old, new, differs=len(values) < 2 or not equal(*values))
