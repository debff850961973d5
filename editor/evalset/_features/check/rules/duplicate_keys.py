"""Keys that appear twice in one object."""

from evalset._features.check.problem import Fix, FixEdit, Problem, declare_rules, quoted
from evalset._json.duplicate_keys import STRICT_DECODER, DuplicateKeyError, find_duplicate_keys
from evalset._json.parse import DECODER
from evalset._json.values import Json, JsonPath, get_at
from evalset._model.equivalence import equal


def parse_with_duplicates(text: str) -> tuple[Json, list[Problem]]:
    """Return the value and its duplicate keys. If there are none, the text is parsed only once."""
    try:
        return STRICT_DECODER.decode(text), []
    except DuplicateKeyError:
        value = DECODER.decode(text)
    loses_value: dict[JsonPath, bool] = {}
    for path, offset in find_duplicate_keys(text):
        dropped, _ = DECODER.raw_decode(text, offset)
        if not loses_value.get(path):
            loses_value[path] = not equal(dropped, get_at(value, path))
    return value, [_duplicate_key(path, loses) for path, loses in loses_value.items()]


def _duplicate_key(path: JsonPath, loses_value: bool) -> Problem:
    fix = Fix("keep only the last", (FixEdit("drop repeats", path),), is_certain=not loses_value)
    message = f"{quoted(path[-1])} is written twice"
    if loses_value:
        return Problem("duplicate-key", path, f"{message}; UiPath keeps the last", fix)
    return Problem("unused-key", path, f"{message}, with the same value", fix)


declare_rules(errors="duplicate-key")
