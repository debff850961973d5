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
    place: str  # where the text is, in a few words
    paths: list[JsonPath]
    pieces: tuple[str, ...]  # The text is split at the matches, which are the odd pieces.
    replacement: str
    is_key: bool = False  # If set, the paths end in a key to rename, and not at a text.

    @property
    def match_count(self) -> int:
        return len(self.pieces) // 2


class ChangeCollector:
    """Collects one case's changes, merging those that are copies of each other."""

    def __init__(self, case: DocumentCase, value: Json, format: Format) -> None:
        self._case = case
        self._changes: dict[object, TextChange] = {}
        self._turn_names: dict[JsonPath, str] = {}
        view = try_read_case(value, format)
        if view is None:
            return
        for turn in (*view.input_turns, *view.expected):
            number = "" if turn.section == "prompt" else f" {turn.number + 1}"
            self._turn_names[_without_evaluator(turn.path)] = turn.section + number

    def add(
        self, path: JsonPath, pieces: tuple[str, ...], replacement: str, *, is_key: bool = False
    ) -> None:
        shared_path = _without_evaluator(path)
        key = (shared_path, pieces)  # the copies of one text have the same key
        if key not in self._changes:
            self._changes[key] = TextChange(
                case=self._case,
                place=self._place(shared_path),
                paths=[],
                pieces=pieces,
                replacement=replacement,
                is_key=is_key,
            )
        self._changes[key].paths.append(path)

    @property
    def changes(self) -> list[TextChange]:
        return list(self._changes.values())

    def _place(self, path: JsonPath) -> str:
        """Name the place of a path, as in "history 2 arguments" or "expected output"."""
        for depth in range(2, 5):  # A turn's path has two to four steps.
            turn_name = self._turn_names.get(path[:depth])
            if turn_name is None:
                continue
            for step in path[depth:]:
                if step in _INSIDE_CALLS:
                    return f"{turn_name} {_INSIDE_CALLS[step]}"
            return turn_name
        topic = topic_of(path[0])
        if not topic or topic == "details":
            return str(path[0])
        return _TOPIC_NAMES.get(topic, topic)


def _without_evaluator(path: JsonPath) -> JsonPath:
    """Drop the evaluator from an expectation's path, so that all its copies have one path."""
    # A path in the criteria starts with the criteria's key and the evaluator's id.
    is_in_criteria = len(path) > 2 and evaluator_at(path) is not None
    if is_in_criteria and topic_of(path[2]) in ("output", "behavior"):
        return path[2:]
    return path


def changed_cases(changes: Iterable[TextChange]) -> dict[CaseKey, Json]:
    """Return the new value of every case that these changes touch."""
    values: dict[CaseKey, Json] = {}
    originals: dict[CaseKey, Json] = {}
    for change in changes:
        key = change.case.key
        originals[key] = change.case.node.value
        value = values.get(key, originals[key])
        text = change.replacement.join(change.pieces[::2])
        for path in change.paths:
            value = _rename_key(value, path, text) if change.is_key else set_at(value, path, text)
        values[key] = value
    return {key: with_facts_after_replacing(originals[key], value) for key, value in values.items()}


def _rename_key(value: Json, path: JsonPath, new_key: str) -> Json:
    holder_path, old_key = path[:-1], path[-1]
    holder = get_at(value, holder_path)
    renamed = {new_key if key == old_key else key: item for key, item in holder.items()}
    return set_at(value, holder_path, renamed)
