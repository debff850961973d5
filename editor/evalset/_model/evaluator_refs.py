"""The set's list of evaluators. In v1, `evaluatorConfigs` has weights and overrides the refs."""

from evalset._json.values import Json, JsonObject, get_at, put_after
from evalset._model.header import evaluator_ids, format_of, ref_of
from evalset._model.keys import actual_key, get_field


def with_evaluator(header: JsonObject, evaluator_id: str) -> JsonObject:
    configs, refs = _configs(header), _refs(header)
    if not configs or refs == evaluator_ids(header):  # stale refs are left alone
        header = _put(header, "evaluatorRefs", [*refs, evaluator_id])
    return _put(header, "evaluatorConfigs", [*configs, evaluator_id]) if configs else header


def without_evaluator(header: JsonObject, evaluator_id: str) -> JsonObject:
    refs = [ref for ref in _refs(header) if ref != evaluator_id]
    if configs := _configs(header):
        configs = [config for config in configs if ref_of(config) != evaluator_id]
        header = _put(header, "evaluatorConfigs", configs)
        refs = refs if configs else []  # with no configs, stale refs would take effect
    return header if refs == _refs(header) else _put(header, "evaluatorRefs", refs)


def weight_of(header: JsonObject, evaluator_id: str) -> Json:
    matches = (config for config in _configs(header) if ref_of(config) == evaluator_id)
    return get_at(next(matches, None), ("weight",), 1)


def with_weight(header: JsonObject, evaluator_id: str, weight: float) -> JsonObject:
    def change(config: Json) -> Json:
        entry = config if isinstance(config, dict) else {"ref": config}
        is_plain = weight == 1 and entry.keys() <= {"ref", "weight"}
        return evaluator_id if is_plain else {**entry, "weight": weight}

    if weight == weight_of(header, evaluator_id):
        return header
    configs = _configs(header) or evaluator_ids(header)
    changed = [change(config) if ref_of(config) == evaluator_id else config for config in configs]
    return _put(header, "evaluatorConfigs", changed)


def _refs(header: JsonObject) -> list[Json]:
    return refs if isinstance(refs := get_field(header, "evaluatorRefs"), list) else []


def _configs(header: JsonObject) -> list[Json]:
    configs = get_field(header, "evaluatorConfigs")
    return configs if isinstance(configs, list) and format_of(header) == "v1" else []


def _put(header: JsonObject, key: str, value: Json) -> JsonObject:
    anchor = "name" if key == "evaluatorRefs" else actual_key(header, "evaluatorRefs")
    return put_after(header, anchor, actual_key(header, key), value)
