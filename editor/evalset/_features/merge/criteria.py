"""Applying one side's attaching and detaching of evaluators to the other side's v1 cases.

v1 stores a copy of each expectation for every evaluator. Merged key by key, a new copy would
miss the other side's edit, and two removals could together remove the last copy.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, permutations, product
from pathlib import Path
from typing import NamedTuple

from evalset._document.state import State
from evalset._features.merge.key_facts import align_facts
from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, get_at, is_blank, set_at
from evalset._model.criteria import CaseCriteria, holds_facts
from evalset._model.criteria_edits import implied_criteria, without_criteria
from evalset._model.equivalence import equal
from evalset._model.evaluator_kinds import DERIVED_KEYS, KEY_FACTS, V1_KINDS
from evalset._model.evaluators import Evaluator, SetContext
from evalset._model.expectations import CASE_ITSELF, Copy, stored_copies
from evalset._model.format_traits import SET_TRAITS
from evalset._model.header import evaluator_ids
from evalset._model.keys import LEGACY_CRITERIA

_SAMPLE_SIZE = 100
# Stand-ins for an evaluator whose file is unknown.
_LEGACY = Evaluator("", Path(), {})
_BY_CRITERION = {
    kind.criterion.key: Evaluator("", Path(), {"version": "1.0", "evaluatorTypeId": kind.id})
    for kind in V1_KINDS.values()
}
_KEY_FACTS = Evaluator("", Path(), {"version": "1.0", "evaluatorSchema": f"file://:{KEY_FACTS.id}"})
_WITH_DEFAULT = Evaluator(
    "", Path(), {"version": "1.0", "evaluatorConfig": {"defaultEvaluationCriteria": {"any": 1}}}
)


class AttachPattern(NamedTuple):
    """How one side attached an evaluator.

    Git does not give a merge driver the evaluator's file, so its kind is inferred from the
    criteria that this side's cases have for it.
    """

    candidates: Sequence[Evaluator]  # the kinds that explain those criteria best
    is_usual: bool  # most cases run it

    @classmethod
    def infer(cls, evaluator_id: str, side: State) -> "AttachPattern":
        if not SET_TRAITS[side.format].has_criteria:
            return cls([_LEGACY], True)
        values = (case.node.peek() for case in side.cases[:_SAMPLE_SIZE])
        cases = [value for value in values if CaseCriteria(value).is_readable]
        entries = [CaseCriteria(case).entries.get(evaluator_id, ABSENT) for case in cases]
        is_usual = entries.count(ABSENT) * 2 <= len(entries)
        if any(holds_facts(evaluator_id, entry) for entry in entries):
            return cls([_KEY_FACTS], is_usual)
        attached = evaluator_ids(side.header)
        kinds = [_LEGACY, _WITH_DEFAULT, *_BY_CRITERION.values()]
        scores = [
            sum(map(equal, entries, (_implied(case, kind, attached) for case in cases)))
            for kind in kinds
        ]
        best = [kind for kind, score in zip(kinds, scores, strict=True) if score == max(scores)]
        return cls(best, is_usual)

    def criteria_for(self, case: JsonObject, attached: list[str]) -> Json:
        """ABSENT unless all the candidates agree."""
        first, *rest = (_implied(case, kind, attached) for kind in self.candidates)
        return first if all(equal(first, each) for each in rest) else ABSENT


def align_criteria(versions: Sequence[Json], attached: list[str]) -> list[Json]:
    """Takes a case's base, ours and theirs. Adds and removes each side's copies in all three."""
    if not all(CaseCriteria(case).is_readable for case in versions):
        return list(versions)
    aligned = align_facts(versions)
    copies = (copy for key in LEGACY_CRITERIA for copy in _missing_copies(versions, key))
    for path, value in chain(copies, _missing_tool_criteria(versions)):
        aligned = set_at(aligned, path, value)
    owners = {owner for key in LEGACY_CRITERIA for owner in _copies(versions[0], key)}
    removed = [id for id in removed_entries(*versions) if id in owners]
    return [without_entries(case, removed, attached) for case in aligned]


def removed_entries(base: Json, ours: Json, theirs: Json) -> list[str]:
    """The evaluators whose criteria either side removed from a case."""
    kept = CaseCriteria(ours).entries.keys() & CaseCriteria(theirs).entries.keys()
    return [id for id in CaseCriteria(base).entries if id not in kept]


def edits_for_removed_evaluators(base: Json, ours: Json, theirs: Json) -> list[str]:
    """Evaluators whose copy alone one side edited, while the other side removed it."""
    found = []
    for key, (editor, remover) in product(LEGACY_CRITERIA, permutations((ours, theirs))):
        was, edited, kept = (_copies(case, key) for case in (base, editor, remover))
        others = [edited[id].value for id in kept if id in edited and id != CASE_ITSELF]
        for id, _, value in edited.values():
            is_removed = id in was and id != CASE_ITSELF and id not in CaseCriteria(remover).entries
            is_own_edit = is_removed and not equal(value, was[id].value)
            if is_own_edit and others and not any(equal(value, each) for each in others):
                found.append(id)
    return list(dict.fromkeys(found))


def without_entries(case: Json, ids: list[str], attached: list[str]) -> Json:
    """Remove criteria as detaching does: an only copy moves to the case itself, or else stays."""
    context = SetContext("", "", [*attached, *ids], {})  # so that at most one of equal copies stays
    for id in ids:
        if id in CaseCriteria(case).entries:
            case = without_criteria(case, id, context) or case
    return case


def _missing_copies(versions: Sequence[Json], key: str) -> Iterable[tuple[JsonPath, Json]]:
    """For each copy that a side made, the value that it would have in the other two versions."""
    copies = [_copies(case, key) for case in versions]
    base, base_entries = copies[0], CaseCriteria(versions[0]).entries
    for side_at, other_at in permutations((1, 2)):
        side, other = copies[side_at], copies[other_at]
        for owner, path, value in side.values():
            if owner in base or owner in base_entries or (owner == CASE_ITSELF and is_blank(value)):
                continue
            sources = [id for id in base if equal(side.get(id, base[id]).value, value)]
            if not sources:
                continue
            original = base[sources[0]].value
            # If the other side removed the source, an equal copy or a new one has its edit.
            sources += [id for id in base if equal(base[id].value, original)]
            sources += [id for id in other if id not in base]
            if (latest := next((other[id] for id in sources if id in other), None)) is None:
                continue
            if owner not in other and owner not in CaseCriteria(versions[other_at]).entries:
                yield (other_at, *path), latest.value
            elif owner not in other or not equal(other[owner].value, latest.value):
                continue  # the other side wrote something else there
            yield (0, *path), original


def _missing_tool_criteria(versions: Sequence[Json]) -> Iterable[tuple[JsonPath, Json]]:
    """New tool-call criteria that a side derived from its response, derived in all versions."""
    criteria = [CaseCriteria(case) for case in versions]
    added = (criteria[1].entries.keys() | criteria[2].entries.keys()) - criteria[0].entries.keys()
    for id, key in product(sorted(added), DERIVED_KEYS):
        if not any(get_at(each.entries, (id, key)) is not None for each in criteria):
            continue
        derived = [_implied(case, _BY_CRITERION[key], []) for case in versions]
        stored = [each.entries.get(id, new) for each, new in zip(criteria, derived, strict=True)]
        if ABSENT not in derived and equal(stored, derived):
            yield from (((at, *criteria[at].path(id)), new) for at, new in enumerate(derived))


def _copies(case: Json, key: str) -> dict[str, Copy]:
    return {copy.owner: copy for copy in stored_copies(case, "v1", key)}


def _implied(case: JsonObject, evaluator: Evaluator, attached: list[str]) -> Json:
    found = implied_criteria(case, evaluator, SetContext("", "", attached, {}))
    return found.value if found else ABSENT
