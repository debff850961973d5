"""A case's JSON in both formats, cut into rows that belong side by side.

Each message is a row. The other keys follow, with a note where their messages were, so that every
value of both versions is shown.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from evalset._base.text import pluralize
from evalset._features.diff.changes import SECTIONS
from evalset._json.values import Json, JsonObject, JsonPath, get_at, identical, set_at
from evalset._json.write import Verbatim
from evalset._model.case_view import CaseView, Turn, topic_of, try_read_case
from evalset._model.keys import both_spellings
from evalset._model.messages import Format, Section
from evalset._model.openai_messages import OPENAI_MESSAGES, turn_items

_SECTIONS: dict[Section, str] = {
    "history": SECTIONS["history"],
    "prompt": SECTIONS["prompt"],
    "expected": SECTIONS["response"],
}
# The topics of the keys in each row. A conversion can move a value between the keys of one row.
_GROUPS = {
    "inputs": ("inputs", "conversation"),
    "expectations": ("output", "behavior", "criteria"),
    "simulation": ("simulation",),
    "details": ("details", None),
}


class JsonPart(NamedTuple):
    path: JsonPath  # empty if `value` is the case, or a selection of its top-level keys
    value: Json


class JsonRow(NamedTuple):
    heading: str
    before: JsonPart | None
    after: JsonPart | None


def json_rows(before: Json, earlier: Format, after: Json, later: Format) -> list[JsonRow]:
    old, new = try_read_case(before, earlier), try_read_case(after, later)
    if old is None or new is None:
        return [JsonRow("case", JsonPart((), before), JsonPart((), after))]
    rows = []
    for section, heading in _SECTIONS.items():
        old_parts, new_parts = _parts(old.turns(section)), _parts(new.turns(section))
        for old_part, new_part in zip_longest(old_parts, new_parts):
            rows.append(JsonRow(heading, old_part, new_part))
    return [*rows, *_key_rows(_without_messages(old), _without_messages(new))]


def _parts(turns: Sequence[Turn]) -> list[JsonPart]:
    parts = []
    for turn in turns:
        items = turn_items(turn.raw) if turn.dialect is OPENAI_MESSAGES else [turn.raw]
        parts.append(JsonPart(turn.path, items if len(items) > 1 else items[0]))
    return parts


def _without_messages(view: CaseView) -> JsonObject:
    """Replace the messages, which have rows of their own, with notes."""
    case = view.raw
    list_paths = [turn.path[:-1] for turn in view.input_turns if isinstance(turn.path[-1], int)]
    if view.expected:
        shown = view.response.value
        list_paths += [copy.path for copy in view.response.shown if identical(copy.value, shown)]
    for path in dict.fromkeys(list_paths):
        case = set_at(case, path, _messages_note(len(get_at(case, path))))
    if view.prompt and isinstance(view.prompt.path[-1], str):  # The prompt is not in a list.
        case = set_at(case, view.prompt.path, _messages_note(1))
    return case


def _messages_note(messages: int) -> Verbatim:
    return Verbatim(f"‹{pluralize(messages, 'message')} above›")


def _key_rows(old: JsonObject, new: JsonObject) -> list[JsonRow]:
    """Put unchanged keys last, because a large input would push the changed ones out of view."""
    changed, unchanged = [], []
    for heading, topics in _GROUPS.items():
        old_keys = {key: value for key, value in old.items() if _topic(key) in topics}
        new_keys = {key: value for key, value in new.items() if _topic(key) in topics}
        old_part = JsonPart((), old_keys) if old_keys else None
        new_part = JsonPart((), new_keys) if new_keys else None
        if not identical(old_keys, new_keys):
            changed.append(JsonRow(heading, old_part, new_part))
        elif old_keys:
            unchanged.append(JsonRow(f"{heading} (unchanged)", old_part, new_part))
    return [*changed, *unchanged]


def _topic(key: str) -> str | None:
    is_response = key in both_spellings("conversationalExpectedOutput")
    return "output" if is_response else topic_of(key)
