"""What is stored in several places, and so needs more care than merging each place gives."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import count, starmap

from evalset._features.merge.values import merge_values
from evalset._json.values import (
    Json,
    JsonObject,
    JsonPath,
    equal,
    get_at,
    is_blank,
    set_at,
    without,
)
from evalset._model.case_view import MESSAGES_PATH
from evalset._model.equivalence import fingerprint
from evalset._model.evaluators import LEGACY_CRITERIA
from evalset._model.expectations import CASE_ITSELF, stored_copies
from evalset._model.header import case_id, evaluator_ids, format_of
from evalset._model.keys import actual_key, get_field, snake_case
from evalset._model.stamps import derived_stamps, id_stem
from evalset._model.v1_messages import are_messages


def with_merged_evaluators(merged: JsonObject, *versions: JsonObject) -> JsonObject:
    """In v1 `evaluatorConfigs` overrides `evaluatorRefs`, which may be all that a side changed."""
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
    key = actual_key(case, "evaluationCriterias") if isinstance(case, dict) else ""
    if not isinstance(old := get_at(case, (key,)), dict):
        return case
    shared = {
        name: copies[0].value if (copies := stored_copies(case, "v1", name)) else blank
        for name, blank in zip(LEGACY_CRITERIA, ({}, ""), strict=True)
    }
    new = old | {id: shared for id in after if id not in before and id not in old}
    staying = [new[id] for id in after if id in new]
    repeats = [id for id in before if id not in after and new.get(id) in staying]
    return {**case, key: without(new, *repeats)}


def without_detached_copies(base: Json, side: Json, other: Json) -> Json:
    """`side` less the criteria that `other` removed, where they only repeat criteria that stay.

    An edit to the expected response goes to every evaluator's copy. That is no reason to
    conflict with a side that detached one of them.
    """
    key = actual_key(side, "evaluationCriterias") if isinstance(side, dict) else ""
    was, mine, kept = (get_at(each, (key,)) for each in (base, side, other))
    if not (isinstance(was, dict) and isinstance(mine, dict) and isinstance(kept, dict)):
        return side
    staying = was.keys() & mine.keys() & kept.keys()
    repeats = [
        gone
        for gone in (was.keys() & mine.keys()) - kept.keys()
        if any(equal(was[gone], was[id]) and equal(mine[gone], mine[id]) for id in staying)
    ]
    return {**side, key: without(mine, *repeats)} if repeats else side


def with_copies_in_step(merged: Json, base: Json, *sides: Json) -> Json:
    """A side that attached an evaluator copied an expectation, which the other may have edited."""
    if not all(isinstance(each, dict) for each in (merged, base, *sides)):
        return merged
    for key in LEGACY_CRITERIA:
        old = {copy.owner for copy in stored_copies(base, "v1", key)} | _criteria(base).keys()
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
    was, now = _criteria(base), _criteria(side)

    def is_copy(key: str, value: Json) -> bool:
        known = (fingerprint(copy.value, "plain") for copy in stored_copies(base, "v1", key))
        return key in LEGACY_CRITERIA and (is_blank(value) or fingerprint(value, "plain") in known)

    def only_copies(criteria: Json) -> bool:
        return all(starmap(is_copy, criteria.items())) if isinstance(criteria, dict) else True

    detached = [id for id in evaluators if id in was and id not in now]
    attached = [id for id in evaluators if id in now and id not in was and only_copies(now[id])]
    if detached:
        base = {**base, actual_key(base, "evaluationCriterias"): without(was, *detached)}
    if attached:
        side = {**side, actual_key(side, "evaluationCriterias"): without(now, *attached)}
    return base, side


def _criteria(case: Json) -> JsonObject:
    criteria = get_field(case, "evaluationCriterias") if isinstance(case, dict) else None
    return criteria if isinstance(criteria, dict) else {}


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
