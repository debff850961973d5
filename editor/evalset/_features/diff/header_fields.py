"""The settings and unknown keys of a set or a case, without the SDK's default values."""

from collections.abc import Collection

from evalset._features.diff.comparison import (
    ComparedField,
    Comparison,
    Fields,
    fields_by_key,
    make_field,
    spellings,
)
from evalset._json.values import Json, JsonObject, get_at, is_blank
from evalset._model.format_traits import SET_TRAITS
from evalset._model.header import CASES_KEY, evaluator_ids, format_of, loaded_id
from evalset._model.keys import CRITERIA_KEY, actual_key, as_bool, both_spellings, get_field
from evalset._model.simulation import LEGACY_INPUT_KEYS, LEGACY_TOOL_KEYS, STRATEGY_KEYS

# Tools write these automatically.
BOOKKEEPING = both_spellings("createdAt", "updatedAt", "evalSetId", "fileName")
# For these keys, a blank value or false means the same as no key.
_OPTIONAL = both_spellings(
    *LEGACY_TOOL_KEYS,
    *LEGACY_INPUT_KEYS,
    *STRATEGY_KEYS,
    CRITERIA_KEY,
    "evaluatorConfigs",
    "conversationalInputs",
    "conversationalExpectedOutput",
    "description",
    "version",
)
_SETTING_LISTS = {
    "modelSettings": ("id", "modelName", "temperature"),
    "agentMemorySettings": ("id", "resultCount", "searchMode", "threshold"),
}


def name_fields(holder: JsonObject, *, of_case: bool) -> Fields:
    keys = ["name", "id"]
    fields = {key: make_field(key, holder[key], (key,)) for key in keys if key in holder}
    if of_case and isinstance(holder.get("id"), str):
        fields["id"] = make_field("id", loaded_id(holder["id"]), ("id",))
    return fields


def other_keys(comparison: Comparison, holder: JsonObject, known: Collection[str]) -> Fields:
    """Return the keys that are not `known`. The SDK ignores these keys.

    Across formats they are not compared, but only listed in a note.
    """
    known_spellings = {actual_key(holder, key) for key in known}
    rest = {}
    for key, value in holder.items():
        is_default = key in _OPTIONAL and (is_blank(value) or value is False)
        if key not in known_spellings and not is_default:
            rest[key] = value
    if comparison.across_formats:
        comparison.ignored.update(key for key, value in rest.items() if not is_blank(value))
        return {}
    return fields_by_key({key: value for key, value in rest.items() if key not in BOOKKEEPING})


def header_fields(comparison: Comparison, header: JsonObject) -> Fields:
    fields = dict(name_fields(header, of_case=False))
    ids = evaluator_ids(header)
    if ids:
        fields["evaluators"] = _evaluators_field(header, ids)
    for key, known in _SETTING_LISTS.items():
        settings = get_field(header, key)
        if is_blank(settings):
            continue
        if isinstance(settings, list):
            settings = [_without_defaults(comparison, each, known) for each in settings]
        fields[key] = make_field(key, settings, *spellings(key))
    key = "agentMemoryEnabled"
    if as_bool(get_field(header, key)):
        fields[key] = make_field(key, True, *spellings(key))

    others = dict(other_keys(comparison, header, _covered_keys(header, ids)))
    for key in ("batchSize", "timeoutMinutes"):  # Their spelling makes no difference.
        written = actual_key(header, key)
        if written in others:
            others[key] = others.pop(written)
    known_names = set(fields)
    for key, field in others.items():
        # Quotes keep an unknown key from replacing a field of the same name.
        name = f'"{key}"' if key in known_names else key
        fields[name] = field
    return fields


def _covered_keys(header: JsonObject, ids: Collection[str]) -> list[str]:
    """List the keys whose whole meaning is in the named fields of the header."""
    keys = ["id", "name", CASES_KEY, "agentMemoryEnabled", *_SETTING_LISTS]
    if header.get("version") == "1.0":
        keys.append("version")
    refs = get_field(header, "evaluatorRefs")
    if is_blank(refs) or (isinstance(refs, list) and all(ref in ids for ref in refs)):
        keys.append("evaluatorRefs")
    configs = _evaluator_configs(header)
    if configs is not None and all(isinstance(each, str) or _is_weighted(each) for each in configs):
        keys.append("evaluatorConfigs")
    return keys


def _reads_configs(header: JsonObject) -> bool:
    return SET_TRAITS[format_of(header)].has_evaluator_configs


def _evaluator_configs(header: JsonObject) -> list[Json] | None:
    """Return `evaluatorConfigs` if it is a list and the format uses it."""
    configs = get_field(header, "evaluatorConfigs")
    return configs if _reads_configs(header) and isinstance(configs, list) else None


def _evaluators_field(header: JsonObject, ids: Collection[str]) -> ComparedField:
    """List the evaluators with their weights. They are sorted, because order has no effect."""
    weights = {}
    for config in _evaluator_configs(header) or ():
        weights[str(get_at(config, ("ref",)))] = get_at(config, ("weight",), 1)
    listed = [id + _weight_text(weights.get(id, 1)) for id in sorted(ids)]
    paths = spellings("evaluatorRefs")
    if _reads_configs(header):
        paths += spellings("evaluatorConfigs")
    return make_field("evaluators", listed, *paths)


def _is_weighted(config: Json) -> bool:
    return isinstance(get_at(config, ("ref",)), str) and config.keys() <= {"ref", "weight"}


def _weight_text(weight: Json) -> str:
    try:
        return "" if float(weight) == 1 else f" (weight {float(weight):.15g})"
    except (TypeError, ValueError, OverflowError):
        return f" (weight {weight})"


def _without_defaults(comparison: Comparison, setting: Json, known: tuple[str, ...]) -> Json:
    if not isinstance(setting, dict):
        return setting
    is_memory_setting = "threshold" in known
    default = "same-as-agent" if is_memory_setting else None
    values = {key: get_field(setting, key, default) for key in known}
    kept = {key: value for key, value in values.items() if value != default}
    unknown = {key: setting[key] for key in setting.keys() - both_spellings(*known)}
    if comparison.across_formats:
        comparison.ignored.update(unknown)
        return kept
    return kept | unknown
