"""The top level of a set: recognising it, its format and its evaluators."""

import math
import re

from evalset._json.values import Json, JsonObject, get_at, kind_of
from evalset._model.keys import get_field
from evalset._model.messages import Format

CASES_KEY = "evaluations"
_GUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def format_of(header: JsonObject) -> Format:
    """The format that the SDK picks. A version that it cannot parse, like "1.0.0", means v1."""
    version = header.get("version")
    if not isinstance(version, int | float | str):
        return "legacy"
    try:
        number = float(version)
    except (ValueError, OverflowError):
        return "v1"
    return "legacy" if math.isnan(number) or number < 1 else "v1"


def why_not_a_set(value: Json) -> str | None:
    """None if this is the top level of an evaluation set, even an invalid one."""
    if not isinstance(value, dict):
        return f"its top level is {kind_of(value)}, not an object"
    if CASES_KEY in value:
        if not isinstance(value[CASES_KEY], list):
            return f'"{CASES_KEY}" is {kind_of(value[CASES_KEY])}, not a list'
        if value.keys() & {"id", "name", "version", "fileName", "evaluatorRefs"}:
            return None
        return "it has neither an id nor a name"
    if "evaluationSetResults" in value:
        return "it holds the results of a run"
    if value.keys() & {"evaluatorTypeId", "evaluatorConfig"} or {"category", "type"} <= set(value):
        return "it is an evaluator"
    if any(get_field(value, key) is not None for key in ("evaluatorRefs", "evaluatorConfigs")):
        return None
    bare_keys = {"id", "name", "version", "description", "fileName", "createdAt", "updatedAt"}
    if {"id", "name"} < value.keys() <= bare_keys and value.get("version", "1.0") == "1.0":
        return None
    return f'it has no "{CASES_KEY}" list'


def evaluator_ids(header: JsonObject) -> list[str]:
    """The evaluators that run. In v1, `evaluatorConfigs` replaces `evaluatorRefs`."""
    refs = get_field(header, "evaluatorRefs")
    configs = get_field(header, "evaluatorConfigs")
    if format_of(header) == "v1" and isinstance(configs, list) and configs:
        refs = list(map(ref_of, configs))
    if not isinstance(refs, list):
        return []
    return list(dict.fromkeys(ref for ref in refs if isinstance(ref, str)))


def selected_entry_point(header: JsonObject) -> Json:
    return header.get("selectedEntrypoint")


def ref_of(config: Json) -> Json:
    """The id in an item of `evaluatorConfigs`, which is the id itself or an object."""
    return get_at(config, ("ref",), config)


def case_name(case: Json) -> str:
    name = case.get("name") if isinstance(case, dict) else None
    return name if isinstance(name, str) else ""


def case_id(case: Json) -> str:
    return str(case.get("id", "")) if isinstance(case, dict) else ""


def loaded_id(id: str) -> str:
    """The id after the SDK has loaded it, which lower-cases a GUID."""
    return id.lower() if _GUID.fullmatch(id) else id
