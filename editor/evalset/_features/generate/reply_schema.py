"""The JSON schema of one request. It has the tools' own schemas, and bounds on every string."""

from pydantic import BaseModel

from evalset._features.generate.plan import Goal
from evalset._features.generate.profile import AgentProfile
from evalset._features.generate.reply import MAX_CALLS, CaseReply, Exchange, GeneratedCall, PastCall
from evalset._json.values import Json, JsonObject, without

_BOUNDS: dict[str, JsonObject] = {"string": {"maxLength": 600}, "array": {"maxItems": 10}}
_COMBINING_KEYWORDS = {"$ref", "allOf", "anyOf", "oneOf", "patternProperties"}
_SCHEMA_TABLES = ("properties", "$defs", "definitions")
_SUBSCHEMAS = ("items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf")


def asked_fields(profile: AgentProfile, goal: Goal) -> list[str]:
    """List the fields of `CaseReply` that this case needs."""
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
    """Return the schemas of the `CaseReply` fields that the agent or its evaluators define."""
    schemas = {}
    if profile.input_schema:
        schemas["inputs"] = profile.input_schema
    if profile.output_schema:
        schemas["output"] = profile.output_schema
    if profile.criteria:
        schemas["criteria"] = {"properties": profile.criteria, "required": list(profile.criteria)}
    return schemas


def closed(schema: JsonObject | None) -> JsonObject:
    """Make an object's schema refuse the keys that a model invents."""
    schema = {"type": "object", **(schema or {})}
    # With a combining keyword, the schema may allow more keys than "properties" lists.
    if schema.get("properties") and schema.keys().isdisjoint(_COMBINING_KEYWORDS):
        return {"additionalProperties": False, **schema}
    return schema


def reply_schema(profile: AgentProfile, goal: Goal) -> JsonObject:
    return _ReplySchemaBuilder(profile, goal).build()


class _ReplySchemaBuilder:
    def __init__(self, profile: AgentProfile, goal: Goal) -> None:
        self._profile = profile
        self._goal = goal
        self._definitions: JsonObject = {}

    def build(self) -> JsonObject:
        fields = asked_fields(self._profile, self._goal)
        rules: JsonObject = {}
        if "history" in fields:
            exchange = _model_schema(Exchange, {"calls": self._past_calls()})
            rules["history"] = {"items": exchange, "minItems": 1}
        if "calls_before" in fields:
            rules["calls_before"] = {"items": self._call(GeneratedCall)}
        if "calls" in fields:
            rules["calls"] = self._expected_calls()
        for name, value_schema in value_schemas(self._profile).items():
            rules[name] = self._embed(_with_required(closed(value_schema)))
        schema = _model_schema(CaseReply, rules, fields)
        if self._definitions:
            schema["$defs"] = self._definitions
        return schema

    def _past_calls(self) -> JsonObject:
        if self._goal.history == "failure":
            failed_call = self._call(PastCall, self._goal.tool, must_fail=True)
            return {"items": failed_call, "minItems": 1}
        if self._profile.tools:
            return {"items": self._call(PastCall)}
        return {"items": {}, "maxItems": 0}

    def _expected_calls(self) -> JsonObject:
        required_tool = self._goal.tool if self._goal.calls == "tool" else ""
        call = self._call(GeneratedCall, required_tool)
        return {"items": call, "minItems": 1 if required_tool else 0, "maxItems": MAX_CALLS}

    def _call(
        self, model: type[BaseModel], only_tool: str = "", *, must_fail: bool = False
    ) -> JsonObject:
        """Build the schema of a call of `only_tool`, or by default of any tool."""
        options = []
        for name, tool in self._profile.tools.items():
            if only_tool and name != only_tool:
                continue
            rules: JsonObject = {
                "tool": {"type": "string", "enum": [name]},
                "arguments": self._embed(closed(tool.input_schema)),
            }
            if must_fail:
                rules["failed"] = {"enum": [True]}
            options.append(_model_schema(model, rules))
        return options[0] if len(options) == 1 else {"anyOf": options}

    def _embed(self, schema: JsonObject) -> JsonObject:
        """Prepare one of the agent's schemas for use inside the reply's schema.

        A `$ref` starts at the root, so a schema that has one is moved to a known place in `$defs`.
        """
        key = f"schema{len(self._definitions)}"
        root = f"#/$defs/{key}"
        bounded: JsonObject = _bounded(schema, root)
        has_references = root in str(bounded)
        if not has_references:
            return bounded
        self._definitions[key] = bounded
        return {"$ref": root}


def _model_schema(
    model: type[BaseModel], extra_rules: JsonObject, fields: list[str] | None = None
) -> JsonObject:
    """Build a schema that requires these fields of a pydantic model, or by default all of them."""
    usual_rules = model.model_json_schema()["properties"]
    properties = {}
    for name in fields or usual_rules:
        extra = extra_rules.get(name, {})
        if "$ref" in extra:
            properties[name] = extra
        else:
            usual = without(usual_rules[name], "title", "default", "additionalProperties", "anyOf")
            properties[name] = usual | extra
    return closed({"properties": properties, "required": list(properties)})


def _with_required(schema: JsonObject) -> JsonObject:
    """Require every property if none is required. Otherwise a model could answer with `{}`."""
    properties = schema.get("properties")
    if schema.get("required") or not isinstance(properties, dict):
        return schema
    return schema | {"required": list(properties)}


def _bounded(schema: Json, root: str) -> Json:
    """Limit the length of strings and lists, and make each `$ref` start at `root`."""
    if isinstance(schema, list):
        return [_bounded(item, root) for item in schema]
    if not isinstance(schema, dict):
        return schema
    bounded = without(schema, "$schema", "$id", "$ref")
    reference = str(schema.get("$ref"))
    if reference.startswith("#"):  # Any other is dropped, because a server must not fetch it.
        bounded["$ref"] = root + reference.removeprefix("#")
    for key, value in schema.items():
        if key in _SCHEMA_TABLES and isinstance(value, dict):
            bounded[key] = {name: _bounded(inner, root) for name, inner in value.items()}
        elif key in _SUBSCHEMAS:
            bounded[key] = _bounded(value, root)
    declared = schema.get("type")
    types = declared if isinstance(declared, list) else [declared]
    for type_name, bound in _BOUNDS.items():
        if type_name in types and "enum" not in schema:
            bounded = bound | bounded  # The schema's own limit stays, if it has one.
    return bounded
