"""Two runs from the history, compared case by case."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._features.runs.answer import read_answer
from evalset._features.runs.explanation import compare_answers
from evalset._features.runs.history import PastRun, RunHistory
from evalset._features.runs.results import CaseResult, Results, score_text
from evalset._model.case_view import try_read_case
from evalset_tui.features.runs.details import GAP, as_pairs, column_titles, score_rows
from evalset_tui.features.runs.result_pages import TablePage
from evalset_tui.features.runs.score_lines import ScoreRow
from evalset_tui.features.runs.status import ResultStatus, time_text
from evalset_tui.shell.session import Handler, Session
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.side_by_side import Pair, heading


class HistoryPage(TablePage):
    FOOTER: ClassVar[Mapping[str, str]] = {"history": "close_page help go_to_case palette"}

    def __init__(
        self, session: Session, runs: tuple[PastRun, PastRun], earlier: Results, later: Results
    ) -> None:
        earlier_run, later_run = runs
        self._earlier_time = time_text(earlier_run.summary.time)
        self._later_time = time_text(later_run.summary.time)
        self._earlier = {result.case.key: result for result in earlier.cases}
        shared = []
        for result in later.cases:
            old = self._earlier.get(result.case.key)
            if old:
                shared.append(result.with_previous_score(old.as_past_score()))
        if not shared:
            raise EvalSetError("Those two runs share no case that is still in the set.")
        self._results = Results(shared, notes=[])
        title = f"{self._earlier_time} → {self._later_time}: {self._results.summary()}"
        super().__init__(session, title)

        hidden = len(earlier_run.keys) + len(later_run.keys) - 2 * len(shared)
        if hidden:
            text = f"Not shown: {pluralize(hidden, 'case')} in only one of the runs, or deleted."
            self.notes.append(heading(text, "muted"))
        self.notes += [heading(note, "muted") for note in self._results.legend()]

    def on_mount(self) -> None:
        rows = []
        for result in self._results.cases:
            rows.append(ScoreRow(result, result.case.label, ResultStatus.of(result)))
        rows.sort(key=self._rank)
        self.table.show(self._results, rows, cursor=0)

    def _rank(self, row: ScoreRow) -> tuple[bool, float]:
        """Return a sort key that puts the biggest drop first, and unchanged cases last."""
        old = self._earlier[row.result.case.key].outcome
        new = row.result.outcome
        is_unchanged = old.verdict == new.verdict
        gain = (new.score or 0) - (old.score or 0)
        return is_unchanged, gain

    def details(self, row: ScoreRow) -> Iterable[Pair]:
        old = self._earlier[row.result.case.key]
        new = row.result
        if old.entry_point != new.entry_point:
            names = f"{old.entry_point} and {new.entry_point}"
            yield heading(f"! The runs used different entry points: {names}.", "warning")
        if new.has_other_judge:
            yield heading("! Different models judged the two runs.", "warning")
        if old.fingerprint != new.fingerprint:
            yield heading("! The case or its evaluators changed between the runs.", "warning")

        old_title = _run_title(self._earlier_time, old)
        new_title = _run_title(self._later_time, new)
        yield column_titles(old_title, new_title)
        view = try_read_case(new.case.node.peek(), new.format)
        old_answer = read_answer(old.outcome.output, old.outcome.calls, view)
        new_answer = read_answer(new.outcome.output, new.outcome.calls, view)
        yield from as_pairs(compare_answers(old_answer, new_answer))

        for title, result in ((new_title, new), (old_title, old)):
            yield GAP
            yield heading(title)
            yield from score_rows(result)


def _run_title(time: str, result: CaseResult) -> str:
    verdict, _ = ResultStatus.of(result).badge
    return f"{time}  {verdict}"


async def compare_runs(session: Session) -> Handler | None:
    """Ask for two runs and show them. Return the handler that the page closed with."""
    path = session.document.path
    history = RunHistory(path, session.document.state) if path else None
    runs = await session.run_job("Reading the history", lambda: history.runs) if history else []
    if history is None or len(runs) < 2:
        count = pluralize(len(runs), "run")
        raise EvalSetError(f"The history has {count}, and a comparison needs two.")

    one = await session.ask(_choose_run("Compare which run?", runs))
    if one is None:
        return None
    others = [run for run in runs if run is not one and run.cases.keys() & one.cases.keys()]
    if not others:
        raise EvalSetError("No other run has a case in common with that one.")
    other = await session.ask(_choose_run("With which run?", others))
    if other is None:
        return None

    # The names of the files sort by time.
    old, new = sorted((one, other), key=lambda run: run.file)
    earlier, later = await session.run_job(
        "Reading the runs", lambda: (history.results(old), history.results(new))
    )
    return await session.ask(HistoryPage(session, (old, new), earlier, later))


def _choose_run(title: str, runs: list[PastRun]) -> Choose[PastRun]:
    options = []
    for run in runs:
        cases = run.summary.cases.values()
        detail = f"{pluralize(len(cases), 'case')}, mean {score_text(run.summary.mean)}"
        failing = sum(case.is_failure for case in cases)
        if failing:
            detail += f", ✗ {failing:,} failing"
        if run.summary.is_rescored:
            detail += ", scored again"
        options.append(Option(time_text(run.summary.time), run, detail=detail))
    return Choose(title, options)
