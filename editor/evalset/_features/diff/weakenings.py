"""What a change accepts: the ways in which the tests ask less of the agent than before.

This module finds them by comparing the sets. The gate finds more by comparing baseline scores.
"""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from typing import NamedTuple, TypeAlias

from evalset._base.text import pluralize
from evalset._document.case_matching import identities, match_moved_cases
from evalset._document.state import DocumentCase
from evalset._features.diff.cases import SetVersion, compare_case
from evalset._features.diff.changes import Row
from evalset._features.diff.review import Baseline, ReviewedSet
from evalset._features.diff.sets import SetDiff
from evalset._model.criteria import CaseCriteria

_EXPECTATIONS = ("response", "output", "behavior", "criteria")


class WeakeningKind(Enum):
    """The kinds, the most serious first. Each has a noun, and its singular and plural phrase."""

    UNREADABLE = ("baseline", "was not compared", "were not compared")
    NOW_FAILING = ("case", "went from passing to failing", "went from passing to failing")
    CLEARLY_LOWER = ("case", "scores clearly lower", "score clearly lower")
    REMOVED = ("case", "was removed", "were removed")
    CHECKS_LESS = ("case", "now checks less", "now check less")
    DETACHED_EVALUATOR = ("evaluator", "was detached", "were detached")
    OTHER_EXPECTATION = ("case", "expects something else", "expect something else")
    EDITED_EVALUATOR = ("evaluator", "was edited", "were edited")
    OTHER_JUDGE = ("set", "is judged by another model", "are judged by another model")
    NEW_FAILING = ("case", "is new and scores under 100", "are new and score under 100")
    LOWER = ("case", "scores lower, perhaps by chance", "score lower, perhaps by chance")

    def headline(self, count: int) -> str:
        noun, of_one, of_several = self.value
        return f"{pluralize(count, noun)} {of_one if count == 1 else of_several}"


class Weakening(NamedTuple):
    kind: WeakeningKind
    name: str  # of the case, evaluator or file
    set: str = ""
    detail: str = ""


Weakenings: TypeAlias = Mapping[WeakeningKind, Sequence[Weakening]]


def all_weakenings(
    sets: Sequence[ReviewedSet], against: Baseline, in_baselines: Sequence[Weakening]
) -> Weakenings:
    """Group the weakenings by kind. What both a set and its baseline show is listed once."""
    if against.kind != "git":
        return {}
    known = {(each.kind, each.name, each.set) for each in in_baselines}
    found = list(in_baselines)
    for each in _set_weakenings(sets):
        if (each.kind, each.name, each.set) not in known:
            found.append(each)
    groups = {kind: [each for each in found if each.kind is kind] for kind in WeakeningKind}
    return {kind: group for kind, group in groups.items() if group}


class _CaseInSet(NamedTuple):
    case: DocumentCase
    set: str
    version: SetVersion

    @property
    def evaluators(self) -> list[str]:
        """List the ids of the evaluators that score the case."""
        criteria = CaseCriteria(self.case.node.peek(), self.version.format)
        return list(criteria.running_evaluators(self.version.evaluator_ids))


def _set_weakenings(sets: Sequence[ReviewedSet]) -> Iterator[Weakening]:
    removed = []
    added = []
    edited_evaluators = set()
    for reviewed in sets:
        diff = reviewed.diff
        if diff is None:
            continue
        detached = [id for id in diff.earlier.evaluator_ids if id not in diff.later.evaluator_ids]
        for id in detached:
            yield Weakening(WeakeningKind.DETACHED_EVALUATOR, id, reviewed.name)
        edited_evaluators |= _edited_evaluators(diff)
        for case in diff.differing:
            old = _CaseInSet(case.before or case.case, reviewed.name, diff.earlier)
            new = _CaseInSet(case.after or case.case, reviewed.name, diff.later)
            if case.after is None:
                removed.append(old)
            elif case.before is None:
                added.append(new)
            else:
                yield from _case_weakenings(old, new, case.changed_rows, detached)

    # A case that moved to another set is compared with its old version, and is not "removed".
    old_cases = identities([each.case for each in removed])
    moves = match_moved_cases(old_cases, identities([each.case for each in added]))
    for target, origin in moves.items():
        old, new = removed[origin], added[target]
        rows = compare_case(old.case.node, old.version, new.case.node, new.version).rows
        yield from _case_weakenings(old, new, rows, detached=())
    moved = set(moves.values())
    for position, old in enumerate(removed):
        if position not in moved:
            yield Weakening(WeakeningKind.REMOVED, old.case.label, old.set)
    for id in sorted(edited_evaluators):
        yield Weakening(WeakeningKind.EDITED_EVALUATOR, id)


def _edited_evaluators(diff: SetDiff) -> set[str]:
    """Return the changed evaluators that both versions of the set use."""
    in_both = set(diff.earlier.evaluator_ids) & set(diff.later.evaluator_ids)
    return diff.changed_evaluators & in_both


def _case_weakenings(
    old: _CaseInSet, new: _CaseInSet, rows: Sequence[Row], detached: Sequence[str]
) -> Iterator[Weakening]:
    """List every edit of an expectation, because only a person can tell whether it is looser."""
    before, now = old.evaluators, new.evaluators
    losses = [f"no longer scored by {id}" for id in before if id not in now and id not in detached]
    started_or_stopped = set(before).symmetric_difference(now)
    edits = []
    for row in rows:
        if row.change is None or row.place.section not in _EXPECTATIONS:
            continue
        if row.place.section == "criteria" and row.place.field in started_or_stopped:
            continue
        if row.change.kind == "removed":
            losses.append(str(row.change))
        else:
            edits.append(str(row.change))
    if losses:
        yield Weakening(WeakeningKind.CHECKS_LESS, new.case.label, new.set, "; ".join(losses))
    elif edits:
        yield Weakening(WeakeningKind.OTHER_EXPECTATION, new.case.label, new.set, "; ".join(edits))
