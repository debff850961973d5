"""Keys that an object holds twice."""

from __future__ import annotations

import json

from evalset._features.check.problem import Edit, Fix, Problem, quoted
from evalset._json.parse import DECODER
from evalset._json.repeats import RepeatedKeyError, repeated_keys, without_repeats
from evalset._json.values import Json, JsonPath, equal, get_at

_WARY = json.JSONDecoder(
    object_pairs_hook=without_repeats,
    parse_float=DECODER.parse_float,
    parse_constant=DECODER.parse_constant,
)


def read_warily(text: str) -> tuple[Json, list[Problem]]:
    """The value and its duplicate keys. Where there are none, that takes a single parse."""
    try:
        return _WARY.decode(text), []
    except RepeatedKeyError:
        value, found = DECODER.decode(text), []
    differing: dict[JsonPath, bool] = {}
    for path, offset in repeated_keys(text):
        dropped = DECODER.raw_decode(text, offset)[0]
        differing[path] = differing.get(path) or not equal(dropped, get_at(value, path))
    for path, differs in differing.items():
        fix = Fix("keep only the last", (Edit("drop repeats", path),), is_sure=not differs)
        message = f"{quoted(path[-1])} is written twice"
        if differs:
            found.append(Problem("duplicate-key", path, f"{message}; UiPath keeps the last", fix))
        else:
            found.append(Problem("unused-key", path, f"{message}, with the same value", fix))
    return value, found
