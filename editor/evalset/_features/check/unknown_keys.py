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
# Normal in real files, or reported by another check.
_ALLOWED = {
    "LegacyCase": ("source", "description", CRITERIA_KEY, *STRATEGY_KEYS),
    "V1Case": (
        *("source", "description", "evalSetId", "createdAt", "updatedAt"),
        *(*LEGACY_TOOL_KEYS, *LEGACY_INPUT_KEYS),
        *("conversationalInputs", "conversationalExpectedOutput"),
    ),
    "LegacySet": ("version",),
    "InputMessage": _OLDER_SDK_KEYS,
    "ReplyMessage": (*_IDS, *_OLDER_SDK_KEYS),
    "ReplyPart": _IDS,
    "ReplyCall": _IDS,
    "DumpedMockitoMocks": ("behaviors",),
}
# Shapes in which people and tools keep keys of their own.
_OPEN = {"LegacySet", "V1Set", "LegacyCase", "V1Case", "ModelSetting", "MemorySetting", "Criteria"}
_OPEN |= {"LegacyCriteria", "SimulatedTool", "WeightedEvaluator"}
# What other formats, or people, call the same thing.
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
_CONTENTS = {
    "conversationalInputs": "currentUserPrompt",
    "conversationalExpectedOutput": "agentResponse",
}
_CONVERSATION = {"conversationhistory", "currentuserprompt", "agentresponse"}
_MEANINGFUL = {*_CONVERSATION, "toolcalls", "attachments", "result", "iserror", "text"}


class KeyLayout(NamedTuple):
    """The keys of one kind of object."""

    keys: tuple[str, ...]
    required: frozenset[str]
    usual: frozenset[str]
    snake_keys: dict[str, str]  # those that the SDK reads, each with its camel-case spelling
    children: dict[str, KeyLayout]
    is_open: bool


@cache
def layout_of(*shapes: str) -> KeyLayout:
    """With several shapes, the layout of their union."""
    from pydantic.alias_generators import to_camel
    from typing_extensions import get_type_hints

    keys, required, snake_keys, children = [], set(), {}, {}
    for shape in map(shape_named, shapes):
        takes_either = getattr(shape, "__pydantic_config__", {}).get("validate_by_name")
        for name, hint in get_type_hints(shape).items():
            keys.append(key := to_camel(name) if takes_either else name)
            if key != name:
                snake_keys[name] = key
            if name in shape.__required_keys__:
                required.add(key)
            # The keys of a mocking strategy depend on its type, so `mocks` checks those.
            if inner := [each for each in _shapes_in(hint) if each != "MockingStrategy"]:
                children[key] = layout_of(*inner)
    allowed = _ALLOWED.get(shapes[0], ())
    usual = frozenset((*keys, *allowed, *map(snake_case, allowed)))
    known = tuple(dict.fromkeys(keys))
    return KeyLayout(known, frozenset(required), usual, snake_keys, children, shapes[0] in _OPEN)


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
    """Keys that the SDK reads in snake case, each with its camel-case spelling."""
    if type(value) is list:
        for index, item in enumerate(value):
            yield from snake_case_keys(item, layout, (*path, index))
    elif type(value) is dict:
        for key, item in value.items():
            known = layout.snake_keys.get(key) or key
            if known not in value:
                yield (*path, key), known
            if item and known in layout.children:
                yield from snake_case_keys(item, layout.children[known], (*path, key))


def _walk(value: Json, layout: KeyLayout, path: JsonPath) -> Iterator[Problem]:
    if type(value) is list:
        for index, item in enumerate(value):
            yield from _walk(item, layout, (*path, index))
    elif type(value) is dict:
        for key in () if layout.usual.issuperset(value) else value:
            if key not in layout.usual:
                yield from _unknown_key(value, layout, (*path, key))
        for key, child in layout.children.items():
            if inner := value.get(key):
                yield from _walk(inner, child, (*path, key))


def _unknown_key(holder: JsonObject, layout: KeyLayout, path: JsonPath) -> Iterator[Problem]:
    key = str(path[-1])
    value, name = holder[key], quoted(key)
    meant = [layout.snake_keys[key]] if key in layout.snake_keys else _meant(key, holder, layout)
    spellings = (each for known in meant for each in (known, snake_case(known)) if each != key)
    read = (each for each in spellings if each in layout.usual or each in layout.snake_keys)
    if (twin := next((each for each in read if each in holder), None)) is not None:
        is_same_key = folded(key) == folded(twin)
        differs = not is_blank(value) and not equal(value, holder[twin])
        if differs and (is_same_key or is_blank(holder[twin])):
            message = f"{name} is ignored, because {quoted(twin)} is there as well; keep one"
            yield Problem("ignored-key", path, message)
            return
        meant = []
    if meant:
        if key not in layout.snake_keys:
            yield misspelt(path, meant)
        if child := layout.children.get(meant[0]):
            yield from _walk(value, child, path)
    elif is_blank(value):
        return
    elif twin is None and folded(key) in (_CONVERSATION if layout.is_open else _MEANINGFUL):
        yield Problem("ignored-key", path, f"{name} does not belong here, so it is ignored")
    elif not layout.is_open:
        yield Problem("unused-key", path, f"UiPath ignores {name} here")


def _meant(key: str, holder: JsonObject, layout: KeyLayout) -> list[str]:
    # Most short words are one letter from "id" or "uri", so those count only where they are needed.
    known = [
        each
        for each in layout.keys
        if len(each) > 3 or not layout.is_open or (each in layout.required and each not in holder)
    ]
    same = [each for each in known if folded(key) in map(folded, _SYNONYMS.get(each, ()))]
    by_content = (each for each in known if _belongs_under(each, holder[key]))
    return same or closest_matches(key, known) or list(by_content)


def _belongs_under(known: str, value: Json) -> bool:
    """Does the value have the keys that the value of `known` should have?"""
    if known == CASES_KEY:
        return isinstance(get_at(value, (0, "inputs")), dict)
    return isinstance(value, dict) and _CONTENTS.get(known) in value


def misspelt(path: JsonPath, meant: list[str]) -> Problem:
    message = f"UiPath ignores {quoted(path[-1])}"
    if path[-1] == snake_case(meant[0]):
        message += ", because it does not read snake case here"
    # Fixes to the header cannot reach the list of cases, which is stored apart from it.
    fix = rename(path, meant[0]) if len(meant) == 1 and meant != [CASES_KEY] else None
    return Problem("misspelt-key", path, message + did_you_mean(meant), fix, (*path[:-1], meant[0]))
