"""Runs a JSON Schema's regular expressions within limits. Python's `re` has no time limit."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from evalset._base.text import shorten
from evalset._json.values import Json, JsonObject, walk, without

_MAX_SECONDS = 0.1  # for one match
_BUDGET_SECONDS = 0.5  # for all matches together
_SECONDS_PER_MATCH = 0.001  # Each match adds this to the budget, so that fast ones always finish.
_MAX_SIZE = 20_000
_TOKEN = re.compile(
    r"""
      \\.                                             # an escaped character
    | \[\^?\]?(?:\\.|[^\\\[\]])*\]                    # a character class
    | \{(?P<minimum>\d{1,9})(?P<range>,\d*)?\}        # a counted repeat
    | .
    """,
    re.DOTALL | re.VERBOSE,
)


class PatternError(Exception):
    """It is not known whether a pattern matches."""


class PatternMatcher:
    """Runs patterns. All its matches share one budget of time."""

    def __init__(self) -> None:
        self._budget = _BUDGET_SECONDS

    def search(self, pattern: str, text: str) -> bool:
        """Whether the pattern occurs in the text. Raise `PatternError` if that is not known."""
        name = f'the pattern "{shorten(pattern)}"'
        compiled = _compile(pattern)
        if isinstance(compiled, str):
            raise PatternError(f"{name} {compiled}")
        self._budget = min(max(self._budget, 0) + _SECONDS_PER_MATCH, _BUDGET_SECONDS)
        start = time.perf_counter()
        try:
            return compiled.search(text, timeout=min(self._budget, _MAX_SECONDS)) is not None
        except TimeoutError:
            raise PatternError(f'{name} is too slow on "{shorten(text, 30)}"') from None
        finally:
            self._budget -= time.perf_counter() - start

    def keywords(self, builtin: Mapping[str, Any], root: JsonObject) -> dict[str, Any]:
        """Return replacements for those of jsonschema's `builtin` keywords that use `re`.

        jsonschema calls each with the validator, the keyword's value in the schema, the value to
        check, and the schema. The keyword yields the errors.
        """
        from jsonschema import ValidationError

        def pattern(validator: Any, rule: str, value: Json, schema: JsonObject) -> Iterator[Any]:
            if isinstance(value, str) and not self.search(rule, value):
                yield ValidationError(f"{shorten(value)!r} does not match {rule!r}")

        def pattern_properties(validator: Any, rules: Any, value: Json, schema: JsonObject) -> Any:
            if not isinstance(value, dict):
                return
            for key, item in value.items():
                for key_pattern in rules:
                    if self.search(key_pattern, key):
                        yield from validator.descend(item, rules[key_pattern], path=key)

        def additional(validator: Any, rule: Any, value: Json, schema: JsonObject) -> Any:
            # Match the keys here, so that the built-in keyword has no patterns left to run.
            key_patterns = schema.get("patternProperties")
            if isinstance(value, dict) and key_patterns:
                matched = [key for key in value if self._matches_any(key_patterns, key)]
                value = without(value, *matched)
                schema = without(schema, "patternProperties")
            return builtin["additionalProperties"](validator, rule, value, schema)

        def unevaluated(validator: Any, rule: Any, value: Json, schema: JsonObject) -> Any:
            raise PatternError('"unevaluatedProperties" with "patternProperties" is not supported')

        replacements: dict[str, Any] = {
            "pattern": pattern,
            "patternProperties": pattern_properties,
            "additionalProperties": additional,
        }
        # This keyword looks for patterns in subschemas itself, where they cannot be timed.
        has_key_patterns = any(path[-1:] == ("patternProperties",) for path, _ in walk(root))
        if has_key_patterns and "unevaluatedProperties" in builtin:
            replacements["unevaluatedProperties"] = unevaluated
        return replacements

    def _matches_any(self, patterns: Iterable[str], text: str) -> bool:
        return any(self.search(pattern, text) for pattern in patterns)


@lru_cache(maxsize=256)
def _compile(pattern: str) -> Any:
    """Return the compiled pattern, or a text that says what is wrong with it.

    This raises no error, because `lru_cache` does not cache errors.
    """
    import regex

    if len(pattern) > _MAX_SIZE or _expanded_size(pattern) > _MAX_SIZE:
        return "is too large"
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError):
        return "is not valid"


def _expanded_size(pattern: str) -> int:
    """Estimate the pattern's size with its repeats written out.

    Compiling writes them out and has no timeout: `a{5000000}` takes over a gigabyte.
    """
    open_group_sizes = [0]
    item_size = 0  # the size of the last character or group, which a repeat would apply to
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            open_group_sizes.append(0)
        elif token[0] == "+":  # `a+` is written out as `aa*`.
            open_group_sizes[-1] += item_size
        elif token["minimum"]:
            copies = int(token["minimum"])
            if token["range"]:  # `a{2,}` is written out as `aaa*`.
                copies += 1
            # The first copy was already counted.
            open_group_sizes[-1] += item_size * max(copies - 1, 0)
        else:
            closes_group = token[0] == ")" and len(open_group_sizes) > 1
            item_size = open_group_sizes.pop() if closes_group else 1
            open_group_sizes[-1] += item_size
    return sum(open_group_sizes)
