"""A set's past runs. It is a cache: losing it loses old results, and nothing else.

Each run has its own file, so that no writer changes another's. The file is gzipped JSON Lines: a
summary, then each case as it ran beside its result. Most questions need only the summaries.
"""

import gzip
import json
import os
import shutil
import time
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pydantic import AwareDatetime, Field

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError, errors_in, os_errors
from evalset._base.progress import track
from evalset._base.stored import Percent, Stored, read_stored
from evalset._document.case_matching import (
    Identity,
    LiveIdentity,
    RecordedIdentity,
    identities,
    match_cases,
    may_be_replaced,
)
from evalset._document.state import CaseKey, DocumentCase, State
from evalset._features.runs.fingerprints import EvaluatorSnapshot
from evalset._features.runs.results import CaseResult, PastScore, Results, Status
from evalset._features.runs.results_json import StoredCase, case_to_json
from evalset._json.parse import parse
from evalset._json.style import INLINE
from evalset._json.tree import Node
from evalset._json.write import write
from evalset._model.header import evaluator_ids
from evalset._model.messages import Format
from evalset._project.cache_files import old_scores_file, run_files, runs_folder

VERSION = 1
MAX_RUNS = 200
MAX_BYTES = 20_000_000
MAX_SETS = 100
_OLD_SCORES_VERSION = 2


class CaseSummary(Stored):
    past: PastScore | None  # None if it was not scored
    is_failure: bool
    identity: tuple[str, str, str, str] | None = None  # its id, name, content and inputs


class Summary(Stored):
    version: int = VERSION
    time: AwareDatetime
    format: Format
    attached: list[str]  # the ids of the set's evaluators
    mean: Percent | None
    notes: list[str]
    cases: dict[str, CaseSummary]  # by numbered id, in the order of the lines that follow
    is_rescored: bool = False
    # The digest of each evaluator whose scale is guessed, and that gave a score over 1 here.
    percent_scales: dict[str, str] = Field(default_factory=dict)


class _CaseLine(Stored):
    case: str  # its JSON text
    result: StoredCase


class _OldScores(Stored):
    cases: dict[str, PastScore]


class PastRun(NamedTuple):
    file: Path
    summary: Summary
    keys: list[CaseKey | None]  # which case of the set each of its cases is now, if any

    @property
    def cases(self) -> dict[CaseKey, CaseSummary]:
        """The summaries of its cases that are still in the set."""
        pairs = zip(self.keys, self.summary.cases.values(), strict=True)
        return {key: case for key, case in pairs if key is not None}


class LastResult(NamedTuple):
    result: CaseResult
    run: PastRun


class RunHistory:
    """A set's past runs. Files are read when first needed, and unreadable ones are skipped."""

    def __init__(self, path: Path | None, state: State) -> None:
        self._path = path
        self._state = state
        self._identities = identities(state.cases)
        self._problems: dict[Path, EvalSetError] = {}

    @cached_property
    def runs(self) -> list[PastRun]:
        """The runs that can be read, newest first."""
        runs = []
        for file in run_files(self._path) if self._path else ():
            try:
                runs.append(self._read_run(file))
            except EvalSetError as error:
                self._problems[file] = error
        return runs

    def scores(self) -> dict[CaseKey, list[PastScore]]:
        """Each case's scores, oldest first."""
        scores = {key: [past] for key, past in self._old_scores().items()}
        for run in reversed(self.runs):
            for key, case in run.cases.items():
                if case.past and 0 <= case.past.score <= 100:
                    add_score(scores.setdefault(key, []), case.past, run.summary.is_rescored)
        return scores

    def with_previous_scores(self, results: Results) -> Results:
        """Compare each case with its own last score."""
        last_scores = {key: scores[-1] for key, scores in self.scores().items()}
        cases = [each.with_previous_score(last_scores.get(each.case.key)) for each in results.cases]
        return results._replace(cases=cases)

    def last_runs(self) -> dict[CaseKey, PastRun]:
        """The run in which each case last took part."""
        last_runs: dict[CaseKey, PastRun] = {}
        for run in reversed(self.runs):
            last_runs |= dict.fromkeys(run.cases, run)
        return last_runs

    def last_failures(self) -> set[CaseKey]:
        """The cases that failed when they last ran, or when they last ran as they are now.

        The editor also scores unsaved edits, and a pass with a discarded edit fixes nothing.
        """
        current = {identity.case.key: identity for identity in self._identities}
        last_cases: dict[CaseKey, CaseSummary] = {}
        last_unedited: dict[CaseKey, CaseSummary] = {}
        for run in reversed(self.runs):
            for key, case in run.cases.items():
                last_cases[key] = case
                content = RecordedIdentity(*case.identity).content if case.identity else None
                if content == current[key].content:
                    last_unedited[key] = case
        candidates = [*last_cases.items(), *last_unedited.items()]
        return {key for key, case in candidates if case.is_failure}

    def last_results(self) -> dict[CaseKey, LastResult]:
        """Each case's last result that can be read, compared with the one before it."""
        found: dict[CaseKey, LastResult] = {}
        for run in self.runs.copy():
            wanted = run.cases.keys() - found.keys()
            if not wanted:
                continue
            try:
                for result in self.results(run, wanted).cases:
                    found[result.case.key] = LastResult(result, run)
            except EvalSetError as error:
                self._problems[run.file] = error
                self.runs.remove(run)
        scores = self.scores()
        for key, (result, run) in found.items():
            earlier = scores.get(key, [])
            if result.outcome.score is not None:
                earlier = earlier[:-1]  # the last one is its own
            if earlier:
                found[key] = LastResult(result.with_previous_score(earlier[-1]), run)
        return found

    def percent_scales(self, snapshot: EvaluatorSnapshot) -> set[str]:
        """The evaluators that have given a score over 1, and have not been edited since."""
        found: set[str] = set()
        attached = [snapshot.evaluators.get(id) for id in evaluator_ids(self._state.header)]
        if all(evaluator and evaluator.full_score for evaluator in attached):
            return found  # no scale is guessed, so no file need be read
        for run in self.runs:
            for id, digest in run.summary.percent_scales.items():
                if digest == snapshot.digests.get(id, ""):
                    found.add(id)
        return found

    def recent_problem(self) -> EvalSetError | None:
        """Why a file was skipped, if it may have held a case's last result."""
        oldest_used = min((run.file for run in self.last_runs().values()), default=None)
        for file, problem in self._problems.items():
            if oldest_used is None or file >= oldest_used:
                return problem
        return None

    def results(self, run: PastRun, only: Collection[CaseKey] | None = None) -> Results:
        """Read the results of the run's cases that are still in the set."""
        found = []
        with _reading(run.file) as lines:
            next(lines)  # skip the summary
            for key, text in zip(track(run.keys, "reading"), lines, strict=True):
                case = self._state.case(key)
                if case is None or (only is not None and key not in only):
                    continue
                line = _CaseLine.model_validate(parse(text))
                if line.case != case.node.text:
                    case = case.with_node(Node(line.case))
                found.append(line.result.read_result(case, run.summary.format))
        return Results(found, run.summary.notes)

    def record(self, results: Results, snapshot: EvaluatorSnapshot) -> str:
        """Add a run, and remove what is over the limits. Returns a warning if it is not kept."""
        assert self._path is not None
        # A case that could not be scored again keeps its earlier result.
        cases = [each for each in results.cases if each.outcome.status is not Status.NO_ANSWER]
        if not cases:
            return ""
        try:
            data = _encode_run(results._replace(cases=cases), self._state, snapshot)
            write_atomically(_new_run_file(self._path), [data], private=True)
        except EvalSetError as error:
            return f"This run was not added to the history: {error}."
        _prune_runs(self._path, self._state)
        _prune_sets(runs_folder(self._path).parent)
        return ""

    def _read_run(self, file: Path) -> PastRun:
        with _reading(file) as lines:
            summary = read_stored(Summary, json.loads(next(lines)), VERSION, "delete it")
            recorded: list[Identity] = []
            for case in summary.cases.values():
                if case.identity:
                    recorded.append(RecordedIdentity(*case.identity))
                else:  # an earlier release wrote it
                    text = json.loads(next(lines))["case"]
                    recorded.append(LiveIdentity(DocumentCase.new(Node(text))))
        return PastRun(file, summary, self._match(recorded))

    def _match(self, recorded: list[Identity]) -> list[CaseKey | None]:
        """Find today's key of each recorded case.

        A doubtful match gives None, since no result is better than another case's result.
        """
        keys: list[CaseKey | None] = [None] * len(recorded)
        for position, recorded_position in match_cases(recorded, self._identities).items():
            current = self._identities[position]
            if not may_be_replaced(recorded[recorded_position], current):
                keys[recorded_position] = current.case.key
        return keys

    def _old_scores(self) -> dict[CaseKey, PastScore]:
        """Read the scores that the first release saved by case id. They are older than any run."""
        saved = _read_old_scores(self._path) if self._path else {}
        if not saved:
            return {}
        names = _numbered_ids(self._state.cases)
        pairs = zip(self._state.cases, names, strict=True)
        return {case.key: saved[name] for case, name in pairs if name in saved}


def add_score(scores: list[PastScore], score: PastScore, is_rescored: bool) -> None:
    """Add to a case's scores. An answer that was scored again still counts once."""
    if is_rescored and scores:
        scores.pop()
    scores.append(score)


def _encode_run(results: Results, state: State, snapshot: EvaluatorSnapshot) -> bytes:
    summary_line = json.dumps(
        _summarize(results, state, snapshot).model_dump(by_alias=True), default=str
    )
    for with_traces in (True, False):  # they can be large, and scores matter more
        lines = [summary_line]
        for result in results.cases:
            stored = case_to_json(result, with_traces=with_traces)
            lines.append(write({"case": result.case.node.text, "result": stored}, INLINE))
        data = gzip.compress("\n".join(lines).encode("utf-8", "surrogatepass"), compresslevel=3)
        if len(data) <= MAX_BYTES:
            return data
    raise EvalSetError(f"the results are over the history's limit of {MAX_BYTES // 1_000_000} MB")


def _summarize(results: Results, state: State, snapshot: EvaluatorSnapshot) -> Summary:
    cases = {}
    percent_scales = {}
    names = _numbered_ids(result.case for result in results.cases)
    for name, result in zip(names, results.cases, strict=True):
        case = LiveIdentity(result.case)
        cases[name] = CaseSummary(
            past=result.as_past_score(),
            is_failure=result.is_failure,
            identity=(case.id, case.name, case.content, case.inputs),
        )
        for run in result.runs:
            for score in run.scores:
                if score.guessed_maximum == 100 and (score.value or 0) > 1:
                    percent_scales[score.evaluator] = snapshot.digests.get(score.evaluator, "")
    return Summary(
        time=datetime.now(UTC),
        format=state.format,
        attached=evaluator_ids(state.header),
        mean=results.mean,
        notes=results.notes,
        cases=cases,
        is_rescored=all(result.is_rescored for result in results.cases),
        percent_scales=percent_scales,
    )


def _numbered_ids(cases: Iterable[DocumentCase]) -> list[str]:
    """Name each case as "id#1", "id#2" and so on, because ids can repeat."""
    seen: Counter[str] = Counter()
    names = []
    for case in cases:
        seen[case.id] += 1
        names.append(f"{case.id}#{seen[case.id]}")
    return names


@contextmanager
def _reading(file: Path) -> Iterator[Iterator[str]]:
    damage = (OSError, EOFError, ValueError, LookupError, TypeError, StopIteration, RecursionError)
    with errors_in(str(file)):
        try:
            with gzip.open(file, "rt", encoding="utf-8", errors="surrogatepass") as lines:
                yield lines
        except (*damage, zlib.error) as error:
            cause = getattr(error, "strerror", None) or "it is damaged; delete it"
            raise EvalSetError(cause) from None


def _read_old_scores(set_path: Path) -> dict[str, PastScore]:
    with suppress(OSError, ValueError, TypeError, LookupError, EvalSetError):
        data = json.loads(old_scores_file(set_path).read_bytes())
        if "version" not in data:  # the first format has only a number for each case
            data = {
                "version": _OLD_SCORES_VERSION,
                "cases": {name: {"score": data[name]} for name in data},
            }
        cases = read_stored(_OldScores, data, _OLD_SCORES_VERSION, remedy="").cases
        return {name: past for name, past in cases.items() if 0 <= past.score <= 100}
    return {}


def _new_run_file(set_path: Path) -> Path:
    """Choose a name that sorts after the others, even if the clock was set back."""
    folder = runs_folder(set_path)
    with os_errors("create it", folder):
        folder.mkdir(parents=True, exist_ok=True)
    number = time.time_ns()
    with suppress(IndexError, ValueError):
        newest_number = int(run_files(set_path)[0].name.partition("-")[0])
        number = max(number, newest_number + 1)
    return folder / f"{number:020}-{os.urandom(4).hex()}.jsonl.gz"


def _prune_runs(set_path: Path, state: State) -> None:
    """Delete runs that are over the limits.

    Rescored runs are deleted first, and runs that hold a case's last result are deleted last.
    """
    sizes = {}
    for file in run_files(set_path):
        with suppress(OSError):  # another process may be pruning too
            sizes[file] = file.stat().st_size
    if len(sizes) <= MAX_RUNS and sum(sizes.values()) <= MAX_BYTES:
        return
    history = RunHistory(set_path, state)
    needed = {run.file for run in history.last_runs().values()}
    rescored = {run.file for run in history.runs if run.summary.is_rescored}

    def rank(file: Path) -> int:
        if file in needed:
            return 0
        return 2 if file in rescored else 1

    most_needed_first = sorted(sizes, key=rank)  # within a rank, the newest stays first
    total_size = 0
    for count, file in enumerate(most_needed_first, 1):
        total_size += sizes[file]
        if count > MAX_RUNS or total_size > MAX_BYTES:
            with suppress(OSError):
                file.unlink()


def _prune_sets(folder: Path) -> None:
    with suppress(OSError):
        newest_first = sorted(folder.iterdir(), key=os.path.getmtime, reverse=True)
        for set_folder in newest_first[MAX_SETS:]:
            shutil.rmtree(set_folder, ignore_errors=True)
