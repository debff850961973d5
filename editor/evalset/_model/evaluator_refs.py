"""Edits a set's list of evaluators.

The list is in `evaluatorRefs`. A v1 set can also have `evaluatorConfigs`, which can give weights,
and then overrides the refs. Refs that differ from the configs are called stale here.
"""

from evalset._json.values import Json, JsonObject, get_at, put_after
from evalset._model.header import evaluator_ids, format_of, ref_of
from evalset._model.keys import actual_key, get_field


def with_evaluator(header: JsonObject, evaluator_id: str) -> JsonObject:
    configs, refs = _configs(header), _refs(header)
    has_stale_refs = bool(configs) and refs != evaluator_ids(header)
    if not has_stale_refs:
        header = _put(header, "evaluatorRefs", [*refs, evaluator_id])
    if configs:
        header = _put(header, "evaluatorConfigs", [*configs, evaluator_id])
    return header


def without_evaluator(header: JsonObject, evaluator_id: str) -> JsonObject:
    refs = [ref for ref in _refs(header) if ref != evaluator_id]
    configs = _configs(header)
    if configs:
        remaining = [config for config in configs if ref_of(config) != evaluator_id]
        header = _put(header, "evaluatorConfigs", remaining)
        if not remaining:
            refs = []  # Without configs, stale refs would take effect.
    if refs != _refs(header):
        header = _put(header, "evaluatorRefs", refs)
    return header


def weight_of(header: JsonObject, evaluator_id: str) -> Json:
    for config in _configs(header):
        if ref_of(config) == evaluator_id:
            return get_at(config, ("weight",), default=1)
    return 1


def with_weight(header: JsonObject, evaluator_id: str, weight: float) -> JsonObject:
    def change(config: Json) -> Json:
        if ref_of(config) != evaluator_id:
            return config
        entry = config if isinstance(config, dict) else {"ref": config}
        is_id_enough = weight == 1 and entry.keys() <= {"ref", "weight"}
        return evaluator_id if is_id_enough else {**entry, "weight": weight}

    if weight == weight_of(header, evaluator_id):
        return header
    configs = _configs(header) or evaluator_ids(header)
    return _put(header, "evaluatorConfigs", [change(config) for config in configs])


def _refs(header: JsonObject) -> list[Json]:
    refs = get_field(header, "evaluatorRefs")
    return refs if isinstance(refs, list) else []


def _configs(header: JsonObject) -> list[Json]:
    configs = get_field(header, "evaluatorConfigs")
    return configs if isinstance(configs, list) and format_of(header) == "v1" else []


def _put(header: JsonObject, key: str, value: Json) -> JsonObject:
    """Set one of the two lists. New refs go after the name, and new configs after the refs."""
    anchor = "name" if key == "evaluatorRefs" else actual_key(header, "evaluatorRefs")
    return put_after(header, anchor, actual_key(header, key), value)
