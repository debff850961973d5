"""Repairs for data that is stored in several places, which a field-by-field merge can break."""

from collections.abc import Collection, Iterator
from itertools import count, starmap

from evalset._features.merge.values import merge_values
from evalset._json.values import Json, JsonObject, JsonPath, get_at, is_blank, set_at, without
from evalset._model.case_view import MESSAGES_PATH
from evalset._model.criteria import CaseCriteria
from evalset._model.equivalence import PLAIN, equal, fingerprint
from evalset._model.expectations import CASE_ITSELF, stored_copies
from evalset._model.header import case_id, evaluator_ids, format_of
from evalset._model.keys import LEGACY_CRITERIA, actual_key, get_field, snake_case
from evalset._model.stamps import derived_stamps, id_stem
from evalset._model.v1_messages import are_messages


def with_merged_evaluators(merged: JsonObject, *versions: JsonObject) -> JsonObject:
    """Update `evaluatorConfigs`, which overrides the refs in v1, if a side changed only refs."""
    configs = get_field(merged, "evaluatorConfigs")
    if format_of(merged) != "v1" or not configs or not isinstance(configs, list):
        return merged
    lists = ({"evaluatorRefs": evaluator_ids(header)} for header in versions)
    wanted = merge_values(*lists).ours["evaluatorRefs"]
    if set(wanted) == set(evaluator_ids(merged)):
        return merged
    by_id = {str(get_at(config, ("ref",), config)): config for config in configs}
    return {**merged, actual_key(merged, "evaluatorConfigs"): [by_id.get(id, id) for id in wanted]}


def with_criteria_for(case: Json, before: list[str], after: list[str]) -> Json:
    """A v1 case, once a legacy side has changed the set's evaluators: there, all run for all."""
    criteria = CaseCriteria(case)
    if not criteria.is_readable or criteria.key not in case:
        return case
    old = criteria.entries
    shared = {
        name: copies[0].value if (copies := stored_copies(case, "v1", name)) else blank
        for name, blank in zip(LEGACY_CRITERIA, ({}, ""), strict=True)
    }
    new = old | {id: shared for id in after if id not in before and id not in old}
    staying = [new[id] for id in after if id in new]
    repeats = [id for id in before if id not in after and new.get(id) in staying]
    return criteria.with_entries(without(new, *repeats))


def without_detached_copies(base: Json, side: Json, other: Json) -> Json:
    """`side` less the criteria that `other` removed, where they only repeat criteria that stay.

    An edit to the expected response goes to every evaluator's copy. That is no reason to
    conflict with a side that detached one of them.
    """
    was, mine, kept = (CaseCriteria(each).entries for each in (base, side, other))
    staying = was.keys() & mine.keys() & kept.keys()
    repeats = [
        gone
        for gone in (was.keys() & mine.keys()) - kept.keys()
        if any(equal(was[gone], was[id]) and equal(mine[gone], mine[id]) for id in staying)
    ]
    return CaseCriteria(side).with_entries(without(mine, *repeats)) if repeats else side


def with_copies_in_step(merged: Json, base: Json, *sides: Json) -> Json:
    """A side that attached an evaluator copied an expectation, which the other may have edited."""
    if not all(isinstance(each, dict) for each in (merged, base, *sides)):
        return merged
    for key in LEGACY_CRITERIA:
        old = {copy.owner for copy in stored_copies(base, "v1", key)} | CaseCriteria(
            base
        ).entries.keys()
        now = {copy.owner: copy for copy in stored_copies(merged, "v1", key)}
        for side in sides:
            copies = stored_copies(side, "v1", key)
            sources = [copy for copy in copies if copy.owner in old and copy.owner in now]
            for new in copies:
                if new.owner in old or new.owner not in now or new.owner == CASE_ITSELF:
                    continue
                source = next((each for each in sources if equal(each.value, new.value)), None)
                if source and equal(now[new.owner].value, new.value):
                    merged = set_at(merged, now[new.owner].path, now[source.owner].value)
    return merged


def without_attaching(base: Json, side: Json, evaluators: Collection[str]) -> tuple[Json, Json]:
    """Two versions of a case, less what attaching or detaching the `evaluators` did to it."""
    if not isinstance(base, dict):
        return base, side
    was, now = CaseCriteria(base).entries, CaseCriteria(side).entries

    def is_copy(key: str, value: Json) -> bool:
        known = (fingerprint(copy.value, PLAIN) for copy in stored_copies(base, "v1", key))
        return key in LEGACY_CRITERIA and (is_blank(value) or fingerprint(value, PLAIN) in known)

    def only_copies(criteria: Json) -> bool:
        return all(starmap(is_copy, criteria.items())) if isinstance(criteria, dict) else True

    detached = [id for id in evaluators if id in was and id not in now]
    attached = [id for id in evaluators if id in now and id not in was and only_copies(now[id])]
    if detached:
        base = CaseCriteria(base).with_entries(without(was, *detached))
    if attached:
        side = CaseCriteria(side).with_entries(without(now, *attached))
    return base, side


def with_distinct_ids(case: Json) -> Json:
    """Conversion derives ids from positions, so two sides can give different messages one id."""
    messages = get_at(case, MESSAGES_PATH)
    if not are_messages(messages):
        return case
    places = list(_ids(messages))
    taken = {id for _, id in places}
    stem = id_stem(f"merged {case_id(case)}")
    derived = (next(derived_stamps(stem, position, "").ids) for position in count())
    spare = (id for id in derived if id not in taken)
    seen = set()
    for path, id in places:
        if id in seen:
            case = set_at(case, (*MESSAGES_PATH, *path), next(spare))
        seen.add(id)
    return case


def _ids(value: Json, path: JsonPath = ()) -> Iterator[tuple[JsonPath, str]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _ids(item, (*path, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            if snake_case(key) in ("content_parts", "tool_calls"):
                yield from _ids(item, (*path, key))
            elif snake_case(key) in ("message_id", "content_part_id", "tool_call_id"):
                yield from [((*path, key), item)] if isinstance(item, str) else []
