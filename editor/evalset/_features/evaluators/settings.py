"""Creating and changing evaluator files. A change leaves the rest of the file's text alone."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from evalset._base.atomic_write import write_atomically
from evalset._base.encoding import UTF8, decode_json
from evalset._base.errors import EvalSetError, errors_in, os_errors
from evalset._base.files import read_bytes
from evalset._base.text import numbered_names
from evalset._formats.schema_check import schema_checker
from evalset._json.parse import parse
from evalset._json.patch import Margin, patch
from evalset._json.style import detect_style
from evalset._json.tree import Node
from evalset._json.values import (
    ABSENT,
    Json,
    JsonObject,
    JsonPath,
    get_at,
    identical,
    set_or_remove,
    without,
)
from evalset._json.write import write
from evalset._model.evaluator_kinds import (
    DEFAULT,
    SETTINGS,
    EvaluatorKind,
)
from evalset._model.evaluators import Evaluator
from evalset._model.keys import actual_key
from evalset._model.stamps import new_id, now

SAME_AS_AGENT = "same-as-agent"

_LABELS = ("name", "description")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


class SettingsConflictError(EvalSetError):
    """Settings that are to be saved have other new values in the file."""

    def __init__(self, keys: list[str], on_disk: JsonObject) -> None:
        super().__init__(f"another program changed {', '.join(keys)}")
        self.keys, self._on_disk = keys, on_disk

    def with_disk_values(self, settings: JsonObject) -> JsonObject:
        theirs = {key: self._on_disk[key] for key in self.keys if key in self._on_disk}
        return without(settings, *self.keys) | theirs


def first_settings(kind: EvaluatorKind, name: str, model: str) -> JsonObject:
    """The settings of a new evaluator. A v1 judge without a prompt uses UiPath's."""
    settings = {"name": name}
    if "targetOutputKey" in kind.settings:
        settings["targetOutputKey"] = "*"
    if kind.is_judge and model:
        settings["model"] = model
    if kind.judge_prompt and not kind.traits.has_default_prompt:
        settings["prompt"] = kind.judge_prompt.suggested_text
    return settings


def settings_schema(
    kind: EvaluatorKind, targets: Sequence[str], models: Sequence[str]
) -> JsonObject:
    properties = {key: dict(SETTINGS[key]) for key in ("name", *kind.settings, "description")}
    for key, examples in (("targetOutputKey", targets), ("model", models)):
        if key in properties:
            properties[key]["examples"] = list(examples)
    if kind.judge_prompt:
        optional = "Empty means UiPath's own. " if kind.traits.has_default_prompt else ""
        placeholders = " and ".join(kind.judge_prompt.placeholders)
        about = f"{optional}{placeholders} are replaced by the values."
        properties["prompt"]["description"] = about
    return {"properties": properties, "required": _required(kind)}


def settings_of(evaluator: Evaluator, kind: EvaluatorKind) -> JsonObject:
    found = {
        key: get_at(evaluator.raw, _setting_path(evaluator.raw, kind, key), ABSENT)
        for key in ("name", *kind.settings, "description")
    }
    return {key: value for key, value in found.items() if value is not ABSENT}


def create(
    folder: Path,
    kind: EvaluatorKind,
    settings: JsonObject,
    taken_ids: Collection[str],
    code: str = "",
) -> Evaluator:
    """Write a new file, named after the evaluator. It never replaces one.

    `code` is the "file://file.py:Class" of a custom evaluator.
    """
    _validate(kind, {}, settings)
    stem = "-".join(re.findall("[a-z0-9]+", settings["name"].lower()))[:60] or "evaluator"
    stem = next(
        each
        for each in numbered_names(stem, "-")
        if each not in taken_ids
        and not _RESERVED_ON_WINDOWS.fullmatch(each)
        and not os.path.lexists(folder / f"{each}.json")
    )
    path = folder / f"{stem}.json"
    raw: JsonObject
    if kind.traits.has_config:
        raw = {"version": "1.0", "id": stem, "evaluatorTypeId": kind.id}
        raw |= {"evaluatorSchema": code} if code else {}
        for key, value in settings.items():
            raw = _with_setting(raw, kind, key, value)
    else:
        raw = {"fileName": path.name, "id": new_id(), "name": "", "description": ""}
        raw |= {"category": kind.id[0], "type": kind.id[1], "targetOutputKey": "*"}
        raw |= {**settings, "createdAt": now(), "updatedAt": now()}
        raw["description"] = raw["description"] or ""
    with os_errors("create it", folder):
        folder.mkdir(exist_ok=True)
    write_atomically(path, UTF8.encode([write(raw), "\n"]))
    return Evaluator(raw["id"], path, raw)


def update(path: Path, kind: EvaluatorKind, old: JsonObject, new: JsonObject) -> bool:
    """Write the settings that differ into the file as it is now, so others' changes stay.

    Returns whether it wrote. Raises `SettingsConflictError` if one is no longer `old` in the file.
    """
    _validate(kind, old, new)
    with errors_in(str(path)):
        text, encoding = decode_json(read_bytes(path))
        raw = first = parse(text)
        if not isinstance(raw, dict) or (evaluator := Evaluator("", path, raw)).kind != kind:
            raise EvalSetError(f'it is no longer an evaluator of the kind "{kind.title}"')
    on_disk = settings_of(evaluator, kind)
    keys = [key for key in _changed(old, new) if key in _changed(on_disk, new)]
    if conflicts := [key for key in keys if key in _changed(old, on_disk)]:
        raise SettingsConflictError(conflicts, on_disk)
    for key in keys:
        raw = _with_setting(raw, kind, key, new.get(key, ABSENT))
    if raw is first:
        return False
    if "updatedAt" in raw:
        raw = {**raw, "updatedAt": now()}
    before, body, after = text.partition(text.strip())
    node = patch(Node(body), raw, Margin(detect_style(text)))
    write_atomically(path, encoding.encode([before, node.text, after]))
    return True


def _changed(old: JsonObject, new: JsonObject) -> list[str]:
    return [k for k in {**old, **new} if not identical(old.get(k, ABSENT), new.get(k, ABSENT))]


def _with_setting(raw: JsonObject, kind: EvaluatorKind, key: str, value: Json) -> Json:
    path = _setting_path(raw, kind, key)
    if key == DEFAULT:  # UiPath refuses default criteria that lack their text
        path, value = path[:-1], {path[-1]: value} if value not in (ABSENT, "") else ABSENT
    return set_or_remove(raw, path, value)


def _setting_path(raw: JsonObject, kind: EvaluatorKind, key: str) -> JsonPath:
    """In v1 a top-level name or description overrides the one in the configuration."""
    if not kind.traits.has_config or (key in _LABELS and raw.get(key) is not None):
        return (actual_key(raw, key),)
    inner = ("defaultEvaluationCriteria", kind.criterion.key) if key == DEFAULT else (key,)
    path: JsonPath = ()
    for step in ("evaluatorConfig", *inner):
        parent = get_at(raw, path)
        path = (*path, actual_key(parent, step) if isinstance(parent, dict) else step)
    return path


def _required(kind: EvaluatorKind) -> list[str]:
    needed = ("model",) if kind.traits.has_default_prompt else ("model", "prompt")
    return ["name", *(key for key in needed if key in kind.settings)]


def _validate(kind: EvaluatorKind, old: JsonObject, new: JsonObject) -> None:
    """Refuse what would stop UiPath from loading or running it."""
    schema = settings_schema(kind, (), ())
    properties, changed = schema["properties"], _changed(old, new)
    properties["description"]["type"] = "string"
    if kind.traits.allows_several_targets and "targetOutputKey" in properties:
        properties["targetOutputKey"] |= {"type": ["string", "array"], "items": {"type": "string"}}
    for key in changed:
        if key not in properties:
            raise EvalSetError(f'"{key}" is not one of these settings: {", ".join(properties)}')
    values = {key: new[key] for key in changed if key in new}
    if problems := schema_checker(schema, partial=True)(values):
        raise EvalSetError(problems[0].message)
    for key in _required(kind):
        if (key in changed or not old) and not new.get(key, "").strip():
            raise EvalSetError(f'"{key}" is required')
    if not kind.traits.allows_agent_model and "model" in changed and new["model"] == SAME_AS_AGENT:
        raise EvalSetError(f'only a legacy evaluator accepts "{SAME_AS_AGENT}": name a model')
    if kind.judge_prompt and kind.needs_placeholders and "prompt" in changed:
        for placeholder in kind.judge_prompt.placeholders:
            if placeholder not in new["prompt"]:
                raise EvalSetError(f"the prompt must contain {placeholder}")
