"""A stand-in for a model: replies made from nothing but the request's JSON schema."""

import asyncio
import random

import jsonschema

from evalset_tui.features.generate.drafts_dialog import DraftList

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


async def drafts_arrive(ui, count):
    """Waiting with `ui.shows` would repaint the screen all the time, and starve the requests."""
    await ui.press()
    async with asyncio.timeout(120):
        while not any(len(each.drafts) >= count for each in ui.app.screen.query(DraftList)):
            await asyncio.sleep(0.02)
