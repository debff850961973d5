"""Matching a baseline with today's sets: which line belongs to which case, and what differs."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError, errors_in
from evalset._document.case_matching import (
    DIGEST_LENGTH,
    CasePlace,
    LiveIdentity,
    identities,
    match_across_sets,
)
from evalset._document.document import Document
from evalset._document.state import CaseKey, DocumentCase, NotASetError
from evalset._features.gate.baseline_file import (
    SAVE_AGAIN,
    BaselineCase,
    BaselineFile,
    BaselineSet,
    read_baseline,
)
from evalset._features.gate.mismatches import Mismatch, MismatchKind
from evalset._features.runs.plan import RunPlan
from evalset._features.runs.results import Results
from evalset._model.criteria import CaseCriteria
from evalset._model.equivalence import scoring_digest
from evalset._model.keys import actual_key

_HIGHEST_RATING = 10


class MatchedLine(NamedTuple):
    """A case's line in the baseline."""

    saved: BaselineCase
    is_moved: bool  # from another set
    is_case_edited: bool
    has_other_evaluators: bool  # one that scores it was edited or added

    @property
    def is_edited(self) -> bool:
        return self.is_case_edited or self.has_other_evaluators


@dataclass
class SetBaseline:
    """The part of a baseline that belongs to one set. It covers cases that do not run, too."""

    plan: RunPlan
    saved: BaselineSet | None  # None if the set is new
    lines: dict[CaseKey, MatchedLine] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)  # the names of cases
    guessed_maximums: dict[str, float] = field(default_factory=dict)

    @property
    def has_scores(self) -> bool:
        """Whether any line has a score from an evaluator that this run does not skip."""
        return any(line.saved.scores.keys() - self.plan.skipped for line in self.lines.values())

    @property
    def percent_scales(self) -> set[str]:
        """The evaluators whose scores were read as 0 to 100, and must be read so again."""
        return {id for id, maximum in self.guessed_maximums.items() if maximum == 100}

    def scale_factors(self, results: Results) -> dict[str, float]:
        """Return a factor for each evaluator whose full score differs from the baseline's guess."""
        factors = {}
        for total in results.evaluators:
            id = total.evaluator
            evaluator = self.plan.snapshot.evaluators.get(id)
            old = self.guessed_maximums.get(id)
            known_maximum = evaluator.full_score if evaluator else None
            new = total.guessed_maximum or known_maximum
            has_points = any(line.saved.scores.get(id) for line in self.lines.values())
            if old and new and old != new and has_points:
                factors[id] = old / new
        return factors

    def mismatches(self) -> list[Mismatch]:
        found = [Mismatch(MismatchKind.REMOVED_CASE, name) for name in self.removed]
        if self.saved is not None:
            found += _evaluator_mismatches(self.plan, self.saved)
        elif self.plan.document.cases:
            found.append(Mismatch(MismatchKind.NEW_SET, self.plan.path.as_posix()))
        for case in self.plan.document.cases:
            line = self.lines.get(case.key)
            if line is None:
                if not self.plan.is_filtered_out:  # such a set is saved without its cases
                    found.append(Mismatch(MismatchKind.NEW_CASE, case.label))
            elif line.is_case_edited:
                found.append(Mismatch(MismatchKind.EDITED_CASE, case.label))
            elif line.is_moved:
                found.append(Mismatch(MismatchKind.MOVED_CASE, case.label))
        return found


def _evaluator_mismatches(plan: RunPlan, saved: BaselineSet) -> list[Mismatch]:
    found = []
    attached = [*plan.evaluators, *plan.skipped]
    for id in [*saved.evaluators, *saved.skipped_evaluators]:
        if id not in attached:
            found.append(Mismatch(MismatchKind.DETACHED_EVALUATOR, id))
        elif id in saved.evaluators and saved.evaluators[id] != evaluator_digest(plan, id):
            found.append(Mismatch(MismatchKind.EDITED_EVALUATOR, id))
    for id in attached:
        if id not in saved.evaluators and id not in saved.skipped_evaluators:
            found.append(Mismatch(MismatchKind.NEW_EVALUATOR, id))
    return found


def evaluator_digest(plan: RunPlan, id: str) -> str:
    return plan.snapshot.digests.get(id, "")[:DIGEST_LENGTH]


class BaselineMatch(NamedTuple):
    file: BaselineFile
    sets: list[SetBaseline]  # one for each plan
    others: list[BaselineSet]  # those on disk that do not run, after any moves of their cases
    removed: list[BaselineSet]
    root: Path | None  # the folder that the baseline's paths start from, if that is known

    def removed_set_mismatches(self) -> list[Mismatch]:
        return [Mismatch(MismatchKind.REMOVED_SET, each.file) for each in self.removed]

    def other_mismatches(self) -> list[Mismatch]:
        """List what belongs to no set of the run."""
        not_run = [Mismatch(MismatchKind.SET_NOT_RUN, each.file) for each in self.others]
        return [*self.removed_set_mismatches(), *not_run]


def match_baseline(
    path: Path, plans: Sequence[RunPlan], *, to_update: bool = False
) -> BaselineMatch:
    """Read the baseline and match it with the planned sets. Raises if they cannot be compared.

    With `to_update`, a set may have another id, and none of its old cases.
    """
    file = read_baseline(path)
    with errors_in(str(path)):
        matching = _Matching(file, plans)
        matching.require_related(to_update=to_update)
        matching.require_one_line_per_case()
        sets = [matching.set_baseline(position) for position in range(len(plans))]
        for position, baseline in enumerate(sets):
            if baseline.saved is not None:
                if not to_update:
                    matching.require_same_set(position)
                _require_same_conditions(baseline.plan, baseline.saved)
    return BaselineMatch(file, sets, matching.other_sets(), matching.removed_sets(), matching.root)


class _Matching:
    """Matches the baseline's sets and lines with today's sets and cases.

    Today's sets are those of the run, followed by the baseline's other sets that are on disk.
    A `position` counts today's sets, and a `saved_position` counts the baseline's. A `place` is
    where a case is today, and an `origin` is where its line is in the baseline.
    """

    def __init__(self, file: BaselineFile, plans: Sequence[RunPlan]) -> None:
        self._file = file
        self._plans = plans
        self._cases = [plan.document.cases for plan in plans]
        self._saved_positions: dict[int, int] = {}  # by today's position
        self._paths = [_find_file(saved, plans) for saved in file.sets]
        for position, plan in enumerate(plans):
            saved_position = self._find_saved_set(plan)
            if saved_position is not None:
                self._saved_positions[position] = saved_position
        for saved_position, path in enumerate(self._paths):
            if path is not None and saved_position not in self._saved_positions.values():
                self._add_other_set(saved_position, path)
        self._origins = match_across_sets(
            [saved.identities for saved in file.sets],
            [identities(cases) for cases in self._cases],
            self._saved_positions,
        )
        for place, origin in list(self._origins.items()):
            if self._is_move(place, origin) and not self._share_an_agent(place, origin):
                del self._origins[place]
        self._places = {origin: place for place, origin in self._origins.items()}

    def _find_saved_set(self, plan: RunPlan) -> int | None:
        """Find the set in the baseline by the end of its path, or by its id if it has moved."""
        path = Path(os.path.abspath(plan.path))
        folded = path.as_posix().casefold()
        ranks_by_path: dict[int, tuple[int, bool]] = {}
        by_id = []
        for position, saved in enumerate(self._file.sets):
            if folded.endswith(f"/{saved.file.casefold()}"):
                has_same_spelling = str(path).endswith(saved.file)
                ranks_by_path[position] = (len(saved.file), has_same_spelling)
            elif saved.id == plan.set_id and self._paths[position] is None:
                by_id.append(position)
        if ranks_by_path:  # the longest path wins, then the same spelling, and then the last set
            return max(ranks_by_path, key=lambda position: (ranks_by_path[position], position))
        if len(by_id) == 1 and by_id[0] not in self._saved_positions.values():
            return by_id[0]
        return None

    def _add_other_set(self, saved_position: int, path: Path) -> None:
        """Add a set that does not run, to find the cases that have moved to it or from it."""
        cases: Sequence[DocumentCase]
        try:
            cases = Document.open(path).cases
        except NotASetError:
            return  # it counts as removed
        except EvalSetError:
            cases = ()  # it cannot be read, but it is still there
        self._saved_positions[len(self._cases)] = saved_position
        self._cases.append(tuple(cases))

    def _is_move(self, place: CasePlace, origin: CasePlace) -> bool:
        return self._saved_positions.get(place.set) != origin.set

    def _share_an_agent(self, place: CasePlace, origin: CasePlace) -> bool:
        if place.set < len(self._plans):
            entry_point = self._plans[place.set].entry_point
        else:
            entry_point = self._file.sets[self._saved_positions[place.set]].entry_point
        return entry_point in ("", self._file.sets[origin.set].entry_point)

    @property
    def root(self) -> Path | None:
        """The folder that the baseline's paths start from, if any of its sets is on disk."""
        for saved, path in zip(self._file.sets, self._paths, strict=True):
            if path is not None:
                return path.parents[len(Path(saved.file).parts) - 1]
        return None

    def require_related(self, *, to_update: bool) -> None:
        """Raise unless the baseline has one of the run's sets, or most of the run's cases.

        For an update, it is enough that one of the baseline's sets is on disk.
        """
        run_count = len(self._plans)
        has_set = any(to_update or position < run_count for position in self._saved_positions)
        matched_count = sum(place.set < run_count for place in self._origins)
        case_count = sum(len(cases) for cases in self._cases[:run_count])
        has_most_cases = 2 * matched_count > case_count
        if not has_set and not has_most_cases:
            files = ", ".join(each.file for each in self._file.sets) or "no set"
            raise EvalSetError(f"it is the baseline of another set ({files}); {SAVE_AGAIN}")

    def require_one_line_per_case(self) -> None:
        """Raise if lines share an id and one of them has no case. A set may repeat an id."""
        for saved_position, saved in enumerate(self._file.sets):
            lines_by_id: dict[str, list[CasePlace]] = {}
            for index, line in enumerate(saved.cases):
                lines_by_id.setdefault(line.id.lower(), []).append(CasePlace(saved_position, index))
            for origins in lines_by_id.values():
                spare = [origin for origin in origins if origin not in self._places]
                if spare and len(origins) > 1:
                    label = self._line(spare[-1]).label
                    raise self._file.error_at(
                        ("sets", saved_position, "cases", spare[-1].case),
                        f'it has {len(origins)} lines for the case "{label}"; '
                        f"delete the wrong one, or {SAVE_AGAIN}",
                    )

    def require_same_set(self, position: int) -> None:
        """Raise if the set has another id than in the baseline, or none of its old cases."""
        plan = self._plans[position]
        saved_position = self._saved_positions[position]
        saved = self._file.sets[saved_position]
        if not saved.cases:
            return
        cause = ""
        if saved.id != plan.set_id:
            cause = "has another id"
        elif not any(origin.set == saved_position for origin in self._places):
            cause = "has none of its cases"
        if cause:
            raise EvalSetError(
                f"it is the baseline of another set: {plan.path} {cause}; "
                f"accept that with --update-baseline, or {SAVE_AGAIN}"
            )

    def _line(self, origin: CasePlace) -> BaselineCase:
        return self._file.sets[origin.set].cases[origin.case]

    def set_baseline(self, position: int) -> SetBaseline:
        plan = self._plans[position]
        saved_position = self._saved_positions.get(position)
        baseline = SetBaseline(plan, saved=None)
        sources: dict[int, BaselineSet] = {}  # its own saved set, then those that cases moved from
        if saved_position is not None:
            baseline.saved = self._file.sets[saved_position]
            sources[saved_position] = baseline.saved
        for index, case in enumerate(plan.document.cases):
            origin = self._origins.get(CasePlace(position, index))
            if origin is not None:
                source = sources.setdefault(origin.set, self._file.sets[origin.set])
                is_moved = origin.set != saved_position
                line = _matched_line(plan, case, self._line(origin), source, is_moved=is_moved)
                baseline.lines[case.key] = line
        for source in sources.values():
            _require_same_judge(plan, source)
            # If two sources have a guess for an evaluator, the earlier one counts.
            baseline.guessed_maximums = _guessed_maximums(plan, source) | baseline.guessed_maximums
        if saved_position is not None:
            for index, saved in enumerate(self._file.sets[saved_position].cases):
                if CasePlace(saved_position, index) not in self._places:
                    baseline.removed.append(saved.label)
        return baseline

    def other_sets(self) -> list[BaselineSet]:
        """List the sets that do not run, each with the lines that now belong to it."""
        others = []
        for position in range(len(self._plans), len(self._cases)):
            saved_position = self._saved_positions[position]
            saved = self._file.sets[saved_position]
            origins = [CasePlace(saved_position, index) for index in range(len(saved.cases))]
            kept = [origin for origin in origins if not self._has_moved_with_run(origin)]
            for origin, place in self._places.items():
                if place.set == position and self._has_moved_with_run(origin):
                    kept.append(origin)
            others.append(saved.with_cases([self._line(origin) for origin in kept]))
        return others

    def _has_moved_with_run(self, origin: CasePlace) -> bool:
        """Whether the line's case has moved. A move between two sets that do not run is ignored."""
        place = self._places.get(origin)
        if place is None or not self._is_move(place, origin):
            return False
        run_count = len(self._plans)
        not_running = []
        for position, saved_position in self._saved_positions.items():
            if position >= run_count:
                not_running.append(saved_position)
        return place.set < run_count or origin.set not in not_running

    def removed_sets(self) -> list[BaselineSet]:
        found = set(self._saved_positions.values())
        return [saved for index, saved in enumerate(self._file.sets) if index not in found]


def _find_file(saved: BaselineSet, plans: Sequence[RunPlan]) -> Path | None:
    """Look for a saved set's file from each folder above the planned sets, the nearest first."""
    searched: set[Path] = set()
    for plan in plans:
        for folder in Path(os.path.abspath(plan.path)).parents:
            if folder not in searched and os.path.exists(folder / saved.file):
                return folder / saved.file
            searched.add(folder)
    return None


def _matched_line(
    plan: RunPlan, case: DocumentCase, saved: BaselineCase, source: BaselineSet, *, is_moved: bool
) -> MatchedLine:
    value = case.node.peek()
    digests = [LiveIdentity(case).content]
    if is_moved and isinstance(value, dict):  # a legacy case names its set
        as_before = {**value, actual_key(value, "evalSetId"): source.id}
        digests.append(scoring_digest(as_before)[:DIGEST_LENGTH])
    running = CaseCriteria(value, plan.document.format).running_evaluators(plan.evaluators)
    has_new_evaluator = bool(saved.scores) and not saved.scores.keys() >= set(running)
    has_edited_evaluator = any(
        source.evaluators.get(id) != evaluator_digest(plan, id) for id in running
    )
    if is_moved and running and saved.scores:
        saved = _for_evaluators(saved, [*running, *plan.skipped])
    return MatchedLine(
        saved,
        is_moved,
        is_case_edited=saved.digest not in digests,
        has_other_evaluators=has_new_evaluator or has_edited_evaluator,
    )


def _for_evaluators(saved: BaselineCase, ids: Collection[str]) -> BaselineCase:
    """Keep a moved line's scores from these evaluators. If it has none, give each its mean."""
    if not saved.scores.keys().isdisjoint(ids):
        return saved.with_evaluators(ids)
    means = [run.mean if run.has_answer else None for run in saved.run_scores()]
    lowest = min(mean or 0 for mean in means)
    scores = {"scores": dict.fromkeys(ids, lowest), "runs": dict.fromkeys(ids, means)}
    return saved.model_copy(update=scores)


def _require_same_conditions(plan: RunPlan, saved: BaselineSet) -> None:
    if saved.cases and plan.cases and saved.entry_point != plan.entry_point:
        raise EvalSetError(
            f'it has the scores of entry point "{saved.entry_point}", not "{plan.entry_point}"; '
            "keep one baseline for each entry point"
        )
    lacking = [id for id in saved.skipped_evaluators if id in plan.evaluators]
    if lacking:
        raise EvalSetError(
            f"it was saved without {', '.join(lacking)}; run with the same --evaluator or "
            f"--no-judges, or {SAVE_AGAIN}"
        )


def _require_same_judge(plan: RunPlan, saved: BaselineSet) -> None:
    """Raise if another model judged the baseline: then the judge could be the cause of a drop."""
    shared_judges = plan.snapshot.judges.intersection(plan.evaluators, saved.evaluators)
    if not shared_judges or saved.judge_model == plan.judge_model:
        return
    if saved.judge_model:
        raise EvalSetError(
            f'it was judged by "{saved.judge_model}"; run with that --judge-model, or {SAVE_AGAIN}'
        )
    raise EvalSetError(
        f'it was judged by UiPath\'s models, not "{plan.judge_model}"; '
        f"run without a judge model, or {SAVE_AGAIN}"
    )


def _guessed_maximums(plan: RunPlan, saved: BaselineSet) -> dict[str, float]:
    """Return the full scores that were guessed when the set was saved.

    The first baselines did not record them. There, scores such as 4 and 5 are ratings that were
    read as 0 to 100.
    """
    maximums: dict[str, float] = dict(saved.guessed_maximums)
    for id, evaluator in plan.snapshot.evaluators.items():
        highest = max((case.scores.get(id, 0) for case in saved.cases), default=0)
        if evaluator.full_score is None and 1 < highest <= _HIGHEST_RATING:
            maximums.setdefault(id, 100)
    return maximums
