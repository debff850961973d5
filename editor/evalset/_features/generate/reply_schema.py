"""The JSON schema of one request. It has the tools' own schemas, and bounds on every string."""

from pydantic import BaseModel

from evalset._features.generate.plan import Goal
from evalset._features.generate.profile import AgentProfile
from evalset._features.generate.reply import MAX_CALLS, CaseReply, Exchange, GeneratedCall, PastCall
from evalset._json.values import Json, JsonObject, without

_BOUNDS: dict[str, JsonObject] = {"string": {"maxLength": 600}, "array": {"maxItems": 10}}
_COMBINED = {"$ref", "allOf", "anyOf", "oneOf", "patternProperties"}
_SCHEMA_TABLES = ("properties", "$defs", "definitions")
_SUBSCHEMAS = ("items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf")


def asked_fields(profile: AgentProfile, goal: Goal) -> list[str]:
    """The fields of `CaseReply` that this case needs."""
    may_call = bool(profile.tools) and goal.calls != "none"
    is_needed = {
        "history": goal.history != "none",
        "prompt": profile.is_conversation,
        "inputs": profile.input_schema is not None,
        "calls_before": goal.calls == "tool" and len(profile.tools) > 1,
        "calls": may_call,
        "simulation": may_call and profile.simulates,
        "response": profile.is_conversation,
        "output": profile.output_schema is not None,
        "criteria": bool(profile.criteria),
    }
    return [name for name in CaseReply.model_fields if is_needed.get(name, True)]


def value_schemas(profile: AgentProfile) -> dict[str, JsonObject]:
    """The fields of `CaseReply` whose schema comes from the agent or its evaluators."""
    criteria = profile.criteria and {
        "properties": profile.criteria,
        "required": [*profile.criteria],
    }
    schemas = {
        "inputs": profile.input_schema,
        "output": profile.output_schema,
        "criteria": criteria,
    }
    return {name: schema for name, schema in schemas.items() if schema}


def closed(schema: JsonObject | None) -> JsonObject:
    """The schema of an object, which refuses keys that a model invents."""
    schema = {"type": "object", **(schema or {})}
    if schema.get("properties") and not schema.keys() & _COMBINED:
        return {"additionalProperties": False, **schema}
    return schema


def reply_schema(profile: AgentProfile, goal: Goal) -> JsonObject:
    definitions: JsonObject = {}

    def embed(schema: JsonObject) -> JsonObject:
        """A schema's `$ref`s start at its root, so one that has them needs a known place."""
        key = f"schema{len(definitions)}"
        bounded: JsonObject = _bounded(schema, root := f"#/$defs/{key}")
        if root not in str(bounded):
            return bounded
        definitions[key] = bounded
        return {"$ref": root}

    def call(shape: type[BaseModel], only: str, **rules: JsonObject) -> JsonObject:
        options = [
            _object(
                shape,
                tool={"type": "string", "enum": [name]},
                arguments=embed(closed(tool.input_schema)),
                **rules,
            )
            for name, tool in profile.tools.items()
            if only in ("", name)
        ]
        return options[0] if len(options) == 1 else {"anyOf": options}

    own: dict[str, JsonObject] = {}
    fields = asked_fields(profile, goal)
    if "history" in fields:
        past: JsonObject = {"items": {}, "maxItems": 0}
        if goal.history == "failure":
            failed = call(PastCall, goal.tool, failed={"enum": [True]})
            past = {"items": failed, "minItems": 1}
        elif profile.tools:
            past = {"items": call(PastCall, "")}
        own["history"] = {"items": _object(Exchange, calls=past), "minItems": 1}
    if "calls_before" in fields:
        own["calls_before"] = {"items": call(GeneratedCall, "")}
    if "calls" in fields:
        wanted = goal.tool if goal.calls == "tool" else ""
        items = call(GeneratedCall, wanted)
        own["calls"] = {"items": items, "minItems": 1 if wanted else 0, "maxItems": MAX_CALLS}
    for name, schema in value_schemas(profile).items():
        own[name] = embed(_with_required(closed(schema)))
    whole = _object(CaseReply, fields, **own)
    return whole | {"$defs": definitions} if definitions else whole


def _object(shape: type[BaseModel], fields: list[str] | None = None, /, **own: Json) -> JsonObject:
    """The schema of a model, in which every field is required. `own` adds to fields' rules."""
    usual = shape.model_json_schema()["properties"]
    properties = {}
    for name in fields or usual:
        rule = without(usual[name], "title", "default", "additionalProperties", "anyOf")
        properties[name] = own[name] if "$ref" in own.get(name, ()) else rule | own.get(name, {})
    return closed({"properties": properties, "required": list(properties)})


def _with_required(schema: JsonObject) -> JsonObject:
    """Where nothing is required, a model could answer with `{}`."""
    properties = schema.get("properties")
    if schema.get("required") or not isinstance(properties, dict):
        return schema
    return schema | {"required": list(properties)}


def _bounded(schema: Json, root: str) -> Json:
    if isinstance(schema, list):
        return [_bounded(each, root) for each in schema]
    if not isinstance(schema, dict):
        return schema
    bounded = without(schema, "$schema", "$id", "$ref")
    if str(reference := schema.get("$ref")).startswith("#"):  # a server must not fetch others
        bounded["$ref"] = f"{root}{str(reference)[1:]}"
    for key, value in schema.items():
        if key in _SCHEMA_TABLES and isinstance(value, dict):
            bounded[key] = {name: _bounded(each, root) for name, each in value.items()}
        elif key in _SUBSCHEMAS:
            bounded[key] = _bounded(value, root)
    kinds = schema["type"] if isinstance(schema.get("type"), list) else [schema.get("type")]
    for kind, bound in _BOUNDS.items():
        if kind in kinds and "enum" not in schema:
            bounded = bound | bounded
    return bounded
