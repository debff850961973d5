"""The agent's last answer, as rows under the expected one."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from evalset._base.diff import word_diff
from evalset._features.runs.explanation import (
    PartPair,
    compare_answer,
    difference_lines,
    low_scores,
)
from evalset._features.runs.results import CaseResult, Grade, score_text
from evalset._model.case_view import CaseView
from evalset._model.criteria import CaseCriteria
from evalset._model.evaluators import Evaluator
from evalset_tui.features.runs.details import NO_ANSWER, as_cell, flaky_text
from evalset_tui.features.runs.latest import LatestResult
from evalset_tui.features.runs.status import ACTUAL, ResultStatus, time_text
from evalset_tui.shell.rows import Row, message_row
from evalset_tui.shell.session import Session

# The parts of a text that are highlighted, each with its style.
Marks = tuple[tuple[range, str], ...]


def actual_rows(
    view: CaseView,
    entry: LatestResult,
    status: ResultStatus,
    trend: str,
    evaluators: Mapping[str, Evaluator],
) -> list[Row]:
    verdict, style = status.badge
    heading = Row(ACTUAL, f"ACTUAL  {verdict}", label_style=style, rule=True, gap=True)
    source = time_text(entry.time) if entry.time else "From a results file"
    if entry.result.is_rescored:
        source += " · an earlier answer, scored again"
    if trend:
        source += f" · trend {trend}"
    ignores_wording = _is_scored_by_facts(entry.result, evaluators)
    body = [
        *_answer_rows(view, entry.result, ignores_wording),
        *_score_rows(entry.result, status, evaluators),
        message_row(source),
    ]
    rows = [heading]
    for index, row in enumerate(body):
        rows.append(row._replace(path=(*ACTUAL, index)))
    return [row._replace(activate=_compare, hints=(("edit", "Compare"),)) for row in rows]


def _compare(session: Session) -> None:
    session.run_action("compare")


def _is_scored_by_facts(result: CaseResult, evaluators: Mapping[str, Evaluator]) -> bool:
    """Tell whether only key facts score the case. Other wording is then not a difference."""
    used = [evaluators.get(score.evaluator) for score in result.outcome.scores]
    return bool(used) and all(evaluator and evaluator.reads_facts for evaluator in used)


def _answer_rows(view: CaseView, result: CaseResult, ignores_wording: bool) -> Iterator[Row]:
    outcome = result.outcome
    if outcome.output is None:
        if not outcome.failed:
            yield message_row(NO_ANSWER)
        return
    parts = compare_answer(view, outcome)
    if ignores_wording:
        parts = [part for part in parts if part.actual is not None]
    if all(part.actual is None for part in parts):
        yield message_row("(the answer is empty)")
    for part in parts:
        if ignores_wording or outcome.expects_nothing:
            part = part._replace(differs=False)
        yield _part_row(part)


def _part_row(part: PartPair) -> Row:
    expected = as_cell(part, part.expected)
    actual = as_cell(part, part.actual)
    cell = actual or expected
    assert cell is not None
    text: str = cell.text
    marks: Marks = ()
    if part.differs or actual is None:
        expected_text = expected.text if expected else ""
        actual_text = actual.text if actual else ""
        text, marks = _marked(expected_text, actual_text)
    label = cell.label.lstrip()
    indent = len(cell.label) - len(label)
    return Row(
        None,
        label=label,
        text=text,
        label_style=cell.label_style,
        style=cell.style,
        indent=indent,
        marks=marks,
        is_actual=True,
    )


@lru_cache(maxsize=64)  # typing elsewhere in the case must not compare long texts again
def _marked(expected: str, actual: str) -> tuple[str, Marks]:
    """Return the actual text with its new words marked, and missing words put in as [-...-]."""
    text = ""
    marks = []
    copied = 0  # how much of `actual` is in `text`
    for expected_range, actual_range in word_diff(expected, actual):
        text += actual[copied : actual_range.start]
        if len(actual_range) > 0:
            words = actual[actual_range.start : actual_range.stop]
            style = "added"
        else:
            words = f"[-{expected[expected_range.start : expected_range.stop]}-]"
            style = "removed"
        words = words.replace("\n", "↵\n").replace("\t", "→")
        marks.append((range(len(text), len(text) + len(words)), style))
        text += words
        copied = actual_range.stop
    return text + actual[copied:], tuple(marks)


def _score_rows(
    result: CaseResult, status: ResultStatus, evaluators: Mapping[str, Evaluator]
) -> Iterator[Row]:
    outcome = result.outcome
    if status.stale_reason:
        text = f"Last run: {status.verdict}, stale since {status.stale_reason}"
        yield Row(None, label="! ", text=text, label_style="warning", style="muted")
        return
    if result.grade is Grade.FLAKY:
        yield message_row(flaky_text(result), "error")
    if outcome.expects_nothing:
        has_facts = CaseCriteria(result.case.node.peek(), result.format).fact_ids()
        advice = "Add a key fact." if has_facts else "Adopt the answer if it is right."
        text = f"This case expects nothing, so it has no score. {advice}"
        yield Row(None, label="! ", text=text, label_style="warning", style="muted")
    elif outcome.error:
        style = "error" if outcome.failed else "warning"
        yield message_row(f"Last run: {outcome.status.word}: {outcome.cause}", style)
    else:
        yield message_row(_scores_text(result, status))
        yield from _low_score_rows(result, evaluators)


def _scores_text(result: CaseResult, status: ResultStatus) -> str:
    last_run = f"Last run: {status.verdict}"
    # `change_text` has brackets if the scores are not comparable. This line says so in words.
    change = result.change_text.strip("()")
    if change:
        remark = "" if result.is_comparable else ", not comparable"
        last_run += f" ({change}{remark})"
    parts = [last_run]
    if result.baseline is not None:
        parts.append(f"baseline {score_text(result.baseline)}")
    parts += [f"{score.name} {score_text(score.value)}" for score in result.outcome.scores]
    return " · ".join(parts)


def _low_score_rows(result: CaseResult, evaluators: Mapping[str, Evaluator]) -> Iterator[Row]:
    for low_score in low_scores(result, evaluators):
        lines = [low_score.line]
        if low_score.shows_calls:  # the differences in the answer itself are marked above
            lines += difference_lines(low_score.differences)
        elif low_score.restates_differences or _is_scored_by_facts(result, evaluators):
            continue
        text = "\n".join(line.text for line in lines)
        yield Row(None, label="✗ ", text=text, label_style="error", style="muted", fold_at=5)
