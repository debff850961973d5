"""Comparing the baselines of the sets under review with their versions in git."""

import os
from collections.abc import Container, Iterator, Sequence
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
    """List the ways in which the repository's changed baselines now ask less of these sets."""
    if against.kind != "git" or not sets:
        return []
    revision = find_revision(folder or sets[0].path or Path(), against.revision)
    by_path = {real_path(each.path): each for each in sets if each.path}
    git_statuses = revision.changed_files()
    found = []
    changed = []
    for path, status in git_statuses.items():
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
            set_path = _find_set_file(saved.file, baseline.path, git_statuses)
            name = _reviewed_name(saved.file, set_path, by_path, folder)
            if name:
                names[saved.file] = name
        for weakening in _compare(baseline.before, baseline.after):
            if weakening.set in names:
                found.append(weakening._replace(set=names[weakening.set]))
    return found


def _find_set_file(file: str, baseline_path: Path, changed_files: Container[Path]) -> Path | None:
    """Look for a set from each folder above its baseline. Git still knows a deleted one."""
    for folder in baseline_path.parents:
        path = folder / file
        if path in changed_files or path.exists():
            return path
    return None


def _read_versions(revision: Revision, path: Path, status: str) -> _ChangedBaseline | None:
    """Read a baseline before and after the change. Returns None for any other JSON file.

    `status` is git's letter for the change: "A" for added, and "D" for deleted.
    """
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
    """Take a new baseline and a deleted one as a rename, if they have a set in common."""
    deleted = [each for each in changed if not each.after]
    joined = []
    for baseline in changed:
        if not baseline.after:
            continue
        old = _first_with_any_set(deleted, {saved.id for saved in baseline.after})
        if old is not None and not baseline.before:
            deleted.remove(old)
            joined.append(baseline._replace(before=old.before))
        else:
            joined.append(baseline)
    return [*joined, *deleted]


def _first_with_any_set(
    deleted: Sequence[_ChangedBaseline], set_ids: Container[str]
) -> _ChangedBaseline | None:
    for baseline in deleted:
        if any(saved.id in set_ids for saved in baseline.before):
            return baseline
    return None


def _reviewed_name(
    file: str, path: Path | None, by_path: dict[Path, ReviewedSet], folder: Path | None
) -> str:
    """Name a baseline's set as the review does. The name is empty if it is not under review."""
    if path is None:  # the baseline is outside its project, or the set was deleted earlier
        for reviewed_path, reviewed in by_path.items():
            if reviewed_path.as_posix().endswith(f"/{file}"):
                return reviewed.name
        return ""
    if real_path(path) in by_path:
        return by_path[real_path(path)].name
    if folder is not None and path.is_relative_to(real_path(folder)):
        return Path(os.path.relpath(path, real_path(folder))).as_posix()
    return ""


def _compare(before: Sequence[BaselineSet], after: Sequence[BaselineSet]) -> Iterator[Weakening]:
    match = match_versions(before, after)
    for new, old in match.sets.items():
        old_judge = before[old].judge_model or "UiPath's models"
        new_judge = after[new].judge_model or "UiPath's models"
        if old_judge != new_judge:
            file = after[new].file
            detail = f"was {old_judge}, is now {new_judge}"
            yield Weakening(WeakeningKind.OTHER_JUDGE, name=file, set=file, detail=detail)

    for position, saved in enumerate(after):
        for index, line in enumerate(saved.cases):
            origin = match.lines.get(CasePlace(position, index))
            if origin is None:
                if _is_failing(line.run_scores()):
                    yield Weakening(
                        WeakeningKind.NEW_FAILING,
                        line.label,
                        saved.file,
                        f"is {_line_summary(line)}",
                    )
                continue
            source = before[origin.set]
            old_line = source.cases[origin.case].rescaled(_scale_factors(source, saved))
            detail = f"was {_line_summary(old_line)}, is now {_line_summary(line)}"
            if source.judge_model != saved.judge_model:
                detail += ", by another judge"
            kind = _kind_of_drop(old_line, line)
            if kind is not None:
                yield Weakening(kind, line.label, saved.file, detail)
            lost = old_line.scores.keys() - line.scores.keys()
            detached = source.evaluators.keys() - saved.evaluators.keys()
            is_in_same_set = match.sets.get(position) == origin.set
            is_reported_as_detached = is_in_same_set and lost <= detached
            if lost and not is_reported_as_detached:
                detail = f"no longer scored by {', '.join(sorted(lost))}"
                yield Weakening(WeakeningKind.CHECKS_LESS, line.label, saved.file, detail)

    for new, old in match.sets.items():
        for id in before[old].evaluators:
            if id not in after[new].evaluators:
                yield Weakening(WeakeningKind.DETACHED_EVALUATOR, id, after[new].file)

    kept = set(match.lines.values())
    files = {old: after[new].file for new, old in match.sets.items()}
    for position, saved in enumerate(before):
        for index, line in enumerate(saved.cases):
            if CasePlace(position, index) not in kept:
                detail = f"no longer in the baseline, where it was {_line_summary(line)}"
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
    if old.scores.keys() & new.scores.keys():  # a lost evaluator is reported separately
        old = old.with_evaluators(new.scores)
        before, now = old.run_scores(), new.with_evaluators(old.scores).run_scores()
    if doubt_about(CaseRuns(before, now, may_be_judged=True), Rule(retries=0, repeat=len(now))):
        return WeakeningKind.CLEARLY_LOWER
    has_lower_worst = any(new.scores.get(id, 100) + ROUNDING < old.scores[id] for id in old.scores)
    has_lower_mean = _mean(now) + ROUNDING < _mean(before)
    has_new_crash = new.crashed and not old.crashed
    if has_lower_mean or has_lower_worst or has_new_crash:
        return WeakeningKind.LOWER
    return None


def _mean(runs: Sequence[RunScore]) -> float:
    return fmean(run.mean for run in runs)


def _count_passes(runs: Sequence[RunScore]) -> int:
    return sum(run.mean + ROUNDING >= 100 for run in runs)


def _is_failing(runs: Sequence[RunScore]) -> bool:
    """Whether fewer than half of the runs passed."""
    return 2 * _count_passes(runs) < len(runs)


def _line_summary(line: BaselineCase) -> str:
    """Write a text such as "80 (passed 4 of 5 runs)"."""
    runs = line.run_scores()
    if not runs:
        return "not scored"
    if not any(run.has_answer for run in runs):
        return "crashing"
    if not line.runs:  # version 1
        return score_text(line.score)
    score = score_text(_mean(runs))
    if len(runs) > 1 and 0 < _count_passes(runs) < len(runs):
        return f"{score} (passed {_count_passes(runs)} of {len(runs)} runs)"
    return score
