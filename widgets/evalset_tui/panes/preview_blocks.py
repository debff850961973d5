"""Cuts a case's JSON into pieces for the preview, and lays out each piece as screen lines.

Each message is a piece of its own, so that an edit lays out only that message again.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache, partial
from operator import is_
from typing import NamedTuple

from evalset._base.memo import Memo
from evalset._json.tree import offset_in, read_node
from evalset._json.values import Json, JsonPath, get_at, without
from evalset._json.write import write
from evalset._model.case_view import MESSAGES_PATH, CaseView, conversation_key
from evalset._model.equivalence import equal, without_generated
from evalset._model.keys import CASE_STAMPS, HISTORY_KEY, OUTPUT
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.v1_messages import V1_MESSAGES
from evalset_tui.ui.json_layout import CompactJson
from evalset_tui.ui.json_text import abridged, with_short_json_strings, wrap_json

_WORD = re.compile(r"\S+")


class PreviewOptions(NamedTuple):
    width: int
    hide_ids: bool
    unfolded: bool  # copies and big values are shown in full


class JsonPiece(NamedTuple):
    """A message or another value. A piece without a path is a line with only the `label`."""

    path: JsonPath | None
    value: Json
    label: str = ""
    comma: str = ""
    has_ids: bool = False
    whole: JsonPath | None = None  # the part of it that must not be cut short
    exact: str = ""  # its text in the file, to show in place of the value


class JsonBlock:
    """A piece that is laid out as screen lines, which are called its rows."""

    def __init__(self, piece: JsonPiece, options: PreviewOptions) -> None:
        self.path = piece.path or ()
        self._locate: Callable[[JsonPath], range]  # finds a value in the text
        if piece.exact:
            self.text = piece.exact.replace("\r\n", "\n").replace("\t", "    ")
            self._locate = partial(_locate_in, self.text)
        elif piece.path is None:
            self.text = piece.label
            self._locate = lambda path: range(len(piece.label))
        else:
            value = _shown_value(piece, options)
            prefix = " " * len(piece.path) + piece.label
            compact = CompactJson(value, options.width, prefix=prefix, suffix=piece.comma)
            self.text = compact.text
            self._locate = compact.locate

        self.rows = wrap_json(self.text, options.width)
        self._offsets: list[int] = []  # where each row starts in the text
        line_start = 0
        for line, start, end in self.rows:
            self._offsets.append(line_start + start)
            if end == len(line):
                line_start += len(line) + 1

    def __len__(self) -> int:
        return len(self.rows)

    def rows_of(self, path: JsonPath) -> range:
        """Return the rows of the value at a path of the case. The value starts in this block."""
        place = self._locate(path[len(self.path) :])
        return range(self._row_at(place.start), self._row_at(place.stop - 1) + 1)

    def row_after(self, path: JsonPath, typed: str) -> int:
        """Return the row on which `typed` ends. `typed` is the first part of the JSON at `path`."""
        place = self._locate(path[len(self.path) :])
        # The two texts differ in their spacing, so only the other characters are counted.
        remaining = len("".join(typed.split()))
        for word in _WORD.finditer(self.text, place.start, place.stop):
            if remaining <= len(word[0]):
                return self._row_at(word.start() + max(remaining - 1, 0))
            remaining -= len(word[0])
        return self._row_at(place.stop - 1)

    def _row_at(self, offset: int) -> int:
        return max(bisect_right(self._offsets, offset) - 1, 0)


def _shown_value(piece: JsonPiece, options: PreviewOptions) -> Json:
    value = piece.value
    if options.hide_ids and piece.has_ids:
        value = without_generated(value)
    if not options.unfolded:
        value = abridged(with_short_json_strings(value, piece.whole), keep=piece.whole)
    return value


def _locate_in(text: str, path: JsonPath) -> range:
    start = offset_in(text, path)
    _, end = read_node(text, start)
    return range(start, end)


class PreviewLayout:
    """The `pieces` of a case, in order. Criteria that repeat earlier ones are folded."""

    def __init__(
        self,
        case: Json,
        view: CaseView | None,
        options: PreviewOptions,
        memo: Memo,
        target: JsonPath,
        show_whole: bool,
    ) -> None:
        """Cut a case into pieces.

        The value at `target` is never folded. With `show_whole`, it is not shortened either.
        """
        self._whole = target if show_whole else None
        self.pieces: list[JsonPiece] = []
        self._piece_indexes: dict[JsonPath, int] = {}  # the index of each path's first piece
        self._memo = memo
        self._message_lists: dict[JsonPath, bool] = {}  # True where the messages are v1
        self._repeats: dict[JsonPath, str] = {}  # the evaluator that has the same value earlier
        if view is not None:
            self._find_message_lists(view)
            if not options.unfolded:
                self._find_repeats(view, target)
        self._split_objects: set[JsonPath] = {()}  # each is cut into several pieces
        for path in [*self._message_lists, *self._repeats]:
            self._split_objects.update(path[:depth] for depth in range(len(path)))
        if options.hide_ids and isinstance(case, dict):
            case = without(case, *CASE_STAMPS)
        self._add(case, (), label="", comma="")

    def piece_of(self, path: JsonPath) -> int | None:
        """Find the piece that holds a path, or else the one that opens its nearest parent."""
        for depth in range(len(path), 0, -1):
            parent = path[:depth]
            place = self._piece_indexes.get(parent)
            if place is None:
                continue
            if depth < len(path) and parent in self._message_lists:
                step = path[depth]
                if isinstance(step, int):
                    return place + 1 + step  # the messages follow the opening bracket
            return place
        return None

    def _find_message_lists(self, view: CaseView) -> None:
        if view.has_chat_in_inputs:
            self._message_lists[MESSAGES_PATH] = view.input_dialect is V1_MESSAGES
        elif view.input_dialect is LEGACY_MESSAGES:
            self._message_lists[conversation_key(view.raw), HISTORY_KEY] = False
        for group in view.response.groups:
            for copy in group:
                self._message_lists[copy.path] = view.response_dialect is V1_MESSAGES

    def _find_repeats(self, view: CaseView, target: JsonPath) -> None:
        """Find the criteria, or else their expected outputs, that equal earlier ones."""
        criteria = view.criteria
        seen: list[tuple[str, Json]] = []  # each value, with the evaluator that has it
        for evaluator_id, entry in criteria.entries.items():
            entry_path = criteria.path(evaluator_id)
            for path in [entry_path, (*entry_path, OUTPUT)]:
                item = get_at(entry, path[2:])  # the first two steps lead to the entry
                if not item or not isinstance(item, dict):
                    continue
                first_evaluator = _first_evaluator_with(item, seen)
                holds_target = target[: len(path)] == path
                if first_evaluator is not None and not holds_target:
                    self._repeats[path] = first_evaluator
                    break
                seen.append((evaluator_id, item))

    def _add(self, value: Json, path: JsonPath, label: str, comma: str) -> None:
        self._piece_indexes[path] = len(self.pieces)
        depth = len(path)
        if path in self._repeats:
            self._add_line(f"{label}{{ … same as {write(self._repeats[path])} }}{comma}", depth)
        elif value and isinstance(value, list) and path in self._message_lists:
            self._add_line(label + "[", depth)
            self.pieces += self._messages(value, path)
            self._add_line("]" + comma, depth)
        elif value and isinstance(value, dict) and path in self._split_objects:
            self._add_line(label + "{", depth)
            for number, (key, item) in enumerate(value.items(), 1):
                item_comma = "," if number < len(value) else ""
                self._add(item, (*path, key), write(key) + ": ", item_comma)
            self._add_line("}" + comma, depth)
        else:
            # The memo gives the earlier piece if nothing changed, so it is not laid out again.
            piece = JsonPiece(path, value, label, comma, whole=self._whole_in(path))
            context = (label, comma, piece.whole)
            self.pieces += self._memo.each(path, [value], lambda *_: piece, context)

    def _messages(self, items: list[Json], path: JsonPath) -> list[JsonPiece]:
        """Make a piece for each message. In a legacy history, each exchange is one piece."""
        is_v1 = self._message_lists[path]

        def make_piece(index: int, item: Json) -> JsonPiece:
            comma = "," if index < len(items) - 1 else ""
            return JsonPiece((*path, index), item, comma=comma, has_ids=is_v1)

        if isinstance(items[0], list):
            items = self._reuse_lists(items)
        pieces = self._memo.each(path, items, make_piece, is_v1)
        whole = self._whole_in(path)
        if whole:
            index = int(whole[0])
            pieces = list(pieces)  # the memo's own list must not change
            pieces[index] = pieces[index]._replace(whole=whole[1:])
        return pieces

    def _whole_in(self, path: JsonPath) -> JsonPath | None:
        """Return the path, inside this one, of the value that must not be cut short."""
        if self._whole is None or self._whole[: len(path)] != path:
            return None
        return self._whole[len(path) :]

    def _reuse_lists(self, exchanges: list[Json]) -> list[Json]:
        """Replace each exchange with the last layout's list, if that has the same messages.

        The memo compares by identity, so it can then reuse the exchange's piece.
        """
        # The memo gives the same list each time, so that list lasts from one layout to the next.
        [previous] = self._memo.each("exchanges", [None], lambda *_: list[Json]())
        if len(previous) == len(exchanges):
            pairs = zip(previous, exchanges, strict=True)
            exchanges = [old if old is new or _same_items(old, new) else new for old, new in pairs]
        previous[:] = exchanges
        return exchanges

    def _add_line(self, text: str, depth: int) -> None:
        self.pieces.append(_line_piece(" " * depth + text))


@lru_cache(maxsize=256)
def _line_piece(text: str) -> JsonPiece:
    """Return the same piece for the same text, so that it is not laid out again."""
    return JsonPiece(path=None, value=None, label=text)


def _first_evaluator_with(item: Json, seen: list[tuple[str, Json]]) -> str | None:
    for evaluator_id, earlier in seen:
        if equal(earlier, item):
            return evaluator_id
    return None


def _same_items(old: list[Json], new: Json) -> bool:
    """Tell whether two lists hold the very same objects, and at least one."""
    if not old or not isinstance(new, list):
        return False
    return len(old) == len(new) and all(map(is_, old, new))
