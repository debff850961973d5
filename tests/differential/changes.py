"""Every single change to a JSON value, and a seeded sample of them."""

import random
import re
from typing import Any, NamedTuple

REMOVED = object()
# The keys of these objects are the user's own, so changing one changes the meaning.
_FREE_FORM = {"details", "arguments", "input", "args", "value", "output", "toolCallsCount"}
_SYNONYMS = {
    "text/markdown": "text/plain",
    "text/plain": "text/markdown",
    "assistant": "agent",
    "agent": "assistant",
    "user": "human",
    "=": "==",
}


class Change(NamedTuple):
    kind: str
    path: tuple
    result: Any  # the whole value after the change
    is_shape: bool  # it says the same as before, but is written differently

    def __str__(self):
        return f"{self.kind} at {'.'.join(map(str, self.path))}"


def single_changes(root, keys, is_free_form=lambda path: False):
    """The changes at and below the given keys of `root`."""

    def visit(path, value):
        in_data = any(step in _FREE_FORM for step in path[:-1]) or is_free_form(path[:-1])
        # An agent's own output fields can be next to its messages, in `expectedOutput`.
        is_data = in_data or path[-1] in (*_FREE_FORM, "expectedOutput") or is_free_form(path)
        for kind, new, is_shape in _replacements(value):
            is_shape = (is_shape or path[-1] in ("role", "mimeType")) and not is_data
            yield Change(kind, path, _edited(root, path, path[-1], new), is_shape)
        if isinstance(key := path[-1], str):
            snake = re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), key)
            for kind, new_key in (("snake-case key", snake), ("misspell key", key + key[-1])):
                if new_key != key:
                    yield Change(kind, path, _edited(root, path, new_key, value), not in_data)
        if isinstance(value, dict | list):
            for step, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from visit((*path, step), item)

    return [change for key in keys if key in root for change in visit((key,), root[key])]


def sample(changes, seed, each):
    """Up to `each` changes of every kind, so that rare kinds are always included."""
    chance, by_kind = random.Random(seed), {}
    for change in changes:
        by_kind.setdefault(change.kind, []).append(change)
    return [c for group in by_kind.values() for c in chance.sample(group, min(each, len(group)))]


def _replacements(value):
    """The kind of change, the new value, and whether only the shape changes."""
    is_empty = value in ([], {}, "")
    yield "remove empty" if is_empty else "remove", REMOVED, is_empty
    yield "null for empty" if is_empty else "null", None, is_empty
    if isinstance(value, bool):
        yield from (("negate", not value, False), ("bool to number", int(value), False))
    elif isinstance(value, int):
        yield from (("add one", value + 1, False), ("int to float", float(value), True))
        yield "number to text", str(value), True
    elif isinstance(value, str):
        yield from (("swap case", value.swapcase(), False), ("add a space", value + " ", False))
        yield from (("other text", "Other", False), ("empty", "", False))
        if value in _SYNONYMS:
            yield "synonym", _SYNONYMS[value], True
    elif isinstance(value, dict):
        yield "add null key", value | {"spanId": None}, True
        yield "add empty key", value | {"interrupts": []}, True
        yield "add key", value | {"note": "x"}, True
        yield from (("empty", {}, False), ("reorder keys", dict(reversed(value.items())), True))
    elif value:
        yield from (("empty", [], False), ("reverse", value[::-1], False))
        yield from (("repeat item", [*value, value[-1]], False), ("unwrap", value[0], False))


def _edited(parent, path, new_key, new):
    copy = parent.copy()
    if len(path) > 1:
        copy[path[0]] = _edited(parent[path[0]], path[1:], new_key, new)
        return copy
    if new is REMOVED or new_key != path[0]:
        del copy[path[0]]
    if new is not REMOVED:
        copy[new_key] = new
    return copy
