"""Where a value breaks a tool's or an agent's JSON Schema. Nothing is ever fetched."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from typing import Any

from evalset._base.text import shorten
from evalset._formats.patterns import PatternError, PatternMatcher
from evalset._json.style import INLINE
from evalset._json.values import Json, JsonObject, kind_of, walk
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
_MAX_SECONDS = 2.0  # for one value
_BUDGET_SECONDS = 0.5  # for all values together
_SECONDS_PER_ITEM = 0.001  # added to the budget, so that large values finish too
_FREE_STEPS = 200  # so that a small value gets a verdict after others used up the budget


class Unchecked(Remark):
    """The value may be right or wrong: the schema could not be applied to it."""


class TimeLimit:
    """Stops a validation. With a recursive `oneOf`, for one, it can take exponential time."""

    def __init__(self) -> None:
        self._budget, self._deadline, self._steps = _BUDGET_SECONDS, 0.0, 0

    @contextmanager
    def validating(self, value: Json) -> Iterator[None]:
        seconds = self._budget + _SECONDS_PER_ITEM * sum(1 for _ in walk(value))
        self._deadline, self._steps = time.perf_counter() + min(seconds, _MAX_SECONDS), 0
        try:
            yield
        finally:
            self._budget = min(max(self._deadline - time.perf_counter(), 0), _BUDGET_SECONDS)

    def step(self) -> None:
        self._steps += 1
        if self._steps > _FREE_STEPS and time.perf_counter() > self._deadline:
            raise TimeoutError


class _TimedSchema(dict[str, Json]):
    """jsonschema calls `get` on each subschema that it visits, whichever keyword leads there."""

    limit: TimeLimit

    def get(self, key: str, default: Any = None, /) -> Any:
        self.limit.step()
        return super().get(key, default)


def schema_checker(
    schema: JsonObject,
    *,
    partial: bool = False,
    nulls: bool = False,
    patterns: PatternMatcher | None = None,
    time_limit: TimeLimit | None = None,
) -> Callable[[Json], list[Remark]]:
    """Create it once for each schema.

    `partial` lets required keys be absent, and `nulls` lets the others be null.
    A `$ref` that leads outside the schema accepts anything.
    """
    from jsonschema import Draft7Validator, Draft202012Validator, ValidationError, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    limit = time_limit or TimeLimit()
    older = "draft-0" in str(schema.get("$schema"))
    base: Any = Draft7Validator if older else Draft202012Validator

    def follow(*arguments: Any) -> Iterator[Any]:
        with suppress(Unresolvable):
            yield from base.VALIDATORS["$ref"](*arguments)

    def properties(validator: Any, rules: Any, value: Json, holder: JsonObject) -> Iterator[Any]:
        if isinstance(value, dict):
            required = holder.get("required", ())
            value = {k: item for k, item in value.items() if item is not None or k in required}
        yield from base.VALIDATORS["properties"](validator, rules, value, holder)

    def unique(_: Any, is_wanted: Json, value: Json, holder: JsonObject) -> Iterator[Any]:
        """The stock keyword compares every pair of objects, in one step that cannot be stopped."""
        if is_wanted and isinstance(value, list) and len(set(map(_hashable, value))) < len(value):
            yield ValidationError("the list has the same item twice")

    keywords = (patterns or PatternMatcher()).keywords(base.VALIDATORS, schema)
    keywords |= {"$ref": follow, "uniqueItems": unique}
    if nulls:
        keywords["properties"] = properties
    if partial:
        keywords["required"] = lambda *_: None
    extended = validators.extend(base, keywords)  # type: ignore[no-untyped-call]

    @cache
    def validator() -> Any:
        return extended(_prepared(schema, limit), registry=Registry())  # so it fetches nothing

    def check(value: Json) -> list[Remark]:
        remarks: list[Remark] = []
        try:
            with limit.validating(value):
                for error in validator().iter_errors(value):
                    remarks += _remarks(error)
        except TimeoutError:
            remarks.append(Unchecked((), "the check is incomplete: the schema is too slow here"))
        except PatternError as error:
            remarks.append(Unchecked((), f"the check is incomplete: {error}"))
        except Exception:  # an invalid schema can make jsonschema raise anything
            remarks.append(Unchecked((), "the check is incomplete: the schema is not valid"))
        return list(dict.fromkeys(remarks))

    return check


def _prepared(schema: Json, limit: TimeLimit) -> Json:
    """A timed copy without "$schema", at which jsonschema switches to its stock validator."""
    if isinstance(schema, list):
        return [_prepared(item, limit) for item in schema]
    if not isinstance(schema, dict):
        return schema
    kept = (key for key in schema if key != "$schema" or not isinstance(schema[key], str))
    timed = _TimedSchema({key: _prepared(schema[key], limit) for key in kept})
    timed.limit = limit
    return timed


def _hashable(value: Json) -> Hashable:
    """Equal where JSON Schema says so: 1 equals 1.0, but not true."""
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    if isinstance(value, list):
        return ("list", *map(_hashable, value))
    return (isinstance(value, bool), value)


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
_CACHE_SIZE = 4096


class SchemaCheck:
    """A `schema_checker` for many objects: it skips those that are like one that passed."""

    def __init__(self, schema: JsonObject, **options: Any) -> None:
        self._schema, self._options = schema, options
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
        return schema_checker(self._schema, **self._options)

    def __call__(self, value: JsonObject) -> list[Remark]:
        signature = tuple(
            (key, type(item) if key in self._typed and type(item) in _SCALARS else repr(item))
            for key, item in value.items()
        )
        if signature in self._passed:
            return []
        remarks = self._check(value)
        if not remarks and len(self._passed) < _CACHE_SIZE:
            self._passed.add(signature)
        return remarks
