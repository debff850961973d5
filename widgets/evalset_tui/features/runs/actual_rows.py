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
    rows = [
        *_answer_rows(view, entry.result, _is_scored_by_facts(entry.result, evaluators)),
        *_score_rows(entry.result, status, evaluators),
        message_row(f"{source} · trend {trend}" if trend else source),
    ]
    hints = (("edit", "Compare"),)
    return [
        row._replace(activate=lambda session: session.run_action("compare"), hints=hints)
        for row in (heading, *(row._replace(path=(*ACTUAL, at)) for at, row in enumerate(rows)))
    ]


def _is_scored_by_facts(result: CaseResult, evaluators: Mapping[str, Evaluator]) -> bool:
    """Then other wording is no difference, and is not marked as one."""
    scorers = [evaluators.get(score.evaluator) for score in result.outcome.scores]
    return bool(scorers) and all(each and each.reads_facts for each in scorers)


def _answer_rows(view: CaseView, result: CaseResult, ignores_wording: bool) -> Iterator[Row]:
    outcome = result.outcome
    if outcome.output is not None:
        parts = compare_answer(view, outcome)
        if ignores_wording:
            parts = [part._replace(differs=False) for part in parts if part.actual is not None]
        if all(part.actual is None for part in parts):
            yield message_row("(the answer is empty)")
        for part in parts:
            yield _part_row(part._replace(differs=part.differs and not outcome.expects_nothing))
    elif not outcome.failed:
        yield message_row(NO_ANSWER)


def _part_row(part: PartPair) -> Row:
    expected, actual = as_cell(part, part.expected), as_cell(part, part.actual)
    cell = actual or expected
    assert cell is not None
    text: str = cell.text
    marks: Marks = ()
    if part.differs or actual is None:
        text, marks = _marked(*(side.text if side else "" for side in (expected, actual)))
    label = cell.label.lstrip()
    indent = len(cell.label) - len(label)
    return Row(
        None, label, text, cell.label_style, cell.style, indent=indent, marks=marks, is_actual=True
    )


@lru_cache(maxsize=64)  # typing elsewhere in the case must not compare long texts again
def _marked(expected: str, actual: str) -> tuple[str, Marks]:
    """The actual text with its new words marked. Words that it only lacks are put in as [-...-]."""
    text, marks, done = "", [], 0
    for before, after in word_diff(expected, actual):
        text += actual[done : after.start]
        words = actual[after.start : after.stop] or f"[-{expected[before.start : before.stop]}-]"
        words = words.replace("\n", "↵\n").replace("\t", "→")
        marks.append((range(len(text), len(text) + len(words)), "added" if after else "removed"))
        text, done = text + words, after.stop
    return text + actual[done:], tuple(marks)


def _score_rows(
    result: CaseResult, status: ResultStatus, evaluators: Mapping[str, Evaluator]
) -> Iterator[Row]:
    outcome = result.outcome
    if status.stale_reason:
        text = f"Last run: {status.verdict}, stale since {status.stale_reason}"
        yield Row(None, "! ", text, "warning", "muted")
        return
    if result.grade is Grade.FLAKY:
        yield message_row(flaky_text(result), "error")
    if outcome.expects_nothing:
        has_facts = CaseCriteria(result.case.node.peek(), result.format).fact_ids()
        advice = "Add a key fact." if has_facts else "Adopt the answer if it is right."
        text = f"This case expects nothing, so it has no score. {advice}"
        yield Row(None, "! ", text, "warning", "muted")
    elif outcome.error:
        style = "error" if outcome.failed else "warning"
        yield message_row(f"Last run: {outcome.status.word}: {outcome.cause}", style)
    else:
        change = result.change_text.strip("()")
        if change and not result.is_comparable:
            change += ", not comparable"
        facts = [f"Last run: {status.verdict}" + (f" ({change})" if change else "")]
        if result.baseline is not None:
            facts.append(f"baseline {score_text(result.baseline)}")
        facts += [f"{score.name} {score_text(score.value)}" for score in outcome.scores]
        yield message_row(" · ".join(facts))
        for low in low_scores(result, evaluators):
            lines = [low.line]
            if low.shows_calls:  # the differences in the answer itself are marked above
                lines += difference_lines(low.differences)
            elif low.restates_differences or _is_scored_by_facts(result, evaluators):
                continue
            text = "\n".join(line.text for line in lines)
            yield Row(None, "✗ ", text, "error", "muted", fold_at=5)
