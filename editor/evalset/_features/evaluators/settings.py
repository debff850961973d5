"""Creates and changes evaluator files. A change leaves the rest of the file's text alone."""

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
from evalset._model.evaluator_kinds import DEFAULT_CRITERIA_SETTING, SETTINGS, EvaluatorKind
from evalset._model.evaluators import Evaluator
from evalset._model.keys import actual_key
from evalset._model.stamps import new_id, now

SAME_AS_AGENT = "same-as-agent"

_LABELS = ("name", "description")
_LONGEST_STEM = 60
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


class SettingsConflictError(EvalSetError):
    """Another program changed some of the settings that are about to be saved."""

    def __init__(self, keys: list[str], on_disk: JsonObject) -> None:
        super().__init__(f"another program changed {', '.join(keys)}")
        self.keys = keys
        self._on_disk = on_disk

    def with_disk_values(self, settings: JsonObject) -> JsonObject:
        theirs = {key: self._on_disk[key] for key in self.keys if key in self._on_disk}
        return without(settings, *self.keys) | theirs


def initial_settings(kind: EvaluatorKind, name: str, model: str) -> JsonObject:
    """Return the settings of a new evaluator. A v1 judge without a prompt uses UiPath's."""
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
    """Build the schema of the settings form. `targets` and `models` are offered as examples."""
    properties = {key: dict(SETTINGS[key]) for key in _form_keys(kind)}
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
    settings = {}
    for key in _form_keys(kind):
        value = get_at(evaluator.raw, _setting_path(evaluator.raw, kind, key), ABSENT)
        if value is not ABSENT:
            settings[key] = value
    return settings


def create(
    folder: Path,
    kind: EvaluatorKind,
    settings: JsonObject,
    taken_ids: Collection[str],
    code: str = "",
) -> Evaluator:
    """Write a new file, named after the evaluator. It never replaces an existing file.

    `code` is the "file://file.py:Class" of a custom evaluator.
    """
    _validate(kind, old={}, new=settings)
    path = _free_path(folder, settings["name"], taken_ids)
    if kind.traits.has_config:
        raw = _new_v1_evaluator(path.stem, kind, settings, code)
    else:
        raw = _new_legacy_evaluator(path.name, kind, settings)
    with os_errors("create it", folder):
        folder.mkdir(exist_ok=True)
    write_atomically(path, UTF8.encode([write(raw), "\n"]))
    return Evaluator(raw["id"], path, raw)


def _free_path(folder: Path, name: str, taken_ids: Collection[str]) -> Path:
    """Choose a path that does not exist yet, and whose stem can also be the evaluator's id."""

    def is_free(stem: str) -> bool:
        if stem in taken_ids or _RESERVED_ON_WINDOWS.fullmatch(stem):
            return False
        return not os.path.lexists(folder / f"{stem}.json")

    words = re.findall("[a-z0-9]+", name.lower())
    wanted = "-".join(words)[:_LONGEST_STEM] or "evaluator"
    stem = next(filter(is_free, numbered_names(wanted, "-")))
    return folder / f"{stem}.json"


def _new_v1_evaluator(id: str, kind: EvaluatorKind, settings: JsonObject, code: str) -> JsonObject:
    raw: JsonObject = {"version": "1.0", "id": id, "evaluatorTypeId": kind.id}
    if code:
        raw["evaluatorSchema"] = code
    for key, value in settings.items():
        raw = _with_setting(raw, kind, key, value)
    return raw


def _new_legacy_evaluator(file_name: str, kind: EvaluatorKind, settings: JsonObject) -> JsonObject:
    assert isinstance(kind.id, tuple), "the id of a legacy kind is a pair of numbers"
    category, type_number = kind.id
    raw = {
        "fileName": file_name,
        "id": new_id(),
        "name": "",
        "description": "",
        "category": category,
        "type": type_number,
        "targetOutputKey": "*",
        **settings,
        "createdAt": now(),
        "updatedAt": now(),
    }
    raw["description"] = raw["description"] or ""
    return raw


def update(path: Path, kind: EvaluatorKind, old: JsonObject, new: JsonObject) -> bool:
    """Write the changed settings into the file as it is now, so that others' changes stay.

    Returns whether it wrote the file. Raises `SettingsConflictError` if another program has given
    one of these settings a different new value.
    """
    _validate(kind, old, new)
    with errors_in(str(path)):
        text, encoding = decode_json(read_bytes(path))
        original = parse(text)
        evaluator = Evaluator(id="", path=path, raw=original)  # Its id is not needed here.
        if not isinstance(original, dict) or evaluator.kind != kind:
            raise EvalSetError(f'it is no longer an evaluator of the kind "{kind.title}"')

    on_disk = settings_of(evaluator, kind)
    to_write = [key for key in _changed_keys(old, new) if _differs(key, on_disk, new)]
    conflicts = [key for key in to_write if _differs(key, old, on_disk)]
    if conflicts:
        raise SettingsConflictError(conflicts, on_disk)

    raw = original
    for key in to_write:
        raw = _with_setting(raw, kind, key, new.get(key, ABSENT))
    if raw is original:
        return False
    if "updatedAt" in raw:
        raw = {**raw, "updatedAt": now()}
    body = text.strip()
    space_before, _, space_after = text.partition(body)
    node = patch(Node(body), raw, Margin(detect_style(text)))
    write_atomically(path, encoding.encode([space_before, node.text, space_after]))
    return True


def _changed_keys(old: JsonObject, new: JsonObject) -> list[str]:
    return [key for key in old | new if _differs(key, old, new)]


def _differs(key: str, left: JsonObject, right: JsonObject) -> bool:
    return not identical(left.get(key, ABSENT), right.get(key, ABSENT))


def _with_setting(raw: JsonObject, kind: EvaluatorKind, key: str, value: Json) -> Json:
    path = _setting_path(raw, kind, key)
    if key != DEFAULT_CRITERIA_SETTING:
        return set_or_remove(raw, path, value)
    # UiPath refuses default criteria without a text, so an empty text removes the whole object.
    criteria = ABSENT if value in (ABSENT, "") else {path[-1]: value}
    return set_or_remove(raw, path[:-1], criteria)


def _setting_path(raw: JsonObject, kind: EvaluatorKind, key: str) -> JsonPath:
    """Find where a setting is, or would be, in the file's own spelling."""
    # In v1, a top-level name or description overrides the one in the configuration.
    is_overridden = key in _LABELS and raw.get(key) is not None
    if is_overridden or not kind.traits.has_config:
        return (actual_key(raw, key),)
    inner = (
        ("defaultEvaluationCriteria", kind.criterion.key)
        if key == DEFAULT_CRITERIA_SETTING
        else (key,)
    )
    path: JsonPath = ()
    for step in ("evaluatorConfig", *inner):
        parent = get_at(raw, path)
        spelling = actual_key(parent, step) if isinstance(parent, dict) else step
        path = (*path, spelling)
    return path


def _form_keys(kind: EvaluatorKind) -> tuple[str, ...]:
    return ("name", *kind.settings, "description")


def _required(kind: EvaluatorKind) -> list[str]:
    required = ["name"]
    if "model" in kind.settings:
        required.append("model")
    if "prompt" in kind.settings and not kind.traits.has_default_prompt:
        required.append("prompt")
    return required


def _validate(kind: EvaluatorKind, old: JsonObject, new: JsonObject) -> None:
    """Refuse changes that would stop UiPath from loading or running the evaluator."""
    schema = settings_schema(kind, targets=(), models=())
    properties = schema["properties"]
    properties["description"]["type"] = "string"  # The form allows null, but must not write it.
    if kind.traits.allows_several_targets and "targetOutputKey" in properties:
        properties["targetOutputKey"] |= {"type": ["string", "array"], "items": {"type": "string"}}

    changed = _changed_keys(old, new)
    for key in changed:
        if key not in properties:
            raise EvalSetError(f'"{key}" is not one of these settings: {", ".join(properties)}')
    values = {key: new[key] for key in changed if key in new}
    problems = schema_checker(schema, partial=True)(values)
    if problems:
        raise EvalSetError(problems[0].message)
    is_new_file = not old
    for key in _required(kind):
        if (is_new_file or key in changed) and not new.get(key, "").strip():
            raise EvalSetError(f'"{key}" is required')
    if not kind.traits.allows_agent_model and "model" in changed and new["model"] == SAME_AS_AGENT:
        raise EvalSetError(f'only a legacy evaluator accepts "{SAME_AS_AGENT}": name a model')
    if kind.judge_prompt and kind.needs_placeholders and "prompt" in changed:
        for placeholder in kind.judge_prompt.placeholders:
            if placeholder not in new["prompt"]:
                raise EvalSetError(f"the prompt must contain {placeholder}")
