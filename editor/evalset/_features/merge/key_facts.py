"""Merging a case's key facts one by one, so that both sides can add and remove some."""

from collections.abc import Sequence
from functools import partial

from evalset._json.values import Json, set_at
from evalset._model.case_facts import readable_facts, with_facts, with_facts_in_step, without_each
from evalset._model.case_view import read_case
from evalset._model.criteria import CaseCriteria
from evalset._model.key_facts import Fact


def align_facts(versions: Sequence[Json]) -> list[Json]:
    """Take a case's base, ours and theirs. Give both sides the merged facts, unless they clash."""
    base, ours, theirs = versions
    ids = dict.fromkeys([*CaseCriteria(ours).fact_ids(), *CaseCriteria(theirs).fact_ids()])
    for id in ids:
        was, mine, other = (CaseCriteria(case).entries for case in (base, ours, theirs))
        if id in mine and id in other:
            ours, theirs = _with_merged_facts(id, base, ours, theirs)
        elif id in mine and id not in was:
            ours = _following_edit(id, ours, base, theirs)
        elif id not in was:
            theirs = _following_edit(id, theirs, base, ours)
    return [base, ours, theirs]


def _with_merged_facts(id: str, base: Json, ours: Json, theirs: Json) -> tuple[Json, Json]:
    was, mine, other = (
        readable_facts(CaseCriteria(case).entries.get(id)) for case in (base, ours, theirs)
    )
    if was is None or mine is None or other is None or was in (mine, other):
        return ours, theirs
    merged = _merged(was, mine, other)
    if merged is None:
        return ours, theirs
    ours = with_facts(ours, merged, id)
    return ours, set_at(theirs, CaseCriteria(theirs).path(id), CaseCriteria(ours).entries[id])


def _merged(base: list[Fact], ours: list[Fact], theirs: list[Fact]) -> list[Fact] | None:
    """Return None if the two sides changed the same fact in different ways."""
    we_removed, they_removed = without_each(base, ours), without_each(base, theirs)
    we_added, they_added = without_each(ours, base), without_each(theirs, base)
    only_they_added = without_each(they_added, we_added)
    differing_keys = {fact.key for fact in only_they_added + without_each(we_added, they_added)}
    if any(fact in they_removed and fact.key in differing_keys for fact in we_removed):
        return None
    return without_each(ours, without_each(they_removed, we_removed)) + only_they_added


def _following_edit(id: str, attaching: Json, base: Json, editing: Json) -> Json:
    """One side attached Key facts. Let its derived facts follow the other's edit of the answer."""
    path, entry = CaseCriteria(attaching).path(id), CaseCriteria(attaching).entries[id]
    before, after = set_at(base, path, entry), set_at(editing, path, entry)
    followed = with_facts_in_step(before, after, partial(read_case, format="v1"))
    return set_at(attaching, path, CaseCriteria(followed).entries[id])
