"""A set's past runs. It is a cache: losing it loses old results, and nothing else.

A run's file is gzipped JSON Lines: a summary, then each case as it ran beside its result in the
form of `evalset run --json`. Most questions need only the summaries.
"""

import gzip
import json
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pydantic import AwareDatetime

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError, errors_in
from evalset._base.progress import track
from evalset._base.stored import Percent, Stored, read_stored
from evalset._document.state import CaseKey, State
from evalset._features.runs import history_files
from evalset._features.runs.results import CaseResult, PastScore, Results
from evalset._features.runs.results_json import StoredCase, case_to_json
from evalset._json.parse import parse
from evalset._json.style import INLINE
from evalset._json.tree import Node
from evalset._json.write import write
from evalset._model.header import evaluator_ids
from evalset._model.messages import Format

VERSION = 1


class CaseSummary(Stored):
    past: PastScore | None  # None if it was not scored
    is_failure: bool


class Summary(Stored):
    version: int = VERSION
    time: AwareDatetime
    format: Format
    attached: list[str]  # the ids of the set's evaluators
    mean: Percent | None
    notes: list[str]
    cases: dict[str, CaseSummary]  # by numbered id, in the order of the lines that follow


class _CaseLine(Stored):
    case: str  # its JSON text
    result: StoredCase


class _OldScores(Stored):
    cases: dict[str, PastScore]


class PastRun(NamedTuple):
    file: Path
    summary: Summary


class History:
    """Files are read when first needed. One that cannot be read is skipped."""

    def __init__(self, path: Path, state: State) -> None:
        self._path, self._state = path, state
        self._names = _numbered_ids(state)
        self._keys = {name: key for key, name in self._names.items()}
        self._problems: dict[Path, EvalSetError] = {}

    @cached_property
    def runs(self) -> list[PastRun]:
        """Newest first."""
        runs = []
        for file in history_files.run_files(self._path):
            try:
                with _reading(file) as lines:
                    summary = read_stored(Summary, json.loads(next(lines)), VERSION, "delete it")
                runs.append(PastRun(file, summary))
            except EvalSetError as error:
                self._problems[file] = error
        return runs

    def scores(self) -> dict[CaseKey, list[PastScore]]:
        """Each case's scores, oldest first."""
        found = {name: [past] for name, past in _old_scores(self._path).items()}
        for run in reversed(self.runs):
            for name, case in run.summary.cases.items():
                if case.past and 0 <= case.past.score <= 100:
                    found.setdefault(name, []).append(case.past)
        return {key: found[name] for key, name in self._names.items() if name in found}

    def last_runs(self) -> dict[CaseKey, PastRun]:
        """The run in which each case last took part."""
        last = {name: run for run in reversed(self.runs) for name in run.summary.cases}
        return {key: last[name] for key, name in self._names.items() if name in last}

    def latest(self) -> dict[CaseKey, tuple[CaseResult, PastRun]]:
        """Each case's last result that can be read, compared with the one before it."""
        found: dict[CaseKey, tuple[CaseResult, PastRun]] = {}
        for run in self.runs.copy():
            keys = {self._keys[name] for name in run.summary.cases if name in self._keys}
            try:
                if wanted := keys - found.keys():
                    found |= {r.case.key: (r, run) for r in self.results(run, wanted).cases}
            except EvalSetError as error:
                self._problems[run.file] = error
                self.runs.remove(run)
        scores = self.scores()
        for key, (result, run) in found.items():
            if earlier := scores.get(key, [])[: -1 if result.as_past_score() else None]:
                found[key] = result.after(earlier[-1]), run
        return found

    def recent_problem(self) -> EvalSetError | None:
        """Why a file was skipped, if it may have held a case's last result."""
        oldest = min((run.file for run in self.last_runs().values()), default=None)
        recent = (file for file in self._problems if oldest is None or file >= oldest)
        return next((self._problems[file] for file in recent), None)

    def results(self, run: PastRun, only: Collection[CaseKey] | None = None) -> Results:
        """Of the run's cases that are still in the set."""
        found = []
        with _reading(run.file) as lines:
            next(lines)
            for name, text in zip(track(run.summary.cases, "reading"), lines, strict=True):
                case = self._state.case(self._keys.get(name))
                if case and (only is None or case.key in only):
                    line = _CaseLine.model_validate(parse(text))
                    if line.case != case.node.text:
                        case = case.holding(Node(line.case))
                    found.append(line.result.result(case, run.summary.format))
        return Results(found, run.summary.notes)

    def record(self, results: Results) -> None:
        """Add a run, and remove what is over the limits. Raises if it cannot be kept."""
        summary = Summary(
            time=datetime.now(UTC),
            format=self._state.format,
            attached=evaluator_ids(self._state.header),
            mean=results.mean,
            notes=results.notes,
            cases={
                self._names[each.case.key]: CaseSummary(
                    past=each.as_past_score(), is_failure=each.is_failure
                )
                for each in results.cases
            },
        )
        head = json.dumps(summary.model_dump(by_alias=True), default=str)
        text = "\n".join([head, *map(_case_line, results.cases)])
        data = gzip.compress(text.encode("utf-8", "surrogatepass"), compresslevel=3)
        if len(data) > history_files.MAX_BYTES:
            limit = history_files.MAX_BYTES // 1_000_000
            raise EvalSetError(f"the results are over the history's limit of {limit} MB")
        write_atomically(history_files.new_run_file(self._path), [data], private=True)
        updated = History(self._path, self._state)
        history_files.prune(self._path, lambda: {run.file for run in updated.last_runs().values()})


def with_previous(results: Results, path: Path | None, state: State) -> Results:
    """Compare each case with its own last score."""
    scores = History(path, state).scores() if path else {}
    last = {key: own[-1] for key, own in scores.items()}
    return results._replace(cases=[each.after(last.get(each.case.key)) for each in results.cases])


def last_failures(path: Path, state: State) -> set[CaseKey] | None:
    """The cases that failed when they last ran. None if no case has run."""
    runs, names = History(path, state).last_runs(), _numbered_ids(state)
    failed = {key for key, run in runs.items() if run.summary.cases[names[key]].is_failure}
    return failed if runs else None


def record_run(results: Results, path: Path, state: State) -> str:
    """Returns a warning if the run could not be kept."""
    try:
        History(path, state).record(results)
    except EvalSetError as error:
        return f"This run was not added to the history: {error}."
    return ""


def _case_line(result: CaseResult) -> str:
    return write({"case": result.case.node.text, "result": case_to_json(result)}, INLINE)


@contextmanager
def _reading(file: Path) -> Iterator[Iterator[str]]:
    with errors_in(str(file)):
        try:
            with gzip.open(file, "rt", encoding="utf-8", errors="surrogatepass") as lines:
                yield lines
        except (OSError, EOFError, ValueError, StopIteration, RecursionError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or "it is damaged; delete it"
            raise EvalSetError(cause) from None


def _numbered_ids(state: State) -> dict[CaseKey, str]:
    """Ids can repeat, so each is numbered."""
    seen: Counter[str] = Counter()
    names = {}
    for case in state.cases:
        seen[case.id] += 1
        names[case.key] = f"{case.id}#{seen[case.id]}"
    return names


def _old_scores(path: Path) -> dict[str, PastScore]:
    """The last scores that earlier releases saved. They start a case's history."""
    with suppress(OSError, ValueError, TypeError, LookupError, EvalSetError):
        data = json.loads(history_files.old_scores_file(path).read_bytes())
        if "version" not in data:  # the first format: only a number for each case
            data = {"version": 2, "cases": {name: {"score": data[name]} for name in data}}
        cases = read_stored(_OldScores, data, 2, "").cases
        return {name: past for name, past in cases.items() if 0 <= past.score <= 100}
    return {}
