"""Results as `evalset run` and `evalset results` print them."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from evalset._base.styled import Span
from evalset._base.text import one_line
from evalset._cli.console import emit_styled, print_json, print_message
from evalset._features.gate.verdicts import SetReport
from evalset._features.runs.explanation import LineKind
from evalset._features.runs.results import CaseResult, Results, score_text

_SIGN_STYLES = {"✗": "bold red", "!": "bold yellow", "✓": "bold"}
_BLANK_LINE: Span = ("", "")
_LINE_STYLES = {LineKind.EXPECTED: "red", LineKind.ACTUAL: "green"}


def show_json(reports: Sequence[SetReport], *, is_one_set: bool) -> None:
    from evalset._features.gate.reports import report_to_json

    sets = list(map(report_to_json, reports))
    print_json(sets[0] if is_one_set else {"sets": sets})


def show_notes(report: SetReport, *, is_one_set: bool) -> None:
    for note in report.results.notes:
        print_message(note if is_one_set else f"{report.file}: {note}")


def show_table(report: SetReport, *, is_one_set: bool) -> None:
    if report.results.cases:
        lines = list(_lines(report))
        if not is_one_set:
            lines = [(report.file, "bold underline"), *lines, _BLANK_LINE]
        emit_styled([(one_line(text), style)] for text, style in lines)


def _lines(report: SetReport) -> Iterator[Span]:
    results = report.shown_results
    for row in _table(results):
        yield row, ""
    for verdict in report.notable():
        yield _BLANK_LINE
        title = f"{verdict.sign} {verdict.result.case.label} ({verdict.status})"
        yield title, _SIGN_STYLES[verdict.sign]
        for line in report.explain(verdict):
            yield f"  {line.text}", _LINE_STYLES.get(line.kind, "")
    if report.removed:
        yield _BLANK_LINE
    for name in report.removed:
        yield f"- {name} (removed)", ""
    yield _BLANK_LINE
    for text in [*results.legend(), *report.count_lines(), report.summary()]:
        yield text, ""


def _table(results: Results) -> Iterator[str]:
    """Yield the table's lines. Names come last, so that a long name moves no other column."""
    cases = results.worst_first()
    columns = [_aligned_right(column) for column in _columns(results, cases)]
    names = ["Case", *(result.case.label for result in cases), "(mean)"]
    for cells in zip(*columns, names, strict=True):
        yield "  ".join(cells)


def _columns(results: Results, cases: Sequence[CaseResult]) -> Iterator[list[str]]:
    """Yield the columns of numbers. Each has a heading, a cell for each case, and the mean."""
    verdicts = [result.outcome.verdict for result in cases]
    yield ["Score", *verdicts, results.mean_text()]
    if any(result.is_repeated for result in cases):
        yield ["Passed", *map(_pass_rate, cases), ""]
    if any(result.baseline is not None for result in cases):
        baselines = [score_text(result.baseline) for result in cases]
        yield ["Baseline", *baselines, ""]
    if any(result.previous is not None for result in cases):
        changes = [result.change_text for result in cases]
        yield ["Change", *changes, results.mean_change_text]

    scores_by_case = []
    for result in cases:
        scores_by_case.append({score.evaluator: score.value for score in result.outcome.scores})
    for total in results.evaluators:
        cells = [score_text(scores.get(total.evaluator)) for scores in scores_by_case]
        yield [one_line(total.title), *cells, results.mean_text(total)]


def _pass_rate(result: CaseResult) -> str:
    if result.outcome.score is None:
        return "-"
    return f"{result.passes}/{len(result.runs)}"


def _aligned_right(cells: list[str]) -> list[str]:
    width = max(map(cell_len, cells))
    return [" " * (width - cell_len(cell)) + cell for cell in cells]
