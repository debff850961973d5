"""Finds where a value breaks a tool's or an agent's JSON Schema. Nothing is ever fetched."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from typing import Any

from evalset._base.text import shorten
from evalset._formats.patterns import PatternError, PatternMatcher
from evalset._json.style import INLINE
from evalset._json.values import Json, JsonObject, JsonPath, kind_of, walk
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
_SECONDS_PER_ITEM = 0.001  # Each item adds this to the budget, so that large values finish too.
_FREE_STEPS = 200  # These are always allowed, so that a small value is checked without a budget.
_WHOLE_VALUE: JsonPath = ()


class Unchecked(Remark):
    """The value may be right or wrong: the schema could not be applied to it."""


class TimeLimit:
    """Stops a validation that is too slow. A recursive `oneOf` can take exponential time."""

    def __init__(self) -> None:
        self._budget = _BUDGET_SECONDS
        self._deadline = 0.0
        self._steps = 0

    @contextmanager
    def validating(self, value: Json) -> Iterator[None]:
        """Set the deadline for one value. The unused time is the budget for the next value."""
        item_count = sum(1 for _ in walk(value))
        seconds = min(self._budget + _SECONDS_PER_ITEM * item_count, _MAX_SECONDS)
        self._deadline = time.perf_counter() + seconds
        self._steps = 0
        try:
            yield
        finally:
            seconds_left = max(self._deadline - time.perf_counter(), 0)
            self._budget = min(seconds_left, _BUDGET_SECONDS)

    def step(self) -> None:
        """Count one step of the validation. Raise `TimeoutError` if the deadline has passed."""
        self._steps += 1
        if self._steps > _FREE_STEPS and time.perf_counter() > self._deadline:
            raise TimeoutError


class _TimedSchema(dict[str, Json]):
    """A schema that counts its visits as steps of a time limit.

    jsonschema calls `get` on each subschema that it visits, whichever keyword leads there.
    """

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
    """Return a function that lists the problems of a value. Call this once for each schema.

    With `partial`, required keys may be absent. With `nulls`, optional keys may be null.
    A `$ref` that leads outside the schema accepts anything.
    """
    from referencing import Registry

    limit = time_limit or TimeLimit()
    validator_class = _validator_class(schema, patterns or PatternMatcher(), partial, nulls)

    @cache
    def validator() -> Any:
        # With an empty registry, the validator fetches nothing.
        return validator_class(_timed_copy(schema, limit), registry=Registry())

    def check(value: Json) -> list[Remark]:
        remarks: list[Remark] = []
        try:
            with limit.validating(value):
                for error in validator().iter_errors(value):
                    remarks += _remarks(error)
        except TimeoutError:
            remarks.append(
                Unchecked(_WHOLE_VALUE, "the check is incomplete: the schema is too slow here")
            )
        except PatternError as error:
            remarks.append(Unchecked(_WHOLE_VALUE, f"the check is incomplete: {error}"))
        except Exception:  # An invalid schema can make jsonschema raise anything.
            remarks.append(
                Unchecked(_WHOLE_VALUE, "the check is incomplete: the schema is not valid")
            )
        return list(dict.fromkeys(remarks))  # This drops repeated remarks.

    return check


def _validator_class(
    schema: JsonObject, patterns: PatternMatcher, partial: bool, nulls: bool
) -> Any:
    """Extend jsonschema's validator for the schema's draft with our own keywords."""
    from jsonschema import Draft7Validator, Draft202012Validator, ValidationError, validators
    from referencing.exceptions import Unresolvable

    is_old_draft = "draft-0" in str(schema.get("$schema"))
    base: Any = Draft7Validator if is_old_draft else Draft202012Validator

    def ref_if_resolvable(*arguments: Any) -> Iterator[Any]:
        with suppress(Unresolvable):
            yield from base.VALIDATORS["$ref"](*arguments)

    def nullable_properties(validator: Any, rules: Any, value: Json, holder: JsonObject) -> Any:
        if isinstance(value, dict):
            required = holder.get("required", ())
            value = {key: value[key] for key in value if value[key] is not None or key in required}
        yield from base.VALIDATORS["properties"](validator, rules, value, holder)

    def unique_items(validator: Any, is_wanted: Json, value: Json, holder: JsonObject) -> Any:
        # The built-in keyword compares every pair of objects, in one step that cannot be stopped.
        if is_wanted and isinstance(value, list):
            distinct_items = set(map(_hashable, value))
            if len(distinct_items) < len(value):
                yield ValidationError("the list has the same item twice")

    keywords = patterns.keywords(base.VALIDATORS, schema)
    keywords |= {"$ref": ref_if_resolvable, "uniqueItems": unique_items}
    if nulls:
        keywords["properties"] = nullable_properties
    if partial:
        keywords["required"] = lambda *_: None  # This reports no errors.
    return validators.extend(base, keywords)  # type: ignore[no-untyped-call]


def _timed_copy(schema: Json, limit: TimeLimit) -> Json:
    """Copy a schema, with a `_TimedSchema` for each object."""
    if isinstance(schema, list):
        return [_timed_copy(item, limit) for item in schema]
    if not isinstance(schema, dict):
        return schema
    timed = _TimedSchema()
    timed.limit = limit
    for key, value in schema.items():
        # At a "$schema", jsonschema would switch to its built-in validator.
        names_draft = key == "$schema" and isinstance(value, str)
        if not names_draft:
            timed[key] = _timed_copy(value, limit)
    return timed


def _hashable(value: Json) -> Hashable:
    """Return a form of the value that compares as in JSON Schema: 1 equals 1.0, but not true."""
    if isinstance(value, dict):
        return frozenset((key, _hashable(item)) for key, item in value.items())
    if isinstance(value, list):
        return ("list", *map(_hashable, value))
    return (isinstance(value, bool), value)


def _remarks(error: Any) -> Iterator[Remark]:
    """Say in plain words what an error of jsonschema means."""
    path = tuple(error.absolute_path)
    name = _place_name(path)
    wanted = error.validator_value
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
    elif path:
        yield Remark(path, f"{name}: {shorten(error.message, 160)}")
    else:
        yield Remark(path, shorten(error.message, 160))


def _place_name(path: JsonPath) -> str:
    keys = [step for step in path if isinstance(step, str)]
    name = f'"{keys[-1]}"' if keys else "the value"
    if path and isinstance(path[-1], int):
        return f"item {path[-1] + 1} of {name}"
    return name


# A schema with only these keywords checks nothing but the value's type.
_TYPE_KEYWORDS = {"type", "title", "description", "default", "examples", "format"}
# A schema with only these keywords checks each property on its own.
_OBJECT_KEYWORDS = {*_TYPE_KEYWORDS, "properties", "required", "additionalProperties", "$schema"}
_SCALARS = (str, int, bool, type(None))  # Not float: 1.0 passes as an integer, but 1.5 fails.
_CACHE_SIZE = 4096


class SchemaCheck:
    """A `schema_checker` for many objects. It skips those that are like one that passed."""

    def __init__(self, schema: JsonObject, **options: Any) -> None:
        self._schema = schema
        self._options = options
        self._passed_signatures: set[object] = set()
        self._type_only_keys = _type_only_keys(schema)

    @cached_property
    def _check(self) -> Callable[[Json], list[Remark]]:
        return schema_checker(self._schema, **self._options)

    def __call__(self, value: JsonObject) -> list[Remark]:
        signature = self._signature(value)
        if signature in self._passed_signatures:
            return []
        remarks = self._check(value)
        if not remarks and len(self._passed_signatures) < _CACHE_SIZE:
            self._passed_signatures.add(signature)
        return remarks

    def _signature(self, value: JsonObject) -> Hashable:
        """Return only the parts of an object that decide whether it passes."""
        parts: list[tuple[str, object]] = []
        for key, item in value.items():
            if key in self._type_only_keys and type(item) in _SCALARS:
                parts.append((key, type(item)))
            else:
                parts.append((key, repr(item)))
        return tuple(parts)


def _type_only_keys(schema: JsonObject) -> set[str]:
    """Find the properties of which the schema checks only the type."""
    properties = schema.get("properties")
    if not isinstance(properties, dict) or not schema.keys() <= _OBJECT_KEYWORDS:
        return set()
    keys = set()
    for key, rule in properties.items():
        if isinstance(rule, dict) and rule.keys() <= _TYPE_KEYWORDS:
            keys.add(key)
    return keys
