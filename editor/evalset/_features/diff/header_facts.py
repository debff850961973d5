"""The settings and unknown keys of a set or a case, without the SDK's default values."""

from collections.abc import Collection

from evalset._features.diff.comparison import Comparison, Facts, fact, key_facts, spellings
from evalset._json.values import Json, JsonObject, get_at, is_blank
from evalset._model.format_traits import SET_TRAITS
from evalset._model.header import CASES_KEY, evaluator_ids, format_of, loaded_id
from evalset._model.keys import CRITERIA_KEY, actual_key, as_bool, both_spellings, get_field
from evalset._model.simulation import LEGACY_INPUT_KEYS, LEGACY_TOOL_KEYS, STRATEGY_KEYS

# Tools write these automatically.
BOOKKEEPING = both_spellings("createdAt", "updatedAt", "evalSetId", "fileName")
_OPTIONAL = both_spellings(
    *(*LEGACY_TOOL_KEYS, *LEGACY_INPUT_KEYS, *STRATEGY_KEYS, CRITERIA_KEY, "evaluatorConfigs"),
    *("conversationalInputs", "conversationalExpectedOutput", "description", "version"),
)
_SETTING_LISTS = {
    "modelSettings": ("id", "modelName", "temperature"),
    "agentMemorySettings": ("id", "resultCount", "searchMode", "threshold"),
}


def name_facts(holder: JsonObject, *, of_case: bool) -> Facts:
    keys = ["name", "id"]
    facts = {key: fact(key, holder[key], (key,)) for key in keys if key in holder}
    if of_case and isinstance(holder.get("id"), str):
        facts["id"] = fact("id", loaded_id(holder["id"]), ("id",))
    return facts


def other_keys(comparison: Comparison, holder: JsonObject, read: Collection[str]) -> Facts:
    """The keys that the SDK ignores. Across formats they are only listed in a note."""
    taken = {actual_key(holder, key) for key in read}
    rest = {
        key: value
        for key, value in holder.items()
        if key not in taken and not (key in _OPTIONAL and (is_blank(value) or value is False))
    }
    if comparison.across:
        comparison.ignored.update(key for key, value in rest.items() if not is_blank(value))
        return {}
    return key_facts({key: value for key, value in rest.items() if key not in BOOKKEEPING})


def header_facts(comparison: Comparison, header: JsonObject) -> Facts:
    facts = dict(name_facts(header, of_case=False))
    read = ["id", "name", CASES_KEY, "agentMemoryEnabled", *_SETTING_LISTS]
    reads_configs = SET_TRAITS[format_of(header)].has_evaluator_configs
    ids = evaluator_ids(header)
    refs, configs = get_field(header, "evaluatorRefs"), get_field(header, "evaluatorConfigs")
    weights = {}
    if header.get("version") == "1.0":
        read.append("version")
    if is_blank(refs) or (isinstance(refs, list) and all(ref in ids for ref in refs)):
        read.append("evaluatorRefs")
    if reads_configs and isinstance(configs, list):
        weights = {str(get_at(each, ("ref",))): get_at(each, ("weight",), 1) for each in configs}
        if all(isinstance(each, str) or _is_weighted(each) for each in configs):
            read.append("evaluatorConfigs")
    if ids:  # their order has no effect
        listed = [each + _weight_text(weights.get(each, 1)) for each in sorted(ids)]
        paths = spellings("evaluatorRefs", *(["evaluatorConfigs"] if reads_configs else []))
        facts["evaluators"] = fact("evaluators", listed, *paths)
    for key, known in _SETTING_LISTS.items():
        if not is_blank(settings := get_field(header, key)):
            if isinstance(settings, list):
                settings = [_setting(comparison, each, known) for each in settings]
            facts[key] = fact(key, settings, *spellings(key))
    if as_bool(get_field(header, key := "agentMemoryEnabled")):
        facts[key] = fact(key, True, *spellings(key))
    rest = dict(other_keys(comparison, header, read))
    for key in ("batchSize", "timeoutMinutes"):
        if (written := actual_key(header, key)) in rest:
            rest[key] = rest.pop(written)
    return facts | {f'"{key}"' if key in facts else key: rest[key] for key in rest}


def _is_weighted(config: Json) -> bool:
    return isinstance(get_at(config, ("ref",)), str) and config.keys() <= {"ref", "weight"}


def _weight_text(weight: Json) -> str:
    try:
        return "" if float(weight) == 1 else f" (weight {float(weight):.15g})"
    except (TypeError, ValueError, OverflowError):
        return f" (weight {weight})"


def _setting(comparison: Comparison, setting: Json, known: tuple[str, ...]) -> Json:
    if not isinstance(setting, dict):
        return setting
    default = "same-as-agent" if "threshold" in known else None
    kept = {key: value for key in known if (value := get_field(setting, key, default)) != default}
    unknown = {key: setting[key] for key in setting.keys() - both_spellings(*known)}
    if comparison.across:
        comparison.ignored.update(unknown)
        return kept
    return kept | unknown
