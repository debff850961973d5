"""One case's result in full: its input, its differences and its scores."""

from collections.abc import Iterable, Iterator

from evalset._base.styled import Paragraph
from evalset._base.text import shorten
from evalset._features.runs.explanation import MarkedText, PartKind, PartPair, compare_answer
from evalset._features.runs.results import CaseResult, Grade, Status, score_text
from evalset._json.style import INLINE
from evalset._json.write import write
from evalset._model.call_text import CALL_SIGN
from evalset._model.case_view import CaseView
from evalset._model.expectations import owners_text
from evalset_tui.features.runs.status import ResultStatus
from evalset_tui.shell.rows import TEXT_INDENT
from evalset_tui.ui.side_by_side import Pair, heading

GAP = heading("")
NO_ANSWER = "These results have no answer: uipath eval records it only with --verbose."
_LONGEST_PROMPT = 400
_LONGEST_REASON = 20_000


def result_details(
    view: CaseView | None, result: CaseResult, status: ResultStatus
) -> Iterator[Pair]:
    outcome = result.outcome
    if status.stale_reason:
        yield heading(f"! Stale, since {status.stale_reason}.", "warning")
    if view:
        yield from _input_rows(view)
    if view and outcome.output is not None:
        copies = view.response if view.response.differ else view.output
        owners = f" by {owners_text(copies.shown)}" if copies.differ else ""
        yield column_titles(f"EXPECTED{owners}", "ACTUAL")
        yield from as_pairs(compare_answer(view, outcome))
        yield GAP
    elif outcome.output is None and not outcome.failed:
        yield heading(NO_ANSWER, "warning")
        yield GAP
    yield heading("SCORES")
    yield from score_rows(result)


def as_pairs(parts: Iterable[PartPair]) -> Iterator[Pair]:
    for part in parts:
        yield Pair(as_cell(part, part.expected), as_cell(part, part.actual), part.differs)


def as_cell(part: PartPair, spans: MarkedText | None) -> Paragraph | None:
    if spans is None:
        return None
    labels = {
        PartKind.TEXT: (f"{part.label} ".ljust(TEXT_INDENT), "agent"),
        PartKind.CALL: (" " * TEXT_INDENT + CALL_SIGN, "tool"),
        PartKind.JSON: ("JSON".ljust(TEXT_INDENT), "muted"),
        PartKind.OUTPUT: (f"{part.label}  ", "key"),
    }
    label, label_style = labels[part.kind]
    text = "".join(span.text for span in spans)
    style = "muted" if part.kind is PartKind.JSON else "plain"
    return Paragraph(text, style, label=label, label_style=label_style)


def flaky_text(result: CaseResult) -> str:
    scores = ", ".join(run.verdict for run in result.runs)
    return f"Passed {result.passes} of {len(result.runs)} runs ({scores}). This is the worst one."


def column_titles(left: str, right: str) -> Pair:
    return Pair(Paragraph(left, style="heading"), Paragraph(right, style="heading"))


def _input_rows(view: CaseView) -> Iterator[Pair]:
    if view.prompt:
        prompt = shorten(view.prompt.message.text, _LONGEST_PROMPT)
        yield _across(prompt, "User   ", label_style="user")
    elif view.inputs:
        inputs = shorten(write(view.inputs, INLINE), _LONGEST_PROMPT)
        yield _across(inputs, "Inputs ", label_style="key")


def score_rows(result: CaseResult) -> Iterator[Pair]:
    """Yield the result's error, then each evaluator's score and reason, worst first."""
    outcome = result.outcome
    if result.grade is Grade.FLAKY:
        yield _across(flaky_text(result), "flaky: ", label_style="error")
    if outcome.error:
        style = "error" if outcome.failed else "warning"
        yield _across(outcome.cause, f"{outcome.verdict}: ", label_style=style)
        if "\n" in outcome.error.strip():
            yield _across(outcome.error.strip()[-_LONGEST_REASON:], "  ", "muted")
    if outcome.status is Status.CRASHED:
        return
    for score in sorted(outcome.scores, key=lambda score: (score.value or 0, score.name)):
        name = score.name
        if score.guessed_maximum:
            name += f" (scale guessed: 0 to {score.guessed_maximum:g})"
        if score.judge_model:
            name += f" (judged by {score.judge_model})"
        if score.value is None or score.value < result.pass_score:
            sign, style = "✗", "error"
        else:
            sign, style = " ", "good"
        yield _across(name, f"{sign}{score_text(score.value):>5}  ", label_style=style)
        if reason := shorten(score.reason, _LONGEST_REASON):
            yield _across(reason, " " * 8, "muted")


def _across(text: str, label: str, style: str = "plain", label_style: str = "muted") -> Pair:
    """Return a row that spans both columns."""
    return Pair(Paragraph(text, style, label=label, label_style=label_style), across=True)
