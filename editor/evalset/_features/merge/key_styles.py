"""Unifying camelCase and snake_case keys, which differ after a dump of the SDK's model."""

from collections.abc import Iterator
from functools import partial

from evalset._json.values import Json, JsonObject, JsonPath, get_at, set_at, update_at
from evalset._model.keys import CRITERIA_KEY, LEGACY_CRITERIA, actual_key, snake_case
from evalset._model.simulation import STRATEGY_KEYS

CASE_KEYS = (*LEGACY_CRITERIA, CRITERIA_KEY, *STRATEGY_KEYS)
SET_KEYS = (
    *("evaluatorRefs", "evaluatorConfigs", "modelSettings"),
    *("agentMemoryEnabled", "agentMemorySettings"),
)
# The keys that the SDK reads in either spelling, by parent key.
_KEYS_BY_PARENT = {
    None: (*CASE_KEYS, *SET_KEYS),
    "mockingStrategy": ("toolsToSimulate",),
    "modelSettings": ("modelName",),
    "agentMemorySettings": ("resultCount", "searchMode"),
}


def unify_key_styles(*versions: Json) -> list[Json]:
    """Takes cases or headers, the base first. A key that one side renamed is renamed in all."""
    unified = list(versions)
    if not all(isinstance(each, dict) for each in unified):
        return unified
    for holder, keys in _KEYS_BY_PARENT.items():
        paths = list(_objects(unified, holder))
        for key in keys:
            unified = _unify_key(unified, paths, key)
    for holder in STRATEGY_KEYS:  # the SDK writes "model": null for a strategy with none
        models = {
            path: get_at(unified, (*path, "model"), ...) for path in _objects(unified, holder)
        }
        writers = [path[0] for path, model in models.items() if model is None]
        if writers and 0 not in writers:  # a side did, and the base did not
            for path in (path for path, model in models.items() if model is ...):
                if "prompt" in get_at(unified, path):
                    unified = set_at(unified, (*path, "model"), None)
    return unified


def _objects(versions: list[JsonObject], holder: str | None) -> Iterator[JsonPath]:
    for at, version in enumerate(versions):
        path: JsonPath = (at, actual_key(version, holder)) if holder else (at,)
        value = get_at(versions, path)
        paths = [(*path, n) for n in range(len(value))] if isinstance(value, list) else [path]
        yield from (each for each in paths if isinstance(get_at(versions, each), dict))


def _unify_key(versions: list[Json], paths: list[JsonPath], key: str) -> list[Json]:
    pair = (key, snake_case(key))
    holders = [get_at(versions, path) for path in paths]
    used = [spelling for each in holders for spelling in pair if spelling in each]
    if len(set(used)) < 2 or any(each.keys() >= set(pair) for each in holders):
        return versions
    old, new = pair if used[0] == key else pair[::-1]
    for path in paths:
        versions = update_at(versions, path, partial(_renamed, old, new))
    return versions


def _renamed(old: str, new: str, holder: JsonObject) -> JsonObject:
    return {new if key == old else key: value for key, value in holder.items()}
