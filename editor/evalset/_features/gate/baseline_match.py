"""Matching a baseline with today's sets: which line belongs to which case, and what differs."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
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
        """Whether there is anything to compare with, under the run's choice of evaluators."""
        return any(line.saved.scores.keys() - self.plan.skipped for line in self.lines.values())

    @property
    def percent_scales(self) -> set[str]:
        """The evaluators whose scores were read as 0 to 100, and must be read so again."""
        return {id for id, maximum in self.guessed_maximums.items() if maximum == 100}

    def scale_factors(self, results: Results) -> dict[str, float]:
        """Find the evaluators whose full score turned out to differ from the baseline's guess."""
        factors = {}
        for total in results.evaluators:
            id = total.evaluator
            evaluator = self.plan.snapshot.evaluators.get(id)
            old = self.guessed_maximums.get(id)
            new = total.guessed_maximum or (evaluator and evaluator.full_score)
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
    """Raises if the two cannot be compared. An update may replace a set's id and all its cases."""
    file = read_baseline(path)
    with errors_in(str(path)):
        matching = _Matching(file, plans)
        matching.require_related(to_update=to_update)
        matching.require_one_line_a_case()
        sets = [matching.set_baseline(position) for position in range(len(plans))]
        for position, baseline in enumerate(sets):
            if baseline.saved is not None:
                if not to_update:
                    matching.require_same_set(position)
                _require_same_conditions(baseline.plan, baseline.saved)
    return BaselineMatch(file, sets, matching.other_sets(), matching.removed_sets(), matching.root)


class _Matching:
    """The baseline against the sets of the run, followed by its other sets that are on disk."""

    def __init__(self, file: BaselineFile, plans: Sequence[RunPlan]) -> None:
        self._file = file
        self._plans = plans
        self._cases = [plan.document.cases for plan in plans]
        self._same_sets: dict[int, int] = {}  # the position of each set in the baseline
        self._paths = [_find_file(saved, plans) for saved in file.sets]
        for position, plan in enumerate(plans):
            own = self._find_own_set(plan)
            if own is not None:
                self._same_sets[position] = own
        for own, path in enumerate(self._paths):
            if path is not None and own not in self._same_sets.values():
                self._add_other_set(own, path)
        self._origins = match_across_sets(
            [saved.identities for saved in file.sets],
            [identities(cases) for cases in self._cases],
            self._same_sets,
        )
        for place, origin in list(self._origins.items()):
            if self._is_move(place, origin) and not self._share_an_agent(place, origin):
                del self._origins[place]
        self._targets = {origin: place for place, origin in self._origins.items()}

    def _find_own_set(self, plan: RunPlan) -> int | None:
        """Go by the end of its path, or by its id if the file has moved."""
        path = Path(os.path.abspath(plan.path))
        folded = path.as_posix().casefold()
        by_path = []
        by_id = []
        for position, saved in enumerate(self._file.sets):
            if folded.endswith(f"/{saved.file.casefold()}"):
                by_path.append((len(saved.file), str(path).endswith(saved.file), position))
            elif saved.id == plan.set_id and self._paths[position] is None:
                by_id.append(position)
        if by_path:
            return max(by_path)[-1]
        if len(by_id) == 1 and by_id[0] not in self._same_sets.values():
            return by_id[0]
        return None

    def _add_other_set(self, own: int, path: Path) -> None:
        """Its cases show which have moved. A file that is no longer a set counts as removed."""
        cases: Sequence[DocumentCase] = ()
        with suppress(EvalSetError):
            try:
                cases = Document.open(path).cases
            except NotASetError:
                return
        self._same_sets[len(self._cases)] = own
        self._cases.append(tuple(cases))

    def _is_move(self, place: CasePlace, origin: CasePlace) -> bool:
        return self._same_sets.get(place.set) != origin.set

    def _share_an_agent(self, place: CasePlace, origin: CasePlace) -> bool:
        if place.set < len(self._plans):
            entry_point = self._plans[place.set].entry_point
        else:
            entry_point = self._file.sets[self._same_sets[place.set]].entry_point
        return entry_point in ("", self._file.sets[origin.set].entry_point)

    @property
    def root(self) -> Path | None:
        for saved, path in zip(self._file.sets, self._paths, strict=True):
            if path is not None:
                return path.parents[len(Path(saved.file).parts) - 1]
        return None

    def require_related(self, *, to_update: bool) -> None:
        """It must have a set of the run, or most of its cases. To update, any set will do."""
        run_count = len(self._plans)
        has_set = any(to_update or position < run_count for position in self._same_sets)
        matched = sum(place.set < run_count for place in self._origins)
        if not has_set and 2 * matched <= sum(map(len, self._cases[:run_count])):
            files = ", ".join(each.file for each in self._file.sets) or "no set"
            raise EvalSetError(f"it is the baseline of another set ({files}); {SAVE_AGAIN}")

    def require_one_line_a_case(self) -> None:
        """A set may repeat an id, so a second line is wrong only if no case is left for it."""
        for own, saved in enumerate(self._file.sets):
            lines_by_id: dict[str, list[CasePlace]] = {}
            for position, line in enumerate(saved.cases):
                lines_by_id.setdefault(line.id.lower(), []).append(CasePlace(own, position))
            for places in lines_by_id.values():
                spare = [place for place in places if place not in self._targets]
                if spare and len(places) > 1:
                    raise self._file.error_at(
                        ("sets", own, "cases", spare[-1].case),
                        f'it has {len(places)} lines for the case "{self._line(spare[-1]).label}"; '
                        f"delete the wrong one, or {SAVE_AGAIN}",
                    )

    def require_same_set(self, position: int) -> None:
        plan, own = self._plans[position], self._same_sets[position]
        saved = self._file.sets[own]
        if not saved.cases:
            return
        cause = ""
        if saved.id != plan.set_id:
            cause = "has another id"
        elif not any(origin.set == own for origin in self._targets):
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
        own = self._same_sets.get(position)
        baseline = SetBaseline(plan, None if own is None else self._file.sets[own])
        sources = {} if own is None else {own: self._file.sets[own]}
        for at, case in enumerate(plan.document.cases):
            origin = self._origins.get(CasePlace(position, at))
            if origin is not None:
                source = sources.setdefault(origin.set, self._file.sets[origin.set])
                is_moved = origin.set != own
                line = _matched_line(plan, case, self._line(origin), source, is_moved=is_moved)
                baseline.lines[case.key] = line
        for source in sources.values():
            _require_same_judge(plan, source)
            baseline.guessed_maximums = _guessed_maximums(plan, source) | baseline.guessed_maximums
        if own is not None:
            for at, saved in enumerate(self._file.sets[own].cases):
                if CasePlace(own, at) not in self._targets:
                    baseline.removed.append(saved.label)
        return baseline

    def other_sets(self) -> list[BaselineSet]:
        others = []
        for position in range(len(self._plans), len(self._cases)):
            own = self._same_sets[position]
            saved = self._file.sets[own]
            origins = [CasePlace(own, at) for at in range(len(saved.cases))]
            kept = [origin for origin in origins if not self._has_moved_with_run(origin)]
            for origin, place in self._targets.items():
                if place.set == position and self._has_moved_with_run(origin):
                    kept.append(origin)
            others.append(saved.with_cases([self._line(origin) for origin in kept]))
        return others

    def _has_moved_with_run(self, origin: CasePlace) -> bool:
        """Whether its case has moved, other than between two sets that do not run."""
        place = self._targets.get(origin)
        if place is None or not self._is_move(place, origin):
            return False
        other_sets = [own for at, own in self._same_sets.items() if at >= len(self._plans)]
        return place.set < len(self._plans) or origin.set not in other_sets

    def removed_sets(self) -> list[BaselineSet]:
        found = set(self._same_sets.values())
        return [saved for own, saved in enumerate(self._file.sets) if own not in found]


def _find_file(saved: BaselineSet, plans: Sequence[RunPlan]) -> Path | None:
    folders: dict[Path, None] = {}  # in order, the nearest first
    for plan in plans:
        folders |= dict.fromkeys(Path(os.path.abspath(plan.path)).parents)
    paths = (folder / saved.file for folder in folders)
    return next(filter(os.path.exists, paths), None)


def _matched_line(
    plan: RunPlan, case: DocumentCase, saved: BaselineCase, source: BaselineSet, *, is_moved: bool
) -> MatchedLine:
    value = case.node.peek()
    digests = [LiveIdentity(case).content]
    if is_moved and isinstance(value, dict):  # a legacy case names its set
        as_before = {**value, actual_key(value, "evalSetId"): source.id}
        digests.append(scoring_digest(as_before)[:DIGEST_LENGTH])
    running = CaseCriteria(value, plan.document.format).running_evaluators(plan.evaluators)
    is_unknown = bool(saved.scores) and not saved.scores.keys() >= set(running)
    is_changed = any(source.evaluators.get(id) != evaluator_digest(plan, id) for id in running)
    if is_moved and running and saved.scores:
        saved = _for_evaluators(saved, [*running, *plan.skipped])
    return MatchedLine(saved, is_moved, saved.digest not in digests, is_unknown or is_changed)


def _for_evaluators(saved: BaselineCase, ids: Collection[str]) -> BaselineCase:
    """Compare a moved case by the evaluators that both sets have, or else by its mean."""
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
    """Two models score the same answer differently, so a drop would say nothing of the agent."""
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
    """The first baselines did not record scales. Scores such as 4 and 5 were ratings, not 4%."""
    maximums: dict[str, float] = dict(saved.guessed_maximums)
    for id, evaluator in plan.snapshot.evaluators.items():
        highest = max((case.scores.get(id, 0) for case in saved.cases), default=0)
        if evaluator.full_score is None and 1 < highest <= _HIGHEST_RATING:
            maximums.setdefault(id, 100)
    return maximums
