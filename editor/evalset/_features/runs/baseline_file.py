"""The baseline: each case's accepted scores, in a file to commit."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from evalset._base.atomic_write import write_atomically
from evalset._base.encoding import decode_json
from evalset._base.errors import EvalSetError, errors_in
from evalset._base.files import read_bytes
from evalset._base.stored import Percent, Stored, read_stored
from evalset._document.state import Case
from evalset._features.runs.plan import Plan
from evalset._features.runs.results import CaseResult, Results
from evalset._features.runs.snapshot import digest
from evalset._json.parse import read_value
from evalset._json.style import INLINE
from evalset._json.values import get_at
from evalset._json.write import Verbatim, write

VERSION = 1
DECIMALS = 6
_KIND = "evalset-baseline"
_DIGEST_LENGTH = 12
SAVE_AGAIN = "save it again with --save-baseline"


class BaselineCase(Stored):
    id: str
    name: str
    score: Percent | None
    scores: dict[str, Percent]  # by evaluator; of repeated runs, the lowest
    crashed: bool = False
    pass_rate: Percent | None = None  # only of a flaky case
    digest: str


class BaselineSet(Stored):
    file: str
    id: str
    entry_point: str
    evaluators: dict[str, str]  # their digests
    skipped_evaluators: list[str] = []  # noqa: RUF012
    cases: list[BaselineCase]


class _Baseline(Stored):
    sets: list[BaselineSet]


def case_digest(case: Case) -> str:
    return digest(case.node.peek())[:_DIGEST_LENGTH]


def evaluator_digest(plan: Plan, id: str) -> str:
    return plan.snapshot.digests.get(id, "")[:_DIGEST_LENGTH]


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
    if os.path.isfile(path) and (data := read_bytes(path)).strip():
        with errors_in(str(path)):
            if f'"{_KIND}"' not in decode_json(data)[0]:
                raise EvalSetError("it is not a baseline, so it is kept; give another file")


def save_baseline(path: Path, runs: Sequence[tuple[Plan, Results]]) -> list[str]:
    """Returns the sets that only the replaced file had: the gate no longer covers them."""
    earlier: list[BaselineSet] = []
    with suppress(EvalSetError):
        earlier = read_baseline(path)
    write_atomically(path, [baseline_text(runs).encode()])
    files = _portable_names([plan for plan, _ in runs])
    return [each.file for each in earlier if each.file not in files]


def baseline_text(runs: Sequence[tuple[Plan, Results]]) -> str:
    """Sorted, without dates or answers, and with one line for each case to keep diffs short."""
    files = _portable_names([plan for plan, _ in runs])
    sets = []
    for file, (plan, results) in sorted(zip(files, runs, strict=True), key=lambda pair: pair[0]):
        saved = BaselineSet(
            file=file,
            id=plan.set_id,
            entry_point=plan.entry_point,
            evaluators={id: evaluator_digest(plan, id) for id in sorted(plan.evaluators)},
            skipped_evaluators=sorted(plan.skipped),
            cases=[_case(each) for each in sorted(results.cases, key=lambda r: r.case.id.lower())],
        ).model_dump(by_alias=True, exclude_defaults=True)
        sets.append(saved | {"cases": [Verbatim(write(case, INLINE)) for case in saved["cases"]]})
    return write({"kind": _KIND, "version": VERSION, "sets": sets}) + "\n"


def _case(result: CaseResult) -> BaselineCase:
    lowest: dict[str, float] = {}
    for score in (score for run in result.runs for score in run.scores):
        value = round(score.value or 0, DECIMALS)
        lowest[score.evaluator] = min(value, lowest.get(score.evaluator, value))
    mean, rate = result.outcome.score, round(100 * result.passes / len(result.runs), DECIMALS)
    return BaselineCase(
        id=result.case.id,
        name=result.case.name,
        score=None if mean is None else round(mean, DECIMALS),
        scores=dict(sorted(lowest.items())),
        crashed=result.outcome.status == "crashed",
        pass_rate=rate if result.grade == "flaky" else None,
        digest=case_digest(result.case),
    )


def _portable_names(plans: Sequence[Plan]) -> list[str]:
    """Each set's path from the folder that holds all their projects: the same on any machine."""
    roots = [os.path.abspath(plan.document.workspace.root()) for plan in plans]
    try:
        common = os.path.commonpath(roots)
    except ValueError:
        raise EvalSetError("sets on different drives cannot share a baseline") from None
    return [Path(os.path.relpath(plan.path, common)).as_posix() for plan in plans]
