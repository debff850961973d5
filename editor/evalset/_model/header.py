"""Reads a set's header, which is its top level without the cases, and a case's name and id."""

import math
import re

from evalset._json.values import Json, JsonObject, get_at, kind_of
from evalset._model.keys import get_field
from evalset._model.messages import Format

CASES_KEY = "evaluations"
# A set that has no cases and no evaluators yet has no other keys than these.
_BARE_SET_KEYS = {"id", "name", "version", "description", "fileName", "createdAt", "updatedAt"}
_GUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def format_of(header: JsonObject) -> Format:
    """Return the format that the SDK picks. A version that it cannot parse ("1.0.0") means v1."""
    version = header.get("version")
    if not isinstance(version, int | float | str):
        return "legacy"
    try:
        number = float(version)
    except (ValueError, OverflowError):
        return "v1"
    return "legacy" if math.isnan(number) or number < 1 else "v1"


def why_not_a_set(value: Json) -> str | None:
    """Say why the value is not an evaluation set. Return None for a set, even an invalid one."""
    if not isinstance(value, dict):
        return f"its top level is {kind_of(value)}, not an object"
    if CASES_KEY in value:
        if not isinstance(value[CASES_KEY], list):
            return f'"{CASES_KEY}" is {kind_of(value[CASES_KEY])}, not a list'
        if value.keys() & {"id", "name", "version", "fileName", "evaluatorRefs"}:
            return None
        return "it has neither an id nor a name"
    reason = describe_other_uipath_file(value)
    if reason:
        return reason
    if any(get_field(value, key) is not None for key in ("evaluatorRefs", "evaluatorConfigs")):
        return None
    has_more_than_id_and_name = value.keys() > {"id", "name"}
    is_bare_set = has_more_than_id_and_name and value.keys() <= _BARE_SET_KEYS
    if is_bare_set and value.get("version", "1.0") == "1.0":
        return None
    return f'it has no "{CASES_KEY}" list'


def describe_other_uipath_file(value: Json) -> str | None:
    """Return a phrase that says if the value is an evaluator or a run's results, or else None."""
    if not isinstance(value, dict) or CASES_KEY in value:
        return None
    if "evaluationSetResults" in value:
        return "it holds the results of a run"
    is_v1_evaluator = "evaluatorTypeId" in value or "evaluatorConfig" in value
    is_legacy_evaluator = "category" in value and "type" in value
    if is_v1_evaluator or is_legacy_evaluator:
        return "it is an evaluator"
    return None


def evaluator_ids(header: JsonObject) -> list[str]:
    """List the evaluators that run, each once. In v1, the configs replace the refs."""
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
    """Return the id in an item of `evaluatorConfigs`, which is the id itself or an object."""
    return get_at(config, ("ref",), default=config)


def case_name(case: Json) -> str:
    name = case.get("name") if isinstance(case, dict) else None
    return name if isinstance(name, str) else ""


def case_id(case: Json) -> str:
    return str(case.get("id", "")) if isinstance(case, dict) else ""


def loaded_id(id: str) -> str:
    """Return the id as the SDK has it after loading: a GUID becomes lower case."""
    return id.lower() if _GUID.fullmatch(id) else id
