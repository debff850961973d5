"""Find and replace in users' text, but never in keys, ids, roles or tool names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evalset._base.progress import track
from evalset._document.state import State
from evalset._features.bulk.text_changes import ChangeCollector, TextChange
from evalset._json.values import Json, JsonPath
from evalset._model.equivalence import GENERATED_KEYS
from evalset._model.evaluator_kinds import COUNT
from evalset._model.keys import RESPONSE_KEY, both_spellings
from evalset._model.openai_messages import are_openai_messages
from evalset._model.tool_places import tool_places
from evalset._model.v1_messages import are_messages

_STRUCTURE_KEYS = GENERATED_KEYS | both_spellings(
    "id", "evalSetId", "role", "mimeType", "uri", "type", "model", "source", "spanId"
)
_STRUCTURE_KEYS |= {"ID", "MimeType", "call_id", *both_spellings(COUNT)}
# Below these keys everything is the user's, even a key named "id".
_DATA_KEYS = {"arguments", "input", "value", "output", "args", "kwargs"}
# The objects at these keys have the user's data, and may have a conversation beside it.
_MIXED_KEYS = {"inputs", "expectedOutput", "expected_output"}


class Query(NamedTuple):
    find: str
    replacement: str
    match_case: bool = True
    whole_words: bool = False

    @property
    def pattern(self) -> re.Pattern[str]:
        """The pattern to find. It has one group, so that splitting keeps the matches."""
        pattern = f"({re.escape(self.find)})"
        if self.whole_words and re.match(r"\w", self.find):
            pattern = r"(?<!\w)" + pattern
        if self.whole_words and re.match(r"\w", self.find[-1:]):
            pattern += r"(?!\w)"
        return re.compile(pattern, re.NOFLAG if self.match_case else re.IGNORECASE)


def find_replacements(state: State, query: Query) -> list[TextChange]:
    pattern = query.pattern
    # Searching the raw JSON first skips most cases without parsing them. Letters, digits and
    # spaces appear there unchanged, unless they are written as \u escapes.
    longest_plain_part = max(re.findall(r"[A-Za-z0-9 ]*", query.find), key=len)
    prefilter = re.compile(re.escape(longest_plain_part), pattern.flags)
    changes = []
    for case in track(state.cases, "searching"):
        raw_text = case.node.text
        if not prefilter.search(raw_text) and "\\u" not in raw_text:
            continue
        value = case.node.peek()
        if not isinstance(value, dict):
            continue
        texts = _texts(value, path=(), is_data=False)
        found = [(path, text) for path, text in texts if pattern.search(text)]
        if not found:
            continue
        tool_name_paths = {place.path for place in tool_places(value)}
        collector = ChangeCollector(case, value, state.format)
        for path, text in found:
            pieces = tuple(pattern.split(text))
            new_text = query.replacement.join(pieces[::2])  # the odd pieces are the matches
            if path not in tool_name_paths and new_text != text:
                collector.add(path, pieces, query.replacement)
        changes += collector.changes
    return changes


def _texts(value: Json, path: JsonPath, is_data: bool) -> Iterator[tuple[JsonPath, str]]:
    """Yield the user's texts in a value, with their paths. With `is_data`, no key is skipped."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, (*path, index), is_data)
    elif isinstance(value, dict):
        is_mixed = not is_data and bool(path) and path[-1] in _MIXED_KEYS
        for key, item in value.items():
            if is_mixed:
                is_chat = are_messages(item) or are_openai_messages(item)
                is_conversation = key in ("messages", RESPONSE_KEY) and is_chat
                yield from _texts(item, (*path, key), is_data=not is_conversation)
            elif is_data or key not in _STRUCTURE_KEYS:
                yield from _texts(item, (*path, key), is_data or key in _DATA_KEYS)
