"""Keys that the SDK drops without a word, found by walking a value beside its shape."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, get_args

from evalset._features.check.problem import Problem, quoted, rename
from evalset._features.check.typos import closest_matches, folded
from evalset._formats.validation import shape_named
from evalset._json.values import Json, JsonObject, JsonPath, get_at, is_blank
from evalset._model.equivalence import equal
from evalset._model.header import CASES_KEY
from evalset._model.keys import CRITERIA_KEY, snake_case
from evalset._model.simulation import LEGACY_INPUT_KEYS, LEGACY_TOOL_KEYS, STRATEGY_KEYS

_IDS = ("messageId", "contentPartId", "toolCallId", "timestamp", "createdAt", "updatedAt")
_OLDER = ("interrupts", "spanId")
# Normal in real files, or the business of another check.
_PASSED_OVER = {
    "LegacyCase": ("source", "description", CRITERIA_KEY, *STRATEGY_KEYS),
    "V1Case": (
        *("source", "description", "evalSetId", "createdAt", "updatedAt"),
        *(*LEGACY_TOOL_KEYS, *LEGACY_INPUT_KEYS),
        *("conversationalInputs", "conversationalExpectedOutput"),
    ),
    "LegacySet": ("version",),
    "InputMessage": _OLDER,
    "ReplyMessage": (*_IDS, *_OLDER),
    "ReplyPart": _IDS,
    "ReplyCall": _IDS,
    "DumpedMockitoMocks": ("behaviors",),
}
# Where people and tools keep keys of their own.
_OPEN = {"LegacySet", "V1Set", "LegacyCase", "V1Case", "ModelSetting", "MemorySetting", "Criteria"}
_OPEN |= {"LegacyCriteria", "SimulatedTool", "WeightedEvaluator", "MockingStrategy"}
_CHECKED_BY_TYPE = "MockingStrategy"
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


class Layout(NamedTuple):
    """The keys of one kind of object."""

    keys: tuple[str, ...]
    required: frozenset[str]
    usual: frozenset[str]
    snake_keys: dict[str, str]  # those that the SDK reads, each with its camel-case spelling
    children: dict[str, Layout]
    is_open: bool


@cache
def layout_of(*shapes: str) -> Layout:
    """Several shapes stand for a union of them."""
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
            if inner := [each for each in _shapes_in(hint) if each != _CHECKED_BY_TYPE]:
                children[key] = layout_of(*inner)
    passed = _PASSED_OVER.get(shapes[0], ())
    usual = frozenset((*keys, *passed, *map(snake_case, passed)))
    known = tuple(dict.fromkeys(keys))
    return Layout(known, frozenset(required), usual, snake_keys, children, shapes[0] in _OPEN)


def _shapes_in(hint: Any) -> Iterator[str]:
    if hasattr(hint, "__required_keys__"):
        yield hint.__name__
    for argument in get_args(hint):
        yield from _shapes_in(argument)


def unknown_keys(shape: str, value: Json, path: JsonPath = ()) -> list[Problem]:
    found: list[Problem] = []
    _walk(value, layout_of(shape), path, found)
    return found


def _walk(value: Json, layout: Layout, path: JsonPath, found: list[Problem]) -> None:
    if type(value) is list:
        for index, item in enumerate(value):
            _walk(item, layout, (*path, index), found)
    elif type(value) is dict:
        if not layout.usual.issuperset(value):
            for key in value:
                if key not in layout.usual:
                    _judge(value, layout, (*path, key), found)
        for key, child in layout.children.items():
            if inner := value.get(key):
                _walk(inner, child, (*path, key), found)


def _judge(holder: JsonObject, layout: Layout, path: JsonPath, found: list[Problem]) -> None:
    key = str(path[-1])
    value, name = holder[key], quoted(key)
    meant = [layout.snake_keys[key]] if key in layout.snake_keys else _meant(key, holder, layout)
    spellings = (each for known in meant for each in (known, snake_case(known)) if each != key)
    read = (each for each in spellings if each in layout.usual or each in layout.snake_keys)
    if (rival := next((each for each in read if each in holder), None)) is not None:
        is_same_key = folded(key) == folded(rival)
        differs = not is_blank(value) and not equal(value, holder[rival])
        if differs and (is_same_key or is_blank(holder[rival])):
            message = f"{name} is ignored, because {quoted(rival)} is there as well; keep one"
            found.append(Problem("ignored-key", path, message))
            return
        meant = []
    if meant:
        if key not in layout.snake_keys:
            found.append(misspelt(path, meant, layout))
        if child := layout.children.get(meant[0]):
            _walk(value, child, path, found)
    elif is_blank(value):
        return
    elif rival is None and folded(key) in (_CONVERSATION if layout.is_open else _MEANINGFUL):
        found.append(Problem("ignored-key", path, f"{name} has no place here, and is ignored"))
    elif not layout.is_open:
        found.append(Problem("unused-key", path, f"UiPath ignores {name} here"))


def _meant(key: str, holder: JsonObject, layout: Layout) -> list[str]:
    # Most short words are one letter from "id" or "uri", so those count only where they are needed.
    known = [
        each
        for each in layout.keys
        if len(each) > 3 or not layout.is_open or (each in layout.required and each not in holder)
    ]
    same = [each for each in known if folded(key) in map(folded, _SYNONYMS.get(each, ()))]
    return (
        same or closest_matches(key, known) or [each for each in known if _holds(holder[key], each)]
    )


def _holds(value: Json, known: str) -> bool:
    """Is this, going by its keys, what belongs under `known`?"""
    if known == CASES_KEY:
        return isinstance(get_at(value, (0, "inputs")), dict)
    return isinstance(value, dict) and _CONTENTS.get(known) in value


def misspelt(path: JsonPath, meant: list[str], layout: Layout | None = None) -> Problem:
    key = str(path[-1])
    choices = " or ".join(map(quoted, meant))
    cause = "UiPath reads no snake case here, and ignores" if key == snake_case(meant[0]) else ""
    message = f"{cause or 'UiPath ignores'} {quoted(key)}; did you mean {choices}?"
    # The cases are not part of the header, so a fix there cannot bring them to life.
    can_rename = len(meant) == 1 and not (meant == [CASES_KEY] and layout)
    fix = rename(path, meant[0]) if can_rename else None
    return Problem("misspelt-key", path, message, fix, explains=(*path[:-1], meant[0]))
