"""Results as `evalset run` and `evalset results` print them."""

from collections.abc import Iterator

from rich.cells import cell_len

from evalset._base.text import one_line
from evalset._cli.console import emit, emit_json, print_message
from evalset._document.document import Document
from evalset._features.runs.explanation import explain
from evalset._features.runs.outcome import score_text
from evalset._features.runs.results import Results
from evalset._json.write import write


def show_results(results: Results, document: Document, *, as_json: bool) -> None:
    for note in results.notes:
        print_message(note)
    if as_json:
        from evalset._features.runs.results_json import results_to_json

        file = document.path.as_posix() if document.path else ""
        emit_json([write(results_to_json(results, document.state.header, file)), "\n"])
    elif results.cases:
        emit(line + "\n" for line in _table(results))


def _table(results: Results) -> Iterator[str]:
    """Names come last, so that a long one is not cut and does not shift the columns."""
    evaluators, cases = results.evaluators, results.worst_first()
    has_change = any(result.previous is not None for result in cases)

    def row(score: str, change: str, scores: list[str], name: str) -> list[str]:
        return [score, *([change] if has_change else []), *scores, one_line(name)]

    titles = [one_line(each.title) for each in evaluators]
    rows = [row("Score", "Change", titles, "Case")]
    for result in cases:
        values = {score.evaluator: score.value for score in result.outcome.scores}
        scores = [score_text(values.get(each.evaluator)) for each in evaluators]
        rows.append(row(result.outcome.verdict, result.change, scores, result.case.label))
    means = [score_text(each.value) for each in evaluators]
    rows.append(row(score_text(results.mean), results.whole_change, means, "(mean)"))
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for *cells, name in rows:
        padded = (" " * (widths[at] - cell_len(cell)) + cell for at, cell in enumerate(cells))
        yield "  ".join([*padded, name])
    for result in cases:
        if reasons := explain(result):
            yield from ("", one_line(result.case.label), *(f"  {each.text}" for each in reasons))
    yield from ("", *map(one_line, results.legend()), results.summary())
