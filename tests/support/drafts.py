"""A stand-in for a model: replies made from nothing but the request's JSON schema."""

import random

import jsonschema

WORDS = ("tent", "stove", "parcel", "refund", "lantern", "compass", "blanket", "kettle", "rope")


def obedient(request, **changes):
    """A reply that fits the schema, and whose texts differ from request to request."""
    chance, root = random.Random(request.text), request.schema

    def make(rule):
        if "$ref" in rule:
            target = root
            for step in rule["$ref"].split("/")[1:]:
                target = target[step]
            return make(target)
        if "enum" in rule or "const" in rule:
            return chance.choice(rule.get("enum") or [rule["const"]])
        if options := rule.get("anyOf") or rule.get("oneOf"):
            return make(chance.choice(options))
        kind = rule.get("type", "string")
        kind = kind[0] if isinstance(kind, list) else kind
        if kind == "object":
            return {key: make(each) for key, each in rule.get("properties", {}).items()}
        if kind == "array":
            count = min(max(rule.get("minItems", 0), 1), rule["maxItems"])
            return [make(rule.get("items", {})) for _ in range(count)]
        if kind == "string":
            words = (f"{chance.choice(WORDS)}{chance.randrange(1000)}" for _ in range(4))
            return " ".join(words)[: rule.get("maxLength")]
        number = chance.randint(rule.get("minimum", 1), rule.get("maximum", 99999))
        return {"boolean": False, "null": None}.get(kind, number)

    jsonschema.validate(reply := make(root), root)
    return reply | changes
