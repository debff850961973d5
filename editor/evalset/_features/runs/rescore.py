"""Scoring the last answers again, against today's criteria and evaluators, without the agent."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from evalset._document.document import Document
from evalset._document.state import CaseKey, DocumentCase
from evalset._features.runs.answer import has_same_input
from evalset._features.runs.results import CaseResult, Outcome, Results, Status
from evalset._features.runs.run import Run, RunError, RunOptions
from evalset._features.runs.runner import WarmRunner
from evalset._features.runs.runner_log import error_summary
from evalset._features.runs.runner_output import RunnerEntry, crash_entry
from evalset._features.runs.scoring import score_cases
from evalset._features.runs.staging import GivenAnswer, Replay, tool_span
from evalset._json.parse import parse
from evalset._model.case_view import CaseView, try_read_case
from evalset._model.equivalence import EXACT, equal
from evalset._model.messages import Format
from evalset._model.simulation import Simulation


class Rescore(Run):
    """A run that replays each case's last answers. A case that has none gets `NO_ANSWER`.

    If the options name an entry point, only its answers are used.
    """

    def __init__(
        self,
        document: Document,
        cases: Sequence[DocumentCase],
        last_results: Mapping[CaseKey, CaseResult],
        options: RunOptions,
        warm: WarmRunner | None = None,
    ) -> None:
        self._asked_for = cases
        self._last_results = last_results
        self._why_not_rescored: dict[CaseKey, str] = {}
        replayed_cases = []
        answers = []
        for case in cases:
            last = last_results.get(case.key)
            reason = why_not_rescorable(case, document.format, last, options.entry_point)
            if reason:
                self._why_not_rescored[case.key] = reason
                continue
            for run in filter(_has_answer, last_results[case.key].runs):
                replayed_cases.append(case)
                answers.append(_recorded_answer(run))
        replay = Replay(answers, uses_project=True)
        super().__init__(document, replayed_cases, options, warm, replay)

    def results(self, percent_scales: Collection[str] = ()) -> Results:
        replayed = iter(self.entries())
        entries = []
        for case in self._asked_for:
            if case.key in self._why_not_rescored:
                entries.append((case, _unanswered_entry(case, self._why_not_rescored[case.key])))
                continue
            for run in self._last_results[case.key].runs:
                if _has_answer(run):
                    entries.append((case, _with_recorded_trace(next(replayed), run)))
                elif run.status is Status.CRASHED:  # one of several runs, which still counts
                    entries.append((case, crash_entry(case.name, run.error, self.evaluator_ids)))
                elif run.status is Status.SUSPENDED:
                    entry = RunnerEntry(case.name, rows=[], stopped=run.status, error=run.error)
                    entries.append((case, entry))
        results = score_cases(
            entries, self.state.format, self.snapshot, self.options.entry_point, percent_scales
        )
        cases = [self._as_rescored(result) for result in results.cases]
        return Results(cases, [*self.notes, *self.model_notes(), *results.notes])

    def _as_rescored(self, result: CaseResult) -> CaseResult:
        last = self._last_results.get(result.case.key)
        entry_point = last.entry_point if last else result.entry_point
        retries = min(last.retries if last else 0, len(result.runs) - 1)
        return replace(result, entry_point=entry_point, is_rescored=True, retries=retries)


def why_not_rescorable(
    case: DocumentCase, format: Format, last: CaseResult | None, entry_point: str | None = None
) -> str | None:
    """Say why the last result holds no answer to the case as it is now."""
    if last is None:
        return "it has no answer: it has not run on this machine"
    if entry_point and last.entry_point not in (None, entry_point):
        return f'its last answer is from the entry point "{last.entry_point}"'
    if not any(map(_has_answer, last.runs)):
        return f"it has no answer: {_why_no_answer(last.outcome)}"
    view = try_read_case(case.node.peek(), format)
    if view is None:
        return "it cannot be read"
    if not has_same_input(view, last.case.node.peek()):
        return "its input has changed since the agent answered"
    if not _has_same_simulation(view, last):
        return "its simulation has changed since the agent answered"
    return None


def _has_answer(run: Outcome) -> bool:
    """Whether the run has an answer to replay. The stand-in agent can return only an object."""
    return run.status not in (Status.CRASHED, Status.SUSPENDED) and isinstance(run.output, dict)


def _why_no_answer(run: Outcome) -> str:
    if run.status is Status.CRASHED:
        return "the agent crashed in its last run"
    if run.status is Status.SUSPENDED:
        return "the agent was suspended in its last run"
    if run.output is None:
        return "its last run recorded none"
    return "its last output is not an object, and cannot be replayed"


def _has_same_simulation(view: CaseView, last: CaseResult) -> bool:
    before = Simulation(last.case.node.peek(), last.format)
    return equal(view.simulation.effective_settings, before.effective_settings, EXACT)


def _recorded_answer(run: Outcome) -> GivenAnswer:
    if run.trace is not None:
        return GivenAnswer(run.output, parse(run.trace))
    # Earlier releases kept only the tool calls.
    spans = []
    for call in run.calls:
        output = call.result.value if call.result else None
        spans.append(tool_span(call.name, call.arguments, output))
    return GivenAnswer(run.output, spans)


def _with_recorded_trace(entry: RunnerEntry, run: Outcome) -> RunnerEntry:
    """Keep the agent's own trace, so that the answer can be scored again any number of times."""
    if entry.stopped is Status.CRASHED and entry.output is None and entry.is_verbose:
        raise RunError(f'cannot replay the answer of "{entry.name}": {error_summary(entry.error)}')
    if entry.stopped is Status.CRASHED:  # an evaluator hung, or made the runner crash
        entry = RunnerEntry(entry.name, entry.rows, logged_failure=entry.error)
    spans = tuple(_recorded_answer(run).spans)
    return entry._replace(is_verbose=True, output=run.output, spans=spans)


def _unanswered_entry(case: DocumentCase, reason: str) -> RunnerEntry:
    return RunnerEntry(case.name, rows=[], stopped=Status.NO_ANSWER, error=reason)
