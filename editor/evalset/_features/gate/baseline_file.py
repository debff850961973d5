"""The baseline: each case's accepted scores, in a file to commit."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import Field, PositiveFloat

from evalset._base.atomic_write import write_atomically
from evalset._base.encoding import decode_json
from evalset._base.errors import EvalSetError, errors_in
from evalset._base.files import read_bytes
from evalset._base.stored import Percent, Stored, read_stored
from evalset._document.case_matching import DIGEST_LENGTH, LiveIdentity, RecordedIdentity
from evalset._features.runs.plan import Plan
from evalset._features.runs.results import CaseResult, Grade, Results, Status, guessed_maximums
from evalset._json.parse import read_value
from evalset._json.style import INLINE
from evalset._json.values import JsonObject, get_at
from evalset._json.write import Verbatim, write

VERSION = 1
DECIMALS = 6
SAVE_AGAIN = "save it again with --save-baseline"
_KIND = "evalset-baseline"


class BaselineCase(Stored):
    id: str
    name: str
    score: Percent | None
    scores: dict[str, Percent]  # by evaluator; of repeated runs, the lowest
    crashed: bool = False
    pass_rate: Percent | None = None  # only of a flaky case
    digest: str

    @property
    def identity(self) -> RecordedIdentity:
        return RecordedIdentity(self.id, self.name, content=self.digest)


class BaselineSet(Stored):
    file: str
    id: str
    entry_point: str
    judge_model: str = ""  # empty if UiPath's own models judged
    evaluators: dict[str, str]  # their digests
    skipped_evaluators: list[str] = Field(default_factory=list)
    guessed_maximums: dict[str, PositiveFloat] = Field(default_factory=dict)
    cases: list[BaselineCase]


class _Baseline(Stored):
    sets: list[BaselineSet]


def evaluator_digest(plan: Plan, id: str) -> str:
    return plan.snapshot.digests.get(id, "")[:DIGEST_LENGTH]


def read_baseline(path: Path) -> list[BaselineSet]:
    with errors_in(str(path)):
        if not os.path.lexists(path):
            raise EvalSetError("there is no such baseline; create it with --save-baseline")
        value = read_value(path)
        if get_at(value, ("kind",)) != _KIND:
            raise EvalSetError("it is not a baseline; --save-baseline writes one")
        return read_stored(_Baseline, value, VERSION, SAVE_AGAIN).sets


def require_replaceable(path: Path) -> None:
    """A mistyped name must not replace another file. A baseline with conflicts may go."""
    data = read_bytes(path) if os.path.isfile(path) else b""
    with errors_in(str(path)):
        if data.strip() and f'"{_KIND}"' not in decode_json(data)[0]:
            raise EvalSetError("it is not a baseline, so it is kept; give another file")


def save_baseline(path: Path, runs: Sequence[tuple[Plan, Results]]) -> list[str]:
    """Write the file. Returns the sets that only the old file had, and that are now unguarded."""
    old_sets: list[BaselineSet] = []
    with suppress(EvalSetError):
        old_sets = read_baseline(path)
    files = _portable_names([plan for plan, _ in runs])
    sets = [_set_json(file, *run) for file, run in zip(files, runs, strict=True)]
    sets.sort(key=lambda each: each["file"])
    text = write({"kind": _KIND, "version": VERSION, "sets": sets}) + "\n"
    write_atomically(path, [text.encode()])
    return [each.file for each in old_sets if each.file not in files]


def _set_json(file: str, plan: Plan, results: Results) -> JsonObject:
    """Sorted, without dates or answers, and with one line for each case to keep diffs short."""
    case_results = sorted(results.cases, key=lambda result: result.case.id.lower())
    saved = BaselineSet(
        file=file,
        id=plan.set_id,
        entry_point=plan.entry_point,
        judge_model=plan.judge_model,
        evaluators={id: evaluator_digest(plan, id) for id in sorted(plan.evaluators)},
        skipped_evaluators=sorted(plan.skipped),
        guessed_maximums=guessed_maximums(results.evaluators),
        cases=[_baseline_case(result) for result in case_results],
    )
    written = saved.model_dump(by_alias=True, exclude_defaults=True)
    written["cases"] = [Verbatim(write(case, INLINE)) for case in written["cases"]]
    return written


def _baseline_case(result: CaseResult) -> BaselineCase:
    lowest: dict[str, float] = {}
    for run in result.runs:
        for score in run.scores:
            value = round(score.value or 0, DECIMALS)
            lowest[score.evaluator] = min(value, lowest.get(score.evaluator, value))
    mean = result.outcome.score
    pass_rate = None
    if result.grade is Grade.FLAKY:
        pass_rate = round(100 * result.passes / len(result.runs), DECIMALS)
    return BaselineCase(
        id=result.case.id,
        name=result.case.name,
        score=None if mean is None else round(mean, DECIMALS),
        scores=dict(sorted(lowest.items())),
        crashed=result.outcome.status is Status.CRASHED,
        pass_rate=pass_rate,
        digest=LiveIdentity(result.case).content,
    )


def _portable_names(plans: Sequence[Plan]) -> list[str]:
    """Each set's path from the folder that holds all their projects: the same on any machine."""
    roots = [os.path.abspath(plan.document.workspace.root()) for plan in plans]
    try:
        common = os.path.commonpath(roots)
    except ValueError:
        raise EvalSetError("sets on different drives cannot share a baseline") from None
    return [Path(os.path.relpath(plan.path, common)).as_posix() for plan in plans]
