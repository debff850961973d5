"""Unifying camelCase and snake_case keys, which differ after a dump of the SDK's model."""

from collections.abc import Iterator
from functools import partial

from evalset._json.values import Json, JsonObject, JsonPath, get_at, set_at, update_at
from evalset._model.evaluator_kinds import CRITERIA
from evalset._model.keys import CRITERIA_KEY, LEGACY_CRITERIA, actual_key, snake_case
from evalset._model.simulation import LEGACY_INPUT_KEYS, LEGACY_TOOL_KEYS, STRATEGY_KEYS

CASE_KEYS = (*LEGACY_CRITERIA, CRITERIA_KEY, *STRATEGY_KEYS)
SET_KEYS = (
    *("evaluatorRefs", "evaluatorConfigs", "modelSettings"),
    *("agentMemoryEnabled", "agentMemorySettings"),
)
_LEGACY_KEYS = (
    *(*LEGACY_TOOL_KEYS, *LEGACY_INPUT_KEYS),
    *("conversationalInputs", "conversationalExpectedOutput", "evalSetId"),
    *("createdAt", "updatedAt", "fileName", "batchSize", "timeoutMinutes"),
)
# The keys that the SDK reads in two spellings, by parent key. If both are there, these count.
_KEYS_BY_PARENT = {
    None: (*CASE_KEYS, *SET_KEYS, *_LEGACY_KEYS),
    CRITERIA_KEY: tuple(CRITERIA),
    "mockingStrategy": ("toolsToSimulate", "config"),
    "modelSettings": ("modelName",),
    "agentMemorySettings": ("resultCount", "searchMode"),
}


def unify_key_styles(*versions: Json) -> list[Json]:
    """Takes cases or headers, the base first. A key that one side renamed is renamed in all."""
    unified = list(versions)
    if not all(isinstance(each, dict) for each in unified):
        return unified
    for parent, keys in _KEYS_BY_PARENT.items():
        groups: dict[JsonPath, list[JsonPath]] = {}
        for path in _objects(unified, parent):  # each evaluator has its own spelling
            groups.setdefault(path[2:] if parent == CRITERIA_KEY else (), []).append(path)
        for paths in groups.values():
            unified = _unify_keys(unified, paths, keys)
    for parent in STRATEGY_KEYS:  # the SDK writes "model": null for a strategy with none
        models = {
            path: get_at(unified, (*path, "model"), ...) for path in _objects(unified, parent)
        }
        writers = [path[0] for path, model in models.items() if model is None]
        if writers and 0 not in writers:  # a side did, and the base did not
            for path in (path for path, model in models.items() if model is ...):
                if "prompt" in get_at(unified, path):
                    unified = set_at(unified, (*path, "model"), None)
    return unified


def _objects(versions: list[JsonObject], parent: str | None) -> Iterator[JsonPath]:
    for at, version in enumerate(versions):
        path: JsonPath = (at, actual_key(version, parent)) if parent else (at,)
        value, paths = get_at(versions, path), [path]
        if isinstance(value, list):
            paths = [(*path, index) for index in range(len(value))]
        elif parent == CRITERIA_KEY and isinstance(value, dict):
            paths = [(*path, id) for id in value]
        yield from (each for each in paths if isinstance(get_at(versions, each), dict))


def _unify_keys(versions: list[Json], paths: list[JsonPath], keys: tuple[str, ...]) -> list[Json]:
    objects = [get_at(versions, path) for path in paths]
    for key in keys:
        alias = "behaviors" if key == "config" else snake_case(key)
        used = [key if key in each else alias for each in objects if key in each or alias in each]
        if len(set(used)) == 2:
            rename = partial(_respell, key, alias, alias if used[0] == key else key)
            for path in paths:
                versions = update_at(versions, path, rename)
    return versions


def _respell(key: str, alias: str, spelling: str, value: JsonObject) -> JsonObject:
    """Keep one spelling, with the value that the SDK reads."""
    return {
        spelling if name in (key, alias) else name: item
        for name, item in value.items()
        if not (name == alias and key in value)
    }
