"""Read and edit JSON that is held in a string, as many agents pass their inputs and outputs."""

import re

from evalset._base.errors import EvalSetError
from evalset._json.parse import parse
from evalset._json.patch import Margin, patch
from evalset._json.style import detect_style
from evalset._json.tree import Node
from evalset._json.values import Json, JsonPath, get_at, kind_of, walk

LIKE_JSON = re.compile(r'\s*(\{\s*"|\[\s*[\[{"])')


def held_json(value: Json) -> Json:
    """Return the object or list that a string holds, or None."""
    if not (isinstance(value, str) and LIKE_JSON.match(value)):
        return None
    try:
        return parse(value)
    except EvalSetError:
        return None


def with_held_json(holder: str, value: Json) -> str:
    """Put a new value in a string that holds JSON. What did not change keeps its exact text."""
    if not isinstance(value, dict | list):
        raise EvalSetError(f"it must be an object or a list, not {kind_of(value)}")
    old_text = holder.strip()
    before, _, after = holder.partition(old_text)
    node = patch(Node(old_text), value, Margin(detect_style(old_text)))
    return before + node.text + after


def holder_paths(value: Json) -> list[JsonPath]:
    """List the paths of the strings in a value that hold JSON."""
    return [path for path, item in walk(value) if held_json(item) is not None]


def require_held_json(value: Json, paths: list[JsonPath]) -> None:
    """Refuse a value in which one of these strings still starts like JSON, but is broken."""
    for path in paths:
        holder = get_at(value, path)
        if not (isinstance(holder, str) and holder.lstrip().startswith(("{", "["))):
            continue
        try:
            parse(holder)
        except EvalSetError as error:
            place = ".".join(map(str, path))
            raise EvalSetError(f'the string "{place}" now holds {error.message}') from None
