"""Repairs to a merged header or case, where the keys depend on each other."""

from collections.abc import Iterator
from itertools import count

from evalset._features.merge.values import merge_values
from evalset._json.values import Json, JsonObject, JsonPath, get_at, set_at
from evalset._model.case_view import MESSAGES_PATH
from evalset._model.format_traits import SET_TRAITS
from evalset._model.header import case_id, evaluator_ids, format_of, ref_of
from evalset._model.keys import actual_key, get_field, snake_case
from evalset._model.stamps import derived_stamps, id_stem
from evalset._model.v1_messages import are_messages


def with_merged_evaluators(merged: JsonObject, *versions: JsonObject) -> JsonObject:
    """Update `evaluatorConfigs`, which overrides the refs in v1, if a side changed only refs."""
    configs = get_field(merged, "evaluatorConfigs")
    reads_configs = SET_TRAITS[format_of(merged)].has_evaluator_configs
    if not reads_configs or not configs or not isinstance(configs, list):
        return merged
    lists = ({"evaluatorRefs": evaluator_ids(header)} for header in versions)
    wanted = merge_values(*lists).ours["evaluatorRefs"]
    if set(wanted) == set(evaluator_ids(merged)):
        return merged
    by_id = {str(ref_of(config)): config for config in configs}
    return {**merged, actual_key(merged, "evaluatorConfigs"): [by_id.get(id, id) for id in wanted]}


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
