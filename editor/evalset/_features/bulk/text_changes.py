"""Planned changes to text, which can be previewed before they are applied."""

from collections.abc import Iterable
from typing import NamedTuple

from evalset._document.state import CaseKey, DocumentCase
from evalset._json.values import Json, JsonPath, get_at, set_at
from evalset._model.case_facts import with_facts_after_replacing
from evalset._model.case_view import topic_of, try_read_case
from evalset._model.keys import evaluator_at
from evalset._model.messages import Format

_TOPIC_NAMES = {"inputs": "input", "output": "expected output", "behavior": "behaviour"}
_INSIDE_CALLS: dict[str | int, str] = {
    "arguments": "arguments",
    "input": "arguments",
    "result": "result",
    "attachments": "file",
}


class TextChange(NamedTuple):
    """One text of a case, with every evaluator's copy of it."""

    case: DocumentCase
    place: str  # in a few words
    paths: list[JsonPath]
    pieces: tuple[str, ...]  # kept, replaced, kept, ... kept
    replacement: str
    is_key: bool = False  # the paths end in a key to rename, and not at a text

    @property
    def matches(self) -> int:
        return len(self.pieces) // 2


class Collector:
    """Collects one case's changes, merging those that are copies of each other."""

    def __init__(self, case: DocumentCase, value: Json, format: Format) -> None:
        self._case = case
        self._changes: dict[object, TextChange] = {}
        self._turns: dict[JsonPath, str] = {}
        if (view := try_read_case(value, format)) is None:
            return
        for turn in (*view.input_turns, *view.expected):
            number = "" if turn.section == "prompt" else f" {turn.number + 1}"
            self._turns[_without_owner(turn.path)] = turn.section + number

    def add(
        self, path: JsonPath, pieces: tuple[str, ...], replacement: str, *, is_key: bool = False
    ) -> None:
        shared = _without_owner(path)
        change = TextChange(self._case, self._place(shared), [], pieces, replacement, is_key)
        self._changes.setdefault((shared, pieces), change).paths.append(path)

    @property
    def changes(self) -> list[TextChange]:
        return list(self._changes.values())

    def _place(self, path: JsonPath) -> str:
        for depth in range(2, 5):
            if turn := self._turns.get(path[:depth]):
                inside = (_INSIDE_CALLS[step] for step in path[depth:] if step in _INSIDE_CALLS)
                return f"{turn} {next(inside, '')}".rstrip()
        topic = topic_of(path[0]) or "details"
        return str(path[0]) if topic == "details" else _TOPIC_NAMES.get(topic, topic)


def _without_owner(path: JsonPath) -> JsonPath:
    """The same for each evaluator's copy of an expectation, and for the case's own."""
    is_copy = len(path) > 2 and evaluator_at(path) is not None
    return path[2:] if is_copy and topic_of(path[2]) in ("output", "behavior") else path


def changed_cases(changes: Iterable[TextChange]) -> dict[CaseKey, Json]:
    """The new value of every case that these changes touch."""
    values: dict[CaseKey, Json] = {}
    originals: dict[CaseKey, Json] = {}
    for case, _, paths, pieces, replacement, is_key in changes:
        value = values.get(case.key, case.node.value)
        text = replacement.join(pieces[::2])
        for path in paths:
            value = _renamed(value, path, text) if is_key else set_at(value, path, text)
        values[case.key], originals[case.key] = value, case.node.value
    return {key: with_facts_after_replacing(originals[key], value) for key, value in values.items()}


def _renamed(value: Json, path: JsonPath, new: str) -> Json:
    holder = get_at(value, path[:-1])
    return set_at(value, path[:-1], {new if k == path[-1] else k: v for k, v in holder.items()})
