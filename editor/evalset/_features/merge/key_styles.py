"""Unifies camelCase and snake_case keys, which differ after a dump of the SDK's model."""

from collections.abc import Iterator
from functools import partial

from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, get_at, set_at, update_at
from evalset._model.evaluator_kinds import CRITERIA
from evalset._model.keys import CRITERIA_KEY, LEGACY_CRITERIA, actual_key, snake_case
from evalset._model.simulation import LEGACY_INPUT_KEYS, LEGACY_TOOL_KEYS, STRATEGY_KEYS

CASE_KEYS = (*LEGACY_CRITERIA, CRITERIA_KEY, *STRATEGY_KEYS)
SET_KEYS = (
    "evaluatorRefs",
    "evaluatorConfigs",
    "modelSettings",
    "agentMemoryEnabled",
    "agentMemorySettings",
)
_LEGACY_KEYS = (
    *LEGACY_TOOL_KEYS,
    *LEGACY_INPUT_KEYS,
    "conversationalInputs",
    "conversationalExpectedOutput",
    "evalSetId",
    "createdAt",
    "updatedAt",
    "fileName",
    "batchSize",
    "timeoutMinutes",
)
# The SDK reads these keys in two spellings. If an object has both, it uses the one given here.
_KEYS_BY_PARENT = {
    None: (*CASE_KEYS, *SET_KEYS, *_LEGACY_KEYS),
    CRITERIA_KEY: tuple(CRITERIA),
    "mockingStrategy": ("toolsToSimulate", "config"),
    "modelSettings": ("modelName",),
    "agentMemorySettings": ("resultCount", "searchMode"),
}


def unify_key_styles(*versions: Json) -> list[Json]:
    """Rename a key in all versions if one side renamed it.

    The versions are cases or headers, and the base comes first.
    """
    unified = list(versions)
    if not all(isinstance(version, dict) for version in unified):
        return unified
    for parent, keys in _KEYS_BY_PARENT.items():
        groups: dict[JsonPath, list[JsonPath]] = {}
        for path in _object_paths(unified, parent):
            # Each evaluator's criteria have their own spelling, so group them by evaluator id.
            group = path[2:] if parent == CRITERIA_KEY else ()
            groups.setdefault(group, []).append(path)
        for paths in groups.values():
            unified = _unify_keys(unified, paths, keys)
    for parent in STRATEGY_KEYS:
        unified = _unify_null_models(unified, parent)
    return unified


def _unify_null_models(versions: list[Json], strategy_key: str) -> list[Json]:
    """Add `"model": null` to all versions if a side added it, as the SDK does for no model."""
    paths = list(_object_paths(versions, strategy_key))
    with_null = [path for path in paths if get_at(versions, (*path, "model"), ABSENT) is None]
    base_has_null = any(path[0] == 0 for path in with_null)  # The base is at position 0.
    if not with_null or base_has_null:
        return versions
    for path in paths:
        strategy = get_at(versions, path)
        if "prompt" in strategy and "model" not in strategy:
            versions = set_at(versions, (*path, "model"), None)
    return versions


def _object_paths(versions: list[JsonObject], parent: str | None) -> Iterator[JsonPath]:
    """Yield the paths of the objects under `parent`. Each starts with the version's position."""
    for position, version in enumerate(versions):
        parent_path: JsonPath = (position,)
        if parent:
            parent_path = (position, actual_key(version, parent))
        value = get_at(versions, parent_path)
        if isinstance(value, list):
            paths = [(*parent_path, index) for index in range(len(value))]
        elif parent == CRITERIA_KEY and isinstance(value, dict):
            paths = [(*parent_path, id) for id in value]
        else:
            paths = [parent_path]
        for path in paths:
            if isinstance(get_at(versions, path), dict):
                yield path


def _unify_keys(versions: list[Json], paths: list[JsonPath], keys: tuple[str, ...]) -> list[Json]:
    """Where the objects spell a key in two ways, give them all the newer spelling.

    The first object is usually the base's, so its spelling counts as the older one.
    """
    objects = [get_at(versions, path) for path in paths]
    for key in keys:
        alias = "behaviors" if key == "config" else snake_case(key)
        spellings = []
        for value in objects:
            if key in value:
                spellings.append(key)
            elif alias in value:
                spellings.append(alias)
        if len(set(spellings)) == 2:
            new_spelling = alias if spellings[0] == key else key
            for path in paths:
                versions = update_at(versions, path, partial(_respell, key, alias, new_spelling))
    return versions


def _respell(key: str, alias: str, spelling: str, value: JsonObject) -> JsonObject:
    """Keep one spelling of a key, with the value that the SDK reads."""
    respelled = {}
    for name, item in value.items():
        if name not in (key, alias):
            respelled[name] = item
        elif name == key or key not in value:
            respelled[spelling] = item
    return respelled
