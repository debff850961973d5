"""Find and replace in users' text, but never in keys, ids, roles or tool names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from evalset._base.progress import track
from evalset._document.state import State
from evalset._features.bulk.text_changes import Collector, TextChange
from evalset._json.values import Json, JsonPath
from evalset._model.equivalence import GENERATED_KEYS
from evalset._model.evaluator_kinds import COUNT
from evalset._model.keys import RESPONSE_KEY, both_spellings
from evalset._model.openai_messages import are_openai_messages
from evalset._model.tool_places import tool_places
from evalset._model.v1_messages import are_messages

_STRUCTURE = GENERATED_KEYS | both_spellings(
    "id", "evalSetId", "role", "mimeType", "uri", "type", "model", "source", "spanId"
)
_STRUCTURE |= {"ID", "MimeType", "call_id", *both_spellings(COUNT)}
# Below these keys everything is the user's, even a key named "id".
_DATA = {"arguments", "input", "value", "output", "args", "kwargs"}
_DATA_BESIDE_MESSAGES = {"inputs", "expectedOutput", "expected_output"}


class Query(NamedTuple):
    find: str
    replacement: str
    match_case: bool = True
    whole_words: bool = False

    @property
    def pattern(self) -> re.Pattern[str]:
        start = r"(?<!\w)" if self.whole_words and re.match(r"\w", self.find) else ""
        end = r"(?!\w)" if self.whole_words and re.match(r"\w", self.find[-1:]) else ""
        flags = re.NOFLAG if self.match_case else re.IGNORECASE
        return re.compile(f"{start}({re.escape(self.find)}){end}", flags)


def find_replacements(state: State, query: Query) -> list[TextChange]:
    pattern, changes = query.pattern, []
    # A quick filter on the raw JSON, where only a \u escape can hide these characters.
    plain = max(re.findall(r"[A-Za-z0-9 ]*", query.find), key=len)
    prefilter = re.compile(re.escape(plain), pattern.flags)
    for case in track(state.cases, "searching"):
        if not (prefilter.search(text := case.node.text) or "\\u" in text):
            continue
        if not isinstance(value := case.node.peek(), dict):
            continue
        found = [(path, text) for path, text in _texts(value, (), False) if pattern.search(text)]
        if not found:
            continue
        tool_names = {place.path for place in tool_places(value)}
        collector = Collector(case, value, state.format)
        for path, text in found:
            pieces = tuple(pattern.split(text))
            if path not in tool_names and query.replacement.join(pieces[::2]) != text:
                collector.add(path, pieces, query.replacement)
        changes += collector.changes
    return changes


def _texts(value: Json, path: JsonPath, is_data: bool) -> Iterator[tuple[JsonPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, (*path, index), is_data)
    elif isinstance(value, dict):
        is_data_object = not is_data and bool(path) and path[-1] in _DATA_BESIDE_MESSAGES
        for key, item in value.items():
            if is_data_object:
                is_chat = are_messages(item) or are_openai_messages(item)
                is_conversation = key in ("messages", RESPONSE_KEY) and is_chat
                yield from _texts(item, (*path, key), not is_conversation)
            elif is_data or key not in _STRUCTURE:
                yield from _texts(item, (*path, key), is_data or key in _DATA)
