"""Keys that appear twice in one object."""

from evalset._features.check.problem import Fix, FixEdit, Problem, declare_rules, quoted
from evalset._json.duplicate_keys import STRICT_DECODER, DuplicateKeyError, find_duplicate_keys
from evalset._json.parse import DECODER
from evalset._json.values import Json, JsonPath, get_at
from evalset._model.equivalence import equal


def parse_with_duplicates(text: str) -> tuple[Json, list[Problem]]:
    """The value and its duplicate keys. Where there are none, that takes a single parse."""
    try:
        return STRICT_DECODER.decode(text), []
    except DuplicateKeyError:
        value, found = DECODER.decode(text), []
    differing: dict[JsonPath, bool] = {}
    for path, offset in find_duplicate_keys(text):
        dropped = DECODER.raw_decode(text, offset)[0]
        differing[path] = differing.get(path) or not equal(dropped, get_at(value, path))
    for path, differs in differing.items():
        fix = Fix("keep only the last", (FixEdit("drop repeats", path),), is_certain=not differs)
        message = f"{quoted(path[-1])} is written twice"
        code = "duplicate-key" if differs else "unused-key"
        message += "; UiPath keeps the last" if differs else ", with the same value"
        found.append(Problem(code, path, message, fix))
    return value, found


declare_rules(errors="duplicate-key")
