"""Applies one side's attaching and detaching of evaluators to the other side's v1 cases.

v1 stores a copy of each expectation for every evaluator, so merging key by key is not enough.
A copy that one side added would miss the other side's edit. And if each side removed a different
copy, no copy might be left.

In this module, `versions` holds a case's base, ours and theirs, in that order.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

from evalset._document.state import State
from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, get_at, is_blank, set_at
from evalset._model.case_facts import readable_facts, with_facts, with_synced_facts, without_each
from evalset._model.case_view import read_case
from evalset._model.criteria import CaseCriteria, holds_facts
from evalset._model.criteria_edits import implied_criteria, without_criteria
from evalset._model.equivalence import equal
from evalset._model.evaluator_kinds import DERIVED_KEYS, KEY_FACTS, V1_KINDS
from evalset._model.evaluators import Evaluator, SetContext
from evalset._model.expectations import CASE_ITSELF, Copy, stored_copies
from evalset._model.format_traits import SET_TRAITS
from evalset._model.header import evaluator_ids
from evalset._model.key_facts import Fact
from evalset._model.keys import LEGACY_CRITERIA

_SAMPLE_SIZE = 100
_BASE, _OURS, _THEIRS = range(3)  # positions in `versions`


def _placeholder(raw: JsonObject) -> Evaluator:
    """Make an evaluator to use in place of one whose file is unknown."""
    return Evaluator(id="", path=Path(), raw=raw)


_LEGACY = _placeholder({})
_BY_CRITERION = {
    kind.criterion.key: _placeholder({"version": "1.0", "evaluatorTypeId": kind.id})
    for kind in V1_KINDS.values()
}
_KEY_FACTS = _placeholder({"version": "1.0", "evaluatorSchema": f"file://:{KEY_FACTS.id}"})
_WITH_DEFAULT = _placeholder(
    {"version": "1.0", "evaluatorConfig": {"defaultEvaluationCriteria": {"any": 1}}}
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
            return cls([_LEGACY], is_usual=True)
        values = (case.node.peek() for case in side.cases[:_SAMPLE_SIZE])
        cases = [value for value in values if CaseCriteria(value).is_readable]
        entries = [CaseCriteria(case).entries.get(evaluator_id, ABSENT) for case in cases]
        is_usual = entries.count(ABSENT) * 2 <= len(entries)
        if any(holds_facts(evaluator_id, entry) for entry in entries):
            return cls([_KEY_FACTS], is_usual)

        attached = evaluator_ids(side.header)
        kinds = [_LEGACY, _WITH_DEFAULT, *_BY_CRITERION.values()]
        scores = []  # how many of the entries each kind explains
        for kind in kinds:
            implied = [_implied(case, kind, attached) for case in cases]
            scores.append(sum(map(equal, entries, implied)))
        best = [kind for kind, score in zip(kinds, scores, strict=True) if score == max(scores)]
        return cls(best, is_usual)

    def criteria_for(self, case: JsonObject, attached: list[str]) -> Json:
        """Return the criteria that all candidates would give the case, or ABSENT if they differ."""
        implied = [_implied(case, kind, attached) for kind in self.candidates]
        if all(equal(implied[0], other) for other in implied[1:]):
            return implied[0]
        return ABSENT


def align_criteria(versions: Sequence[Json], attached: list[str]) -> list[Json]:
    """Add and remove copies in all three versions, as either side added or removed them."""
    if not all(CaseCriteria(case).is_readable for case in versions):
        return list(versions)
    aligned = _align_facts(versions)
    for key in LEGACY_CRITERIA:
        for path, value in _missing_copies(versions, key):
            aligned = set_at(aligned, path, value)
    for path, value in _missing_tool_criteria(versions):
        aligned = set_at(aligned, path, value)

    owners: set[str] = set()
    for key in LEGACY_CRITERIA:
        owners.update(_copies(versions[_BASE], key))
    removed = [id for id in removed_entries(*versions) if id in owners]
    return [without_entries(case, removed, attached) for case in aligned]


def removed_entries(base: Json, ours: Json, theirs: Json) -> list[str]:
    """Return the evaluators whose criteria either side removed from a case."""
    kept = CaseCriteria(ours).entries.keys() & CaseCriteria(theirs).entries.keys()
    return [id for id in CaseCriteria(base).entries if id not in kept]


def edits_for_removed_evaluators(base: Json, ours: Json, theirs: Json) -> list[str]:
    """Return the evaluators whose copy one side edited on its own, and the other side removed."""
    found: list[str] = []
    for key in LEGACY_CRITERIA:
        found += _edits_lost_by_removal(key, base, editor=ours, remover=theirs)
        found += _edits_lost_by_removal(key, base, editor=theirs, remover=ours)
    return list(dict.fromkeys(found))


def _edits_lost_by_removal(key: str, base: Json, editor: Json, remover: Json) -> Iterator[str]:
    """Yield each removed evaluator whose edited copy differs from all the copies that stay."""
    original, edited = _copies(base, key), _copies(editor, key)
    staying = []
    for id in _copies(remover, key):
        if id in edited and id != CASE_ITSELF:
            staying.append(edited[id].value)
    if not staying:
        return
    for id, copy in edited.items():
        is_removed = (
            id in original and id != CASE_ITSELF and id not in CaseCriteria(remover).entries
        )
        if not is_removed or equal(copy.value, original[id].value):
            continue
        if not any(equal(copy.value, value) for value in staying):
            yield id


def without_entries(case: Json, ids: list[str], attached: list[str]) -> Json:
    """Remove criteria as detaching does.

    The only copy of an expectation moves to the case itself, or stays if it cannot move.
    """
    # The removed evaluators count as attached, so that at most one of equal copies stays.
    context = _context([*attached, *ids])
    for id in ids:
        if id in CaseCriteria(case).entries:
            case = without_criteria(case, id, context) or case
    return case


def _missing_copies(versions: Sequence[Json], key: str) -> Iterator[tuple[JsonPath, Json]]:
    """For each copy that a side made, yield the value that it would have in the other versions.

    Each path starts with the position of the version.
    """
    copies = [_copies(case, key) for case in versions]
    base, base_entries = copies[_BASE], CaseCriteria(versions[_BASE]).entries
    for side_position, other_position in ((_OURS, _THEIRS), (_THEIRS, _OURS)):
        side, other = copies[side_position], copies[other_position]
        other_entries = CaseCriteria(versions[other_position]).entries
        for owner, copy in side.items():
            is_new = owner not in base and owner not in base_entries
            if not is_new or (owner == CASE_ITSELF and is_blank(copy.value)):
                continue
            # The sources are the older copies that the new one may have been made from.
            sources = [id for id in base if equal(side.get(id, base[id]).value, copy.value)]
            if not sources:
                continue
            original = base[sources[0]].value
            # If the other side removed the source, look for its edit in equal copies and new ones.
            sources += [id for id in base if equal(base[id].value, original)]
            sources += [id for id in other if id not in base]
            other_values = [other[id].value for id in sources if id in other]
            if not other_values:
                continue
            latest = other_values[0]
            if owner not in other and owner not in other_entries:
                yield (other_position, *copy.path), latest
            elif owner not in other or not equal(other[owner].value, latest):
                continue  # The other side wrote something else there.
            yield (_BASE, *copy.path), original


def _missing_tool_criteria(versions: Sequence[Json]) -> Iterator[tuple[JsonPath, Json]]:
    """If a side derived new tool-call criteria from its response, derive them in all versions."""
    criteria = [CaseCriteria(case) for case in versions]
    base, ours, theirs = criteria
    added = (ours.entries.keys() | theirs.entries.keys()) - base.entries.keys()
    for id, key in product(sorted(added), DERIVED_KEYS):
        if all(get_at(version.entries, (id, key)) is None for version in criteria):
            continue
        derived = [_implied(case, _BY_CRITERION[key], attached=[]) for case in versions]
        stored = [
            version.entries.get(id, entry) for version, entry in zip(criteria, derived, strict=True)
        ]
        if ABSENT not in derived and equal(stored, derived):
            for position, entry in enumerate(derived):
                yield (position, *criteria[position].path(id)), entry


def _copies(case: Json, key: str) -> dict[str, Copy]:
    """Return the stored copies of one expectation, by their owner."""
    return {copy.owner: copy for copy in stored_copies(case, "v1", key)}


def _implied(case: JsonObject, evaluator: Evaluator, attached: list[str]) -> Json:
    """Return the criteria that attaching the evaluator would give the case, or ABSENT."""
    found = implied_criteria(case, evaluator, _context(attached))
    return found.value if found else ABSENT


def _context(attached: list[str]) -> SetContext:
    """Describe a set of which only the ids of the evaluators are known."""
    return SetContext(set_id="", file_name="", evaluator_ids=attached, evaluators={})


# Key facts


def _align_facts(versions: Sequence[Json]) -> list[Json]:
    """Give both sides of a case the merged key facts, unless their edits conflict.

    Facts are merged one by one, so that both sides can add and remove some.
    """
    base, ours, theirs = versions
    ids = dict.fromkeys([*CaseCriteria(ours).fact_ids(), *CaseCriteria(theirs).fact_ids()])
    for id in ids:
        is_new = id not in CaseCriteria(base).entries
        is_in_ours = id in CaseCriteria(ours).entries
        if is_in_ours and id in CaseCriteria(theirs).entries:
            ours, theirs = _with_merged_facts(id, base, ours, theirs)
        elif is_new and is_in_ours:
            ours = _with_facts_following_edit(id, ours, base, theirs)
        elif is_new:
            theirs = _with_facts_following_edit(id, theirs, base, ours)
    return [base, ours, theirs]


def _with_merged_facts(id: str, base: Json, ours: Json, theirs: Json) -> tuple[Json, Json]:
    """Return our case and theirs, both with the merged facts of one evaluator."""
    base_facts = readable_facts(CaseCriteria(base).entries.get(id))
    our_facts = readable_facts(CaseCriteria(ours).entries.get(id))
    their_facts = readable_facts(CaseCriteria(theirs).entries.get(id))
    if base_facts is None or our_facts is None or their_facts is None:
        return ours, theirs
    if base_facts in (our_facts, their_facts):
        return ours, theirs
    merged = _merge_facts(base_facts, our_facts, their_facts)
    if merged is None:
        return ours, theirs
    ours = with_facts(ours, merged, id)
    return ours, set_at(theirs, CaseCriteria(theirs).path(id), CaseCriteria(ours).entries[id])


def _merge_facts(base: list[Fact], ours: list[Fact], theirs: list[Fact]) -> list[Fact] | None:
    """Return the merged facts, or None if the sides changed the same fact in different ways."""
    we_removed, they_removed = without_each(base, ours), without_each(base, theirs)
    we_added, they_added = without_each(ours, base), without_each(theirs, base)
    only_they_added = without_each(they_added, we_added)
    differing_keys = {fact.key for fact in only_they_added + without_each(we_added, they_added)}
    if any(fact in they_removed and fact.key in differing_keys for fact in we_removed):
        return None
    return without_each(ours, without_each(they_removed, we_removed)) + only_they_added


def _with_facts_following_edit(id: str, attaching: Json, base: Json, editing: Json) -> Json:
    """Update the facts that one side attached, to match the answer that the other side edited."""
    path, entry = CaseCriteria(attaching).path(id), CaseCriteria(attaching).entries[id]
    before, after = set_at(base, path, entry), set_at(editing, path, entry)
    followed = with_synced_facts(before, after, partial(read_case, format="v1"))
    return set_at(attaching, path, CaseCriteria(followed).entries[id])
