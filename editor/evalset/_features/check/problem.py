"""What a check finds, and the edits that would mend it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from evalset._base.text import shorten
from evalset._features.check.rules import RULES, Severity
from evalset._formats.keys import RESPONSE_KEY, evaluator_at
from evalset._json.style import INLINE
from evalset._json.values import Json, JsonPath
from evalset._json.write import write


class Edit(NamedTuple):
    kind: Literal["put", "remove", "rename", "drop repeats", "recode"]
    path: JsonPath = ()
    value: Json = None  # what is put, or the key's new name


class Fix(NamedTuple):
    title: str  # in the imperative, such as "give it a new id"
    edits: tuple[Edit, ...]
    is_sure: bool = True  # it has one possible meaning, so it may be applied unseen


class Problem(NamedTuple):
    code: str
    path: JsonPath  # within the case, the header or `file`
    message: str
    fix: Fix | None = None
    explains: JsonPath | None = None  # later errors at this path would only repeat this one
    file: Path | None = None  # an evaluator's
    line: int | None = None  # in that file

    @property
    def severity(self) -> Severity:
        return RULES[self.code]

    @property
    def is_fixable(self) -> bool:
        return self.fix is not None and self.fix.is_sure


# A check yields None wherever it may be paused.
Problems: TypeAlias = Iterator[Problem | None]


def put(path: JsonPath, value: Json, title: str = "", *, is_sure: bool = True) -> Fix:
    title = title or f"set {quoted(path[-1])} to {quoted(value)}"
    return Fix(title, (Edit("put", path, value),), is_sure)


def rename(path: JsonPath, key: str, *, is_sure: bool = True) -> Fix:
    return Fix(f"rename it to {quoted(key)}", (Edit("rename", path, key),), is_sure)


def quoted(value: Json) -> str:
    return f'"{shorten(value)}"' if isinstance(value, str) else shorten(write(value, INLINE))


_NUMBERED = {
    "conversationHistory": "exchange",
    "messages": "message",
    "agentResponse": "expected message",
    RESPONSE_KEY: "expected message",
}


def place_in_case(path: JsonPath) -> str:
    """Such as "exchange 2". Empty for the case as a whole."""
    for step, following in zip(path, (*path[1:], None), strict=False):
        if step == "currentUserPrompt":
            return "prompt"
        if step in _NUMBERED and isinstance(following, int):
            return f"{_NUMBERED[str(step)]} {following + 1}"
    if evaluator_at(path) is not None:
        return f"criteria for {quoted(path[1])}"
    return ""
