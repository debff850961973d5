"""Keys that the SDK drops silently, found by comparing a value with its pydantic shape."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, get_args

from evalset._features.check.problem import Problem, did_you_mean, quoted, rename
from evalset._features.check.typos import closest_matches, folded
from evalset._formats.validation import shape_named
from evalset._json.values import Json, JsonObject, JsonPath, get_at, is_blank
from evalset._model.equivalence import equal
from evalset._model.header import CASES_KEY
from evalset._model.keys import CRITERIA_KEY, snake_case
from evalset._model.simulation import LEGACY_INPUT_KEYS, LEGACY_TOOL_KEYS, STRATEGY_KEYS

_IDS = ("messageId", "contentPartId", "toolCallId", "timestamp", "createdAt", "updatedAt")
_OLDER_SDK_KEYS = ("interrupts", "spanId")
# These keys of each shape are normal in real files, or another check reports them.
_ALLOWED = {
    "LegacyCase": ("source", "description", CRITERIA_KEY, *STRATEGY_KEYS),
    "V1Case": (
        "source",
        "description",
        "evalSetId",
        "createdAt",
        "updatedAt",
        *LEGACY_TOOL_KEYS,
        *LEGACY_INPUT_KEYS,
        "conversationalInputs",
        "conversationalExpectedOutput",
    ),
    "LegacySet": ("version",),
    "InputMessage": _OLDER_SDK_KEYS,
    "ReplyMessage": (*_IDS, *_OLDER_SDK_KEYS),
    "ReplyPart": _IDS,
    "ReplyCall": _IDS,
    "DumpedMockitoMocks": ("behaviors",),
}
# People and tools keep keys of their own in these shapes.
_OPEN_SHAPES = {
    "LegacySet",
    "V1Set",
    "LegacyCase",
    "V1Case",
    "ModelSetting",
    "MemorySetting",
    "Criteria",
    "LegacyCriteria",
    "SimulatedTool",
    "WeightedEvaluator",
}
# Other formats, and people, have these names for the same thing.
_SYNONYMS = {
    "text": ("content",),
    "arguments": ("args", "input", "parameters"),
    "args": ("arguments", "input"),
    "input": ("args", "arguments", "parameters"),
    "value": ("output", "content"),
    "output": ("value", "content"),
    "inline": ("text",),
    "behaviors": ("behaviours",),
    "evaluatorRefs": ("evaluators", "evaluatorIds"),
    "expectedAgentBehavior": ("expectedBehavior", "expectedBehaviour"),
}
# Each of these keys can be recognised by a key inside its value.
_INNER_KEYS = {
    "conversationalInputs": "currentUserPrompt",
    "conversationalExpectedOutput": "agentResponse",
}
# It is an error to put one of these keys in the wrong place. They are spelled as by `folded`.
_CONVERSATION_KEYS = {"conversationhistory", "currentuserprompt", "agentresponse"}
_MEANINGFUL_KEYS = {*_CONVERSATION_KEYS, "toolcalls", "attachments", "result", "iserror", "text"}


class KeyLayout(NamedTuple):
    """The keys of one kind of object."""

    keys: tuple[str, ...]
    required: frozenset[str]
    usual: frozenset[str]  # the keys that are never reported here
    snake_keys: dict[str, str]  # those that the SDK reads, each with its camel-case spelling
    children: dict[str, KeyLayout]
    is_open: bool  # People and tools keep keys of their own in it.


@cache
def layout_of(*shapes: str) -> KeyLayout:
    """Compute the layout of a shape, or of the union of several shapes."""
    from pydantic.alias_generators import to_camel
    from typing_extensions import get_type_hints

    keys = []
    required = set()
    snake_keys = {}
    children = {}
    for shape in map(shape_named, shapes):
        takes_both_spellings = getattr(shape, "__pydantic_config__", {}).get("validate_by_name")
        for name, hint in get_type_hints(shape).items():
            key = to_camel(name) if takes_both_spellings else name
            keys.append(key)
            if key != name:
                snake_keys[name] = key
            if name in shape.__required_keys__:
                required.add(key)
            # The keys of a mocking strategy depend on its type, so `mocks` checks those.
            inner_shapes = [inner for inner in _shapes_in(hint) if inner != "MockingStrategy"]
            if inner_shapes:
                children[key] = layout_of(*inner_shapes)
    allowed = _ALLOWED.get(shapes[0], ())
    return KeyLayout(
        keys=tuple(dict.fromkeys(keys)),  # in order, without repeats
        required=frozenset(required),
        usual=frozenset((*keys, *allowed, *map(snake_case, allowed))),
        snake_keys=snake_keys,
        children=children,
        is_open=shapes[0] in _OPEN_SHAPES,
    )


def _shapes_in(hint: Any) -> Iterator[str]:
    if hasattr(hint, "__required_keys__"):
        yield hint.__name__
    for argument in get_args(hint):
        yield from _shapes_in(argument)


def unknown_keys(shape: str, value: Json, path: JsonPath = ()) -> Iterator[Problem]:
    return _walk(value, layout_of(shape), path)


def snake_case_keys(
    value: Json, layout: KeyLayout, path: JsonPath
) -> Iterator[tuple[JsonPath, str]]:
    """Yield the path of each key that the SDK reads in snake case, and its camel-case spelling."""
    if type(value) is list:
        for index, item in enumerate(value):
            yield from snake_case_keys(item, layout, (*path, index))
    elif type(value) is dict:
        for key, item in value.items():
            camel_key = layout.snake_keys.get(key) or key
            if camel_key not in value:  # The key is in snake case, and only in that spelling.
                yield (*path, key), camel_key
            if item and camel_key in layout.children:
                yield from snake_case_keys(item, layout.children[camel_key], (*path, key))


def _walk(value: Json, layout: KeyLayout, path: JsonPath) -> Iterator[Problem]:
    if type(value) is list:
        for index, item in enumerate(value):
            yield from _walk(item, layout, (*path, index))
    elif type(value) is dict:
        if not layout.usual.issuperset(value):  # Most objects can skip the slower loop.
            for key in value:
                if key not in layout.usual:
                    yield from _unknown_key(value, layout, (*path, key))
        for key, child in layout.children.items():
            if inner := value.get(key):
                yield from _walk(inner, child, (*path, key))


def _unknown_key(holder: JsonObject, layout: KeyLayout, path: JsonPath) -> Iterator[Problem]:
    key = str(path[-1])
    value = holder[key]
    meant = _meant_keys(key, holder, layout)
    read_instead = _find_key_read_instead(key, meant, holder, layout)
    if meant and read_instead is None:
        if key not in layout.snake_keys:
            yield misspelt(path, meant)
        if meant[0] in layout.children:
            yield from _walk(value, layout.children[meant[0]], path)
        return
    if is_blank(value):
        return

    name = quoted(key)
    if read_instead is not None:
        is_same_key = folded(key) == folded(read_instead)
        if (is_same_key or is_blank(holder[read_instead])) and not equal(
            value, holder[read_instead]
        ):
            message = (
                f"{name} is ignored, because {quoted(read_instead)} is there as well; keep one"
            )
            yield Problem("ignored-key", path, message)
            return
    important_keys = _CONVERSATION_KEYS if layout.is_open else _MEANINGFUL_KEYS
    if read_instead is None and folded(key) in important_keys:
        yield Problem("ignored-key", path, f"{name} does not belong here, so it is ignored")
    elif not layout.is_open:
        yield Problem("unused-key", path, f"UiPath ignores {name} here")


def _meant_keys(key: str, holder: JsonObject, layout: KeyLayout) -> list[str]:
    """List the known keys that the writer of `key` may have meant."""
    if key in layout.snake_keys:
        return [layout.snake_keys[key]]
    candidates = []
    for known in layout.keys:
        # Many short words look like a typo of "id" or "uri". So where people add keys of their
        # own, a short key is suggested only if it is required and missing.
        is_needed = known in layout.required and known not in holder
        if len(known) > 3 or not layout.is_open or is_needed:
            candidates.append(known)
    return (
        [known for known in candidates if _is_synonym(key, known)]
        or closest_matches(key, candidates)
        or [known for known in candidates if _belongs_under(known, holder[key])]
    )


def _find_key_read_instead(
    key: str, meant: list[str], holder: JsonObject, layout: KeyLayout
) -> str | None:
    """Find a key that `holder` also has, and that the SDK reads in place of `key`."""
    for known in meant:
        for spelling in (known, snake_case(known)):
            is_read = spelling in layout.usual or spelling in layout.snake_keys
            if spelling != key and is_read and spelling in holder:
                return spelling
    return None


def _is_synonym(key: str, known: str) -> bool:
    return folded(key) in map(folded, _SYNONYMS.get(known, ()))


def _belongs_under(known: str, value: Json) -> bool:
    """Tell whether the value has the keys that the value of `known` should have."""
    if known == CASES_KEY:
        return isinstance(get_at(value, (0, "inputs")), dict)
    return isinstance(value, dict) and _INNER_KEYS.get(known) in value


def misspelt(path: JsonPath, meant: list[str]) -> Problem:
    message = f"UiPath ignores {quoted(path[-1])}"
    if path[-1] == snake_case(meant[0]):
        message += ", because it does not read snake case here"
    message += did_you_mean(meant)
    # Fixes to the header cannot reach the list of cases, which is stored apart from it.
    can_rename = len(meant) == 1 and meant[0] != CASES_KEY
    fix = rename(path, meant[0]) if can_rename else None
    return Problem("misspelt-key", path, message, fix, explains=(*path[:-1], meant[0]))
