"""Results as `evalset run` and `evalset results` print them."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from evalset._base.styled import Span
from evalset._base.text import one_line
from evalset._cli.console import emit_styled, print_json, print_message
from evalset._features.gate.verdicts import SetReport
from evalset._features.runs.explanation import LineKind
from evalset._features.runs.results import Results, score_text

_SIGN_STYLES = {"✗": "bold red", "!": "bold yellow", "✓": "bold"}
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
            lines = [(report.file, "bold underline"), *lines, ("", "")]
        emit_styled([(one_line(text), style)] for text, style in lines)


def _lines(report: SetReport) -> Iterator[Span]:
    results = report.shown_results
    yield from ((line, "") for line in _table(results))
    for verdict in report.notable():
        yield "", ""
        yield (
            f"{verdict.sign} {verdict.result.case.label} ({verdict.status})",
            _SIGN_STYLES[verdict.sign],
        )
        for line in report.explain(verdict):
            yield f"  {line.text}", _LINE_STYLES.get(line.kind, "")
    removed = [f"- {name} (removed)" for name in report.removed]
    ending = [*results.legend(), *report.count_lines(), report.summary()]
    yield from ((line, "") for line in [*(["", *removed] if removed else []), "", *ending])


def _table(results: Results) -> Iterator[str]:
    """Names come last, so that a long one is not cut and does not shift the columns."""
    cases = results.worst_first()
    # Each column has its heading, a cell for each case, and one for the set.
    columns = [["Score", *(each.outcome.verdict for each in cases), results.mean_text()]]
    if any(each.is_repeated for each in cases):
        rates = ("-" if r.outcome.score is None else f"{r.passes}/{len(r.runs)}" for r in cases)
        columns.append(["Passed", *rates, ""])
    if any(each.baseline is not None for each in cases):
        columns.append(["Baseline", *(score_text(each.baseline) for each in cases), ""])
    if any(each.previous is not None for each in cases):
        columns.append(["Change", *(each.change_text for each in cases), results.mean_change_text])
    values = [{score.evaluator: score.value for score in each.outcome.scores} for each in cases]
    for total in results.evaluators:
        scores = (score_text(each.get(total.evaluator)) for each in values)
        columns.append([one_line(total.title), *scores, results.mean_text(total)])
    widths = [max(map(cell_len, column)) for column in columns]
    names = ["Case", *(each.case.label for each in cases), "(mean)"]
    for *cells, name in zip(*columns, names, strict=True):
        padded = (" " * (widths[at] - cell_len(cell)) + cell for at, cell in enumerate(cells))
        yield "  ".join([*padded, name])
