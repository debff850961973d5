"""The baseline: each case's accepted scores, in a file to commit.

Version 2 adds each run's scores to a case's line. Lines without them remain valid in it, so that
an update of a version 1 file can leave them alone.
"""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, Self

from pydantic import Field, PositiveFloat, model_validator

from evalset._base.encoding import UTF8, Encoding, decode_json
from evalset._base.errors import EvalSetError, error_at, errors_in
from evalset._base.files import read_bytes
from evalset._base.stored import Percent, Stored, read_stored
from evalset._document.case_matching import (
    CasePlace,
    RecordedIdentity,
    match_across_sets,
)
from evalset._features.gate.retry_rule import RunScore
from evalset._features.gate.set_drop import ROUNDING
from evalset._json.parse import parse
from evalset._json.style import INLINE
from evalset._json.tree import offset_in
from evalset._json.values import JsonObject, JsonPath, get_at
from evalset._json.write import Verbatim, write

VERSION = 2
DECIMALS = 6
SAVE_AGAIN = "save it again with --save-baseline"
_KIND = "evalset-baseline"
_KIND_FIELD = re.compile(rf'"kind"\s*:\s*"{_KIND}"')
_USUAL_RUNS = 3  # version 1 does not record the number of runs; the manual advised this one


class BaselineCase(Stored):
    id: str
    name: str
    score: Percent | None  # the mean of its runs
    scores: dict[str, Percent]  # by evaluator; the lowest of its runs
    crashed: bool = False  # in any run
    pass_rate: Percent | None = None  # None unless the case is flaky
    # By evaluator, the score of each run. None is a run without an answer.
    runs: dict[str, list[Percent | None]] = Field(default_factory=dict)
    digest: str

    @model_validator(mode="after")
    def _check_runs(self) -> Self:
        if not self.runs:
            return self
        counts = {len(scores) for scores in self.runs.values()}
        if self.runs.keys() != self.scores.keys() or len(counts) > 1 or 0 in counts:
            raise ValueError('"runs" must have equally many scores for each evaluator in "scores"')
        return self

    @property
    def identity(self) -> RecordedIdentity:
        return RecordedIdentity(self.id, self.name, content=self.digest)

    @property
    def label(self) -> str:
        return self.name or self.id

    def run_scores(self, assumed_count: int = _USUAL_RUNS) -> list[RunScore]:
        """List its runs. For a line of version 1 they are estimated, never too high."""
        if not self.scores:
            return [RunScore(0, has_answer=False)] if self.crashed else []
        if not self.runs:
            return self._estimate_runs(max(assumed_count, _USUAL_RUNS))
        runs = []
        for values in zip(*self.runs.values(), strict=True):
            scores = {id: value or 0 for id, value in zip(self.runs, values, strict=True)}
            runs.append(RunScore(fmean(scores.values()), scores, has_answer=None not in values))
        return runs

    def _estimate_runs(self, count: int) -> list[RunScore]:
        """Make up runs that fit the line's mean, lowest scores and pass rate."""
        worst = RunScore(fmean(self.scores.values()), self.scores, has_answer=not self.crashed)
        mean = self.score or 0
        if mean <= worst.mean + 2 * ROUNDING:
            return [worst]
        largest_worst_share = (100 - mean) / (100 - worst.mean)
        better = RunScore(mean, self.scores)  # some run reached the mean
        if self.pass_rate is None:
            worst_count = max(int(largest_worst_share * count + ROUNDING), 1)
        else:
            failing_share = Fraction(1 - self.pass_rate / 100).limit_denominator(1_000)
            worst_count, count = failing_share.as_integer_ratio()
            if abs(largest_worst_share - failing_share) < ROUNDING:
                # Each run either passed or was the worst.
                better = RunScore(100, dict.fromkeys(self.scores, 100))
        return [better] * (count - worst_count) + [worst] * worst_count

    def with_evaluators(self, ids: Collection[str]) -> "BaselineCase":
        """Keep only the scores of these evaluators."""
        scores = {id: value for id, value in self.scores.items() if id in ids}
        if scores == self.scores:
            return self
        return self._with_scores(scores, {id: self.runs[id] for id in scores if id in self.runs})

    def rescaled(self, factors: Mapping[str, float]) -> "BaselineCase":
        """Multiply each evaluator's scores by its factor, up to 100."""
        if factors.keys().isdisjoint(self.scores):
            return self

        def convert(id: str, value: float) -> float:
            return round(min(value * factors.get(id, 1), 100), DECIMALS)

        runs = {}
        for id, values in self.runs.items():
            runs[id] = [convert(id, value) if value else value for value in values]
        return self._with_scores({id: convert(id, self.scores[id]) for id in self.scores}, runs)

    def _with_scores(
        self, scores: dict[str, float], runs: dict[str, list[float | None]]
    ) -> "BaselineCase":
        """Return a copy with these scores, and with the mean that follows from them."""
        values: list[float] = []
        if runs:
            for evaluator_values in runs.values():
                values += [value or 0 for value in evaluator_values]
        else:
            values += scores.values()
        mean = round(fmean(values), DECIMALS) if values else None
        changes = {"score": mean, "scores": scores, "runs": runs}
        if runs and min(values) == 100:
            changes["pass_rate"] = None  # every run passes, so it is no longer flaky
        return self.model_copy(update=changes)


class BaselineSet(Stored):
    file: str
    id: str
    entry_point: str
    judge_model: str = ""  # empty if UiPath's own models judged
    evaluators: dict[str, str]  # their digests
    skipped_evaluators: list[str] = Field(default_factory=list)
    guessed_maximums: dict[str, PositiveFloat] = Field(default_factory=dict)
    cases: list[BaselineCase]

    @property
    def identities(self) -> list[RecordedIdentity]:
        return [case.identity for case in self.cases]

    def with_cases(self, cases: Sequence[BaselineCase]) -> "BaselineSet":
        return self.model_copy(update={"cases": list(cases)})


class _StoredBaseline(Stored):
    sets: list[BaselineSet]


class BaselineFile(NamedTuple):
    sets: list[BaselineSet]
    text: str = ""
    encoding: Encoding = UTF8

    def error_at(self, path: JsonPath, message: str) -> EvalSetError:
        return error_at(self.text, offset_in(self.text, path), message)

    def encode(self, sets: Sequence[BaselineSet]) -> bytes:
        """Write `sets` with this file's encoding and line ends. Sorting keeps diffs short."""
        written = [_set_json(each) for each in sorted(sets, key=lambda each: each.file)]
        text = write({"kind": _KIND, "version": VERSION, "sets": written}) + "\n"
        if "\r\n" in self.text:
            text = text.replace("\n", "\r\n")
        return b"".join(self.encoding.encode([text]))


def _set_json(saved: BaselineSet) -> JsonObject:
    written = saved.model_dump(by_alias=True, exclude_defaults=True)
    lines = []
    for case in sorted(written["cases"], key=lambda case: case["id"].lower()):
        for id, values in case.get("runs", {}).items():
            case["runs"][id] = [_without_point_zero(value) for value in values]
        lines.append(Verbatim(write(case, INLINE)))
    return written | {"cases": lines}


def _without_point_zero(value: float | None) -> float | None:
    return int(value) if value is not None and value == int(value) else value


def looks_like_baseline(data: bytes) -> bool:
    """Recognise a baseline, even a damaged one or one with conflict markers."""
    try:
        return _KIND_FIELD.search(decode_json(data)[0]) is not None
    except EvalSetError:
        return False


def parse_baseline(data: bytes) -> BaselineFile:
    text, encoding = decode_json(data)
    value = parse(text)
    if get_at(value, ("kind",)) != _KIND:
        raise EvalSetError("it is not a baseline; --save-baseline writes one")
    version = 1 if value.get("version") == 1 else VERSION
    stored = read_stored(_StoredBaseline, value, version, SAVE_AGAIN)
    baseline = BaselineFile(stored.sets, text, encoding)
    files = [each.file for each in baseline.sets]
    for position, file in enumerate(files):
        if file in files[:position]:
            message = f"it has the set {file} twice; delete the wrong one, or {SAVE_AGAIN}"
            raise baseline.error_at(("sets", position), message)
    return baseline


def read_baseline(path: Path) -> BaselineFile:
    with errors_in(str(path)):
        if not os.path.lexists(path):
            raise EvalSetError("there is no such baseline; create it with --save-baseline")
        return parse_baseline(read_bytes(path))


def require_replaceable(path: Path) -> None:
    """Raise if the file is not a baseline, so that a mistyped name does not replace it.

    A baseline with conflict markers may be replaced.
    """
    data = read_bytes(path) if os.path.isfile(path) else b""
    if data.strip() and not looks_like_baseline(data):
        message = "it is not a baseline, so it is kept; give another file"
        raise EvalSetError(message, file=str(path))


class VersionMatch(NamedTuple):
    """Where each set and each line of a later baseline was in an earlier one."""

    sets: dict[int, int]
    lines: dict[CasePlace, CasePlace]


def match_versions(earlier: Sequence[BaselineSet], later: Sequence[BaselineSet]) -> VersionMatch:
    """Match the sets and lines. A set is matched by its file, or else by its id."""
    same_sets: dict[int, int] = {}
    for attribute in ("file", "id"):
        for new, new_set in enumerate(later):
            for old, old_set in enumerate(earlier):
                is_free = new not in same_sets and old not in same_sets.values()
                if is_free and getattr(old_set, attribute) == getattr(new_set, attribute):
                    same_sets[new] = old
    old_cases = [each.identities for each in earlier]
    new_cases = [each.identities for each in later]
    return VersionMatch(same_sets, match_across_sets(old_cases, new_cases, same_sets))
