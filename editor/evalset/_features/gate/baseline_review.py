"""Comparing the baselines of the sets under review with their versions in git."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from evalset._base.errors import EvalSetError, errors_in
from evalset._base.files import read_bytes
from evalset._document.case_matching import CasePlace
from evalset._features.diff.git import Revision, find_revision, real_path
from evalset._features.diff.review import Baseline, ReviewedSet
from evalset._features.diff.weakenings import Weakening, WeakeningKind
from evalset._features.gate.baseline_file import (
    BaselineCase,
    BaselineSet,
    looks_like_baseline,
    match_versions,
    parse_baseline,
)
from evalset._features.gate.retry_rule import CaseRuns, Rule, RunScore, doubt_about
from evalset._features.gate.set_drop import ROUNDING
from evalset._features.runs.results import score_text


class _ChangedBaseline(NamedTuple):
    path: Path
    before: list[BaselineSet]
    after: list[BaselineSet]


def baseline_weakenings(
    sets: Sequence[ReviewedSet], against: Baseline, folder: Path | None
) -> list[Weakening]:
    """List what the changed baselines of the repository accept for these sets."""
    if against.kind != "git" or not sets:
        return []
    revision = find_revision(folder or sets[0].path or Path(), against.revision)
    by_path = {real_path(each.path): each for each in sets if each.path}
    statuses = revision.changed_files()
    found = []
    changed = []
    for path, status in statuses.items():
        if path.suffix.lower() != ".json" or path in by_path:
            continue
        try:
            baseline = _read_versions(revision, path, status)
        except EvalSetError as error:
            found.append(Weakening(WeakeningKind.UNREADABLE, path.name, detail=str(error)))
            continue
        if baseline is not None:
            changed.append(baseline)

    for baseline in _join_renamed(changed):
        names = {}
        for saved in [*baseline.before, *baseline.after]:
            paths = (parent / saved.file for parent in baseline.path.parents)
            own_path = next((each for each in paths if each in statuses or each.exists()), None)
            name = _reviewed_name(saved.file, own_path, by_path, folder)
            if name:
                names[saved.file] = name
        for each in _compare(baseline.before, baseline.after):
            if each.set in names:
                found.append(each._replace(set=names[each.set]))
    return found


def _read_versions(revision: Revision, path: Path, status: str) -> _ChangedBaseline | None:
    """Return None for any other JSON file. `status` is git's letter for the change."""
    later = None
    if status != "D":
        later = b""
        with suppress(EvalSetError):  # such as a large data file
            is_checked_out = os.path.lexists(path)
            later = read_bytes(path) if is_checked_out else revision.read_staged(path)
        if not looks_like_baseline(later):
            return None
    name = path.relative_to(revision.root).as_posix()
    earlier = b"" if status == "A" else revision.read(path)
    before: list[BaselineSet] = []
    after: list[BaselineSet] = []
    if looks_like_baseline(earlier):
        with errors_in(f"{name} in {revision.name}"):
            before = parse_baseline(earlier).sets
    if later is not None:
        with errors_in(name):
            after = parse_baseline(later).sets
    return _ChangedBaseline(path, before, after)


def _join_renamed(changed: Sequence[_ChangedBaseline]) -> list[_ChangedBaseline]:
    """Compare a new baseline with a deleted one that has one of its sets."""
    deleted = [each for each in changed if not each.after]
    joined = []
    for baseline in changed:
        if not baseline.after:
            continue
        ids = {saved.id for saved in baseline.after}
        old = next((each for each in deleted if ids & {saved.id for saved in each.before}), None)
        if old is not None and not baseline.before:
            deleted.remove(old)
            joined.append(baseline._replace(before=old.before))
        else:
            joined.append(baseline)
    return [*joined, *deleted]


def _reviewed_name(
    file: str, path: Path | None, by_path: dict[Path, ReviewedSet], folder: Path | None
) -> str:
    """Name a baseline's set as the review does. The name is empty if it is not under review."""
    if path is None:  # the baseline is outside its project, or the set is long gone
        ending = f"/{file}"
        return next(
            (by_path[each].name for each in by_path if each.as_posix().endswith(ending)), ""
        )
    if real_path(path) in by_path:
        return by_path[real_path(path)].name
    if folder is not None and path.is_relative_to(real_path(folder)):
        return Path(os.path.relpath(path, real_path(folder))).as_posix()
    return ""


def _compare(before: Sequence[BaselineSet], after: Sequence[BaselineSet]) -> Iterator[Weakening]:
    match = match_versions(before, after)
    for new, old in match.sets.items():
        judges = [each.judge_model or "UiPath's models" for each in (before[old], after[new])]
        if judges[0] != judges[1]:
            detail = f"was {judges[0]}, is now {judges[1]}"
            yield Weakening(WeakeningKind.OTHER_JUDGE, after[new].file, after[new].file, detail)

    for position, saved in enumerate(after):
        for at, line in enumerate(saved.cases):
            origin = match.lines.get(CasePlace(position, at))
            if origin is None:
                if _is_failing(line.run_scores()):
                    yield Weakening(
                        WeakeningKind.NEW_FAILING, line.label, saved.file, f"is {_record(line)}"
                    )
                continue
            source = before[origin.set]
            old_line = source.cases[origin.case].rescaled(_scale_factors(source, saved))
            detail = f"was {_record(old_line)}, is now {_record(line)}"
            if source.judge_model != saved.judge_model:
                detail += ", by another judge"
            kind = _kind_of_drop(old_line, line)
            if kind is not None:
                yield Weakening(kind, line.label, saved.file, detail)
            lost = old_line.scores.keys() - line.scores.keys()
            is_detached = lost <= source.evaluators.keys() - saved.evaluators.keys()
            if lost and not (is_detached and match.sets.get(position) == origin.set):
                detail = f"no longer scored by {', '.join(sorted(lost))}"
                yield Weakening(WeakeningKind.CHECKS_LESS, line.label, saved.file, detail)

    for new, old in match.sets.items():
        for id in before[old].evaluators:
            if id not in after[new].evaluators:
                yield Weakening(WeakeningKind.DETACHED_EVALUATOR, id, after[new].file)

    kept = set(match.lines.values())
    files = {old: after[new].file for new, old in match.sets.items()}
    for position, saved in enumerate(before):
        for at, line in enumerate(saved.cases):
            if CasePlace(position, at) not in kept:
                detail = f"no longer in the baseline, where it was {_record(line)}"
                file = files.get(position, saved.file)
                yield Weakening(WeakeningKind.REMOVED, line.label, file, detail)


def _scale_factors(before: BaselineSet, after: BaselineSet) -> dict[str, float]:
    factors = {}
    for id, maximum in before.guessed_maximums.items():
        if after.guessed_maximums.get(id, maximum) != maximum:
            factors[id] = maximum / after.guessed_maximums[id]
    return factors


def _kind_of_drop(old: BaselineCase, new: BaselineCase) -> WeakeningKind | None:
    before, now = old.run_scores(), new.run_scores()
    if not before or not now:
        return None
    if _is_failing(now) and not _is_failing(before):
        return WeakeningKind.NOW_FAILING
    if old.scores.keys() & new.scores.keys():  # a lost evaluator is reported as that
        old = old.with_evaluators(new.scores)
        before, now = old.run_scores(), new.with_evaluators(old.scores).run_scores()
    if doubt_about(CaseRuns(before, now, may_be_judged=True), Rule(retries=0, repeat=len(now))):
        return WeakeningKind.CLEARLY_LOWER
    has_lower_worst = any(new.scores.get(id, 100) + ROUNDING < old.scores[id] for id in old.scores)
    if _mean(now) + ROUNDING < _mean(before) or has_lower_worst or new.crashed > old.crashed:
        return WeakeningKind.LOWER
    return None


def _mean(runs: Sequence[RunScore]) -> float:
    return fmean(run.mean for run in runs)


def _passes(runs: Sequence[RunScore]) -> int:
    return sum(run.mean + ROUNDING >= 100 for run in runs)


def _is_failing(runs: Sequence[RunScore]) -> bool:
    return 2 * _passes(runs) < len(runs)


def _record(line: BaselineCase) -> str:
    """Write a text such as "80 (passed 4 of 5 runs)"."""
    runs = line.run_scores()
    if not runs:
        return "not scored"
    if not any(run.has_answer for run in runs):
        return "crashing"
    if not line.runs:  # version 1
        return score_text(line.score)
    score = score_text(_mean(runs))
    if len(runs) > 1 and 0 < _passes(runs) < len(runs):
        return f"{score} (passed {_passes(runs)} of {len(runs)} runs)"
    return score
