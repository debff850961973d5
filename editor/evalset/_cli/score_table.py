"""Results as `evalset run` and `evalset results` print them."""

from collections.abc import Iterator

from rich.cells import cell_len

from evalset._base.text import one_line, shorten
from evalset._cli.console import emit, emit_json, print_message
from evalset._features.runs.outcome import score_text
from evalset._features.runs.results import CaseResult, Results
from evalset._json.values import JsonObject
from evalset._json.write import write

_LONGEST_REASON = 2_000


def show_results(results: Results, *, as_json: bool) -> None:
    for note in results.notes:
        print_message(note)
    if as_json:
        emit_json([write(_as_json(results)), "\n"])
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
        if reasons := list(_reasons(result)):
            yield from ("", one_line(result.case.label), *(f"  {each}" for each in reasons))
    yield from ("", *map(one_line, results.legend()), results.summary())


def _reasons(result: CaseResult) -> Iterator[str]:
    outcome = result.outcome
    if outcome.error:
        yield one_line(f"{outcome.status}: {outcome.cause}")
    for score in outcome.scores:
        if score.reason and score.value is not None and score.value < 100:
            reason = shorten(" ".join(score.reason.replace("\n", " · ").split()), _LONGEST_REASON)
            yield one_line(f"{score.name} {score_text(score.value)}: {reason}")


def _as_json(results: Results) -> JsonObject:
    return {
        "mean": results.mean,
        "change": results.change,
        "compared": len(results.comparable),
        "evaluators": [
            {
                "id": each.evaluator,
                "name": each.name,
                "mean": each.value,
                "metric": each.metric.title if each.metric else "mean",
                "scale": "known" if each.scale_known else "guessed",
            }
            for each in results.evaluators
        ],
        "cases": list(map(_case_json, results.cases)),
    }


def _case_json(result: CaseResult) -> JsonObject:
    outcome = result.outcome
    return {
        "id": result.case.id,
        "name": result.case.name,
        "status": outcome.status,
        "score": outcome.score,
        "previous": result.previous.score if result.previous else None,
        "comparable": result.is_comparable,
        "error": outcome.cause or None,
        "scores": [
            {"evaluator": each.evaluator, "score": each.value, "reason": each.reason or None}
            for each in outcome.scores
        ],
        "output": outcome.output,
    }
