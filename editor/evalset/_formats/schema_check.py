"""Where a value breaks a tool's or an agent's JSON Schema. Nothing is ever fetched."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from evalset._base.text import shorten
from evalset._json.style import INLINE
from evalset._json.values import Json, JsonObject, kind_of
from evalset._json.write import write
from evalset._model.messages import Remark

TYPE_WORDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}


def schema_checker(
    schema: JsonObject, *, partial: bool = False, nulls: bool = False
) -> Callable[[Json], list[Remark]]:
    """Make it once for each schema.

    `partial` lets required keys be absent, and `nulls` lets the others be null.
    A `$ref` that leads outside the schema accepts anything, and so does a faulty schema.
    """
    from jsonschema import Draft7Validator, Draft202012Validator, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    older = "draft-0" in str(schema.get("$schema"))
    base: Any = Draft7Validator if older else Draft202012Validator

    def follow(*arguments: Any) -> Iterator[Any]:
        try:
            yield from base.VALIDATORS["$ref"](*arguments)
        except Unresolvable:
            return

    def properties(validator: Any, rules: Any, value: Json, holder: JsonObject) -> Iterator[Any]:
        if isinstance(value, dict):
            required = holder.get("required", ())
            value = {k: item for k, item in value.items() if item is not None or k in required}
        yield from base.VALIDATORS["properties"](validator, rules, value, holder)

    keywords: dict[str, Any] = {"$ref": follow}
    if nulls:
        keywords["properties"] = properties
    if partial:
        keywords["required"] = lambda *_: None
    extended = validators.extend(base, keywords)  # type: ignore[no-untyped-call]
    # With "$schema" left in, a `$ref` to the root would fall back to the stock validator.
    own = {key: item for key, item in schema.items() if key != "$schema"}

    try:
        validator = extended(own, registry=Registry())  # an empty registry retrieves nothing
    except (AttributeError, TypeError, ValueError):
        return lambda _: []

    def check(value: Json) -> list[Remark]:
        try:
            errors = list(validator.iter_errors(value))
            return list(dict.fromkeys(remark for error in errors for remark in _remarks(error)))
        except Exception:  # jsonschema raises whatever a faulty schema leads it to
            return []

    return check


def _remarks(error: Any) -> Iterator[Remark]:
    path, wanted = tuple(error.absolute_path), error.validator_value
    name = next((f'"{step}"' for step in reversed(path) if isinstance(step, str)), "the value")
    if path and isinstance(path[-1], int):
        name = f"item {path[-1] + 1} of {name}"
    if error.validator == "required":
        for key in wanted:
            if key not in error.instance:
                yield Remark(path, f'"{key}" is required')
    elif error.validator == "type":
        kinds = [wanted] if isinstance(wanted, str) else wanted
        words = " or ".join(TYPE_WORDS[kind] for kind in kinds)
        yield Remark(path, f"{name} must be {words}, not {kind_of(error.instance)}")
    elif error.validator == "enum":
        choices = shorten(", ".join(write(choice, INLINE) for choice in wanted), 120)
        found = shorten(write(error.instance, INLINE))
        yield Remark(path, f"{name} must be one of {choices}, not {found}")
    else:
        yield Remark(path, (f"{name}: " if path else "") + shorten(error.message, 160))


_BY_TYPE_ALONE = {"type", "title", "description", "default", "examples", "format"}
_BY_KEYS_ALONE = {*_BY_TYPE_ALONE, "properties", "required", "additionalProperties", "$schema"}
_SCALARS = (str, int, bool, type(None))
_REMEMBERED = 4096


class SchemaCheck:
    def __init__(self, schema: JsonObject, *, partial: bool = False, nulls: bool = False) -> None:
        self._schema, self._partial, self._nulls = schema, partial, nulls
        self._passed: set[object] = set()
        properties = schema.get("properties")
        is_plain = schema.keys() <= _BY_KEYS_ALONE and isinstance(properties, dict)
        # For these keys, one text or whole number passes if any other does.
        self._typed = {
            key
            for key, rule in (schema["properties"].items() if is_plain else ())
            if isinstance(rule, dict) and rule.keys() <= _BY_TYPE_ALONE
        }

    @cached_property
    def _check(self) -> Callable[[Json], list[Remark]]:
        return schema_checker(self._schema, partial=self._partial, nulls=self._nulls)

    def __call__(self, value: JsonObject) -> list[Remark]:
        likeness = tuple(
            (key, type(item) if key in self._typed and type(item) in _SCALARS else repr(item))
            for key, item in value.items()
        )
        if likeness in self._passed:
            return []
        remarks = self._check(value)
        if not remarks and len(self._passed) < _REMEMBERED:
            self._passed.add(likeness)
        return remarks
