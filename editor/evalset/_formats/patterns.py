"""A JSON Schema's regular expressions, run within limits. Python's `re` can take for ever."""

import re
import time
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from evalset._base.text import shorten
from evalset._json.values import Json, JsonObject, walk, without

_MAX_SECONDS = 0.1  # for one match
_BUDGET_SECONDS = 0.5  # for all matches together
_SECONDS_PER_MATCH = 0.001  # added to the budget, so that fast patterns always finish
_MAX_SIZE = 20_000
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\\\[\]])*\]|\{(\d{1,9})(,\d*)?\}|.", re.DOTALL)


class PatternError(Exception):
    """It is not known whether a pattern matches."""


class PatternMatcher:
    def __init__(self) -> None:
        self._budget = _BUDGET_SECONDS

    def search(self, pattern: str, text: str) -> bool:
        name = f'the pattern "{shorten(pattern)}"'
        if isinstance(compiled := _compile(pattern), str):
            raise PatternError(f"{name} {compiled}")
        self._budget = min(max(self._budget, 0) + _SECONDS_PER_MATCH, _BUDGET_SECONDS)
        start = time.perf_counter()
        try:
            return compiled.search(text, timeout=min(self._budget, _MAX_SECONDS)) is not None
        except TimeoutError:
            raise PatternError(f'{name} is too slow on "{shorten(text, 30)}"') from None
        finally:
            self._budget -= time.perf_counter() - start

    def keywords(self, stock: Mapping[str, Any], root: JsonObject) -> dict[str, Any]:
        """Replacements for those of jsonschema's `stock` keywords that run patterns with `re`."""
        from jsonschema import ValidationError

        def pattern(_: Any, rule: str, value: Json, schema: JsonObject) -> Iterator[Any]:
            if isinstance(value, str) and not self.search(rule, value):
                yield ValidationError(f"{shorten(value)!r} does not match {rule!r}")

        def by_pattern(validator: Any, rules: Any, value: Json, _: JsonObject) -> Iterator[Any]:
            for key, item in value.items() if isinstance(value, dict) else ():
                for rule in rules:
                    if self.search(rule, key):
                        yield from validator.descend(item, rules[rule], path=key)

        def additional(validator: Any, rule: Any, value: Json, schema: JsonObject) -> Any:
            if isinstance(value, dict) and (rules := schema.get("patternProperties")):
                matched = [key for key in value if any(self.search(each, key) for each in rules)]
                value, schema = without(value, *matched), without(schema, "patternProperties")
            return stock["additionalProperties"](validator, rule, value, schema)

        def unevaluated(validator: Any, rule: Any, value: Json, schema: JsonObject) -> Any:
            raise PatternError('"unevaluatedProperties" with "patternProperties" is not supported')

        own: dict[str, Any] = {"pattern": pattern, "patternProperties": by_pattern}
        own["additionalProperties"] = additional
        # This keyword looks for patterns in subschemas itself, where they cannot be timed.
        has_key_patterns = any(path[-1:] == ("patternProperties",) for path, _ in walk(root))
        if has_key_patterns and "unevaluatedProperties" in stock:
            own["unevaluatedProperties"] = unevaluated
        return own


@lru_cache(maxsize=256)
def _compile(pattern: str) -> Any:
    """The compiled pattern, or the reason why there is none."""
    import regex

    if len(pattern) > _MAX_SIZE or _expanded_size(pattern) > _MAX_SIZE:
        return "is too large"
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError):
        return "is not valid"


def _expanded_size(pattern: str) -> int:
    """Compiling has no timeout, and writes repeats out: `a{5000000}` takes over a gigabyte."""
    groups, last = [0], 0  # the size of each open group, and of the item before this token
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            groups.append(0)
        elif token[1] or token[0] == "+":
            copies = int(token[1]) + (1 if token[2] else 0) if token[1] else 2
            groups[-1] += last * max(copies - 1, 0)
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)
