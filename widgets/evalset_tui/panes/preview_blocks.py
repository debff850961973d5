"""A case's JSON in pieces: one for each message, so an edit redoes only its own."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache, partial
from operator import is_
from typing import NamedTuple

from evalset._base.memo import Memo
from evalset._base.text import visible
from evalset._json.tree import offset_in, read_node
from evalset._json.values import Json, JsonPath, get_at, without
from evalset._json.write import write
from evalset._model.case_view import MESSAGES_PATH, CaseView, conversation_key
from evalset._model.equivalence import equal, without_generated
from evalset._model.keys import CASE_STAMPS, HISTORY_KEY, OUTPUT
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.v1_messages import V1_MESSAGES
from evalset_tui.ui.json_layout import CompactJson
from evalset_tui.ui.json_text import abridged, json_line_breaks, with_short_json_strings

_WORD = re.compile(r"\S+")


class PreviewOptions(NamedTuple):
    width: int
    hide_ids: bool
    unfolded: bool  # no folding of copies or of big values


class JsonPiece(NamedTuple):
    """A message or another value. Without a path, it is a line with only the `label`."""

    path: JsonPath | None
    value: Json
    label: str = ""
    comma: str = ""
    has_ids: bool = False
    whole: JsonPath | None = None  # the part of it that must not be cut short
    exact: str = ""  # its text in the file, to show in place of the value


class JsonBlock:
    """A piece as screen lines."""

    def __init__(self, piece: JsonPiece, options: PreviewOptions) -> None:
        self.path, self.text = piece.path or (), piece.label
        self._locate: Callable[[JsonPath], range] = lambda path: range(len(piece.label))
        if piece.exact:
            self.text = piece.exact.replace("\r\n", "\n").replace("\t", "    ")
            self._locate = partial(_locate_in, self.text)
        elif piece.path is not None:
            value = piece.value
            if options.hide_ids and piece.has_ids:
                value = without_generated(value)
            if not options.unfolded:
                value = abridged(with_short_json_strings(value, piece.whole), keep=piece.whole)
            prefix = " " * len(piece.path) + piece.label
            compact = CompactJson(value, options.width, prefix=prefix, suffix=piece.comma)
            self.text, self._locate = compact.text, compact.locate
        self.rows: list[tuple[str, int, int]] = []  # a line of the text, and which part of it
        self._offsets: list[int] = []  # where each row starts in the text
        offset, width = 0, options.width
        for line in visible(self.text).split("\n"):
            for start, end in json_line_breaks(line, width):
                self.rows.append((line, start, end))
                self._offsets.append(offset + start)
            offset += len(line) + 1

    def __len__(self) -> int:
        return len(self.rows)

    def rows_of(self, path: JsonPath) -> range:
        """The rows of a path in the case. The path lies in this block, or is opened by it."""
        place = self._locate(path[len(self.path) :])
        return range(self._row_at(place.start), self._row_at(place.stop - 1) + 1)

    def row_after(self, path: JsonPath, typed: str) -> int:
        """The row on which `typed`, the start of the JSON at `path`, ends."""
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


def _locate_in(text: str, path: JsonPath) -> range:
    start = offset_in(text, path)
    return range(start, read_node(text, start)[1])


class PreviewLayout:
    def __init__(
        self,
        case: Json,
        view: CaseView | None,
        options: PreviewOptions,
        memo: Memo,
        target: JsonPath,
        show_whole: bool,
    ) -> None:
        """The `target` is never in a folded copy; with `show_whole` it is not cut short either."""
        self._whole = target if show_whole else None
        self.pieces: list[JsonPiece] = []
        self._places: dict[JsonPath, int] = {}
        self._memo = memo
        self._lists: dict[JsonPath, bool] = {}  # of messages; True for v1 ones
        self._repeats: dict[JsonPath, str] = {}
        if view is not None:
            self._find_lists(view)
            if not options.unfolded:
                self._find_repeats(view, target)
        paths = [*self._lists, *self._repeats]
        self._opened = {(), *(path[:depth] for path in paths for depth in range(len(path)))}
        if options.hide_ids and isinstance(case, dict):
            case = without(case, *CASE_STAMPS)
        self._add(case, (), "", "")

    def piece_of(self, path: JsonPath) -> int | None:
        """The piece that holds a path, or else the one that opens its nearest parent."""
        for depth in range(len(path), 0, -1):
            if (place := self._places.get(path[:depth])) is not None:
                step = path[depth] if depth < len(path) and path[:depth] in self._lists else None
                return place + 1 + step if isinstance(step, int) else place
        return None

    def _find_lists(self, view: CaseView) -> None:
        if view.has_chat_in_inputs:
            self._lists[MESSAGES_PATH] = view.input_dialect is V1_MESSAGES
        elif view.input_dialect is LEGACY_MESSAGES:
            self._lists[conversation_key(view.raw), HISTORY_KEY] = False
        for group in view.response.groups:
            self._lists |= {copy.path: view.response_dialect is V1_MESSAGES for copy in group}

    def _find_repeats(self, view: CaseView, target: JsonPath) -> None:
        criteria = view.criteria
        seen: list[tuple[str, Json]] = []
        for owner, value in criteria.entries.items():
            for path in [criteria.path(owner), (*criteria.path(owner), OUTPUT)]:
                item = get_at(value, path[2:])
                if not item or not isinstance(item, dict):
                    continue
                first = next((name for name, earlier in seen if equal(earlier, item)), None)
                if first is not None and target[: len(path)] != path:
                    self._repeats[path] = first
                    break
                seen.append((owner, item))

    def _add(self, value: Json, path: JsonPath, label: str, comma: str) -> None:
        self._places[path] = len(self.pieces)
        depth = len(path)
        if path in self._repeats:
            self._bracket(f"{label}{{ … same as {write(self._repeats[path])} }}{comma}", depth)
        elif value and isinstance(value, list) and path in self._lists:
            self._bracket(label + "[", depth)
            self.pieces += self._messages(value, path)
            self._bracket("]" + comma, depth)
        elif value and isinstance(value, dict) and path in self._opened:
            self._bracket(label + "{", depth)
            for number, (key, item) in enumerate(value.items(), 1):
                self._add(item, (*path, key), write(key) + ": ", "," if number < len(value) else "")
            self._bracket("}" + comma, depth)
        else:
            piece = JsonPiece(path, value, label, comma, whole=self._whole_in(path))
            self.pieces += self._memo.each(path, [value], lambda *_: piece, piece[2:])

    def _messages(self, items: list[Json], path: JsonPath) -> list[JsonPiece]:
        def piece(index: int, item: Json) -> JsonPiece:
            comma = "," if index < len(items) - 1 else ""
            return JsonPiece((*path, index), item, "", comma, self._lists[path])

        if isinstance(items[0], list):
            items = self._reuse_lists(items)
        pieces = self._memo.each(path, items, piece, self._lists[path])
        if whole := self._whole_in(path):
            at = int(whole[0])
            pieces = [*pieces[:at], pieces[at]._replace(whole=whole[1:]), *pieces[at + 1 :]]
        return pieces

    def _whole_in(self, path: JsonPath) -> JsonPath | None:
        whole = self._whole
        return whole[len(path) :] if whole is not None and whole[: len(path)] == path else None

    def _reuse_lists(self, exchanges: list[Json]) -> list[Json]:
        """Reuse the last exchange lists where they hold the same messages, so the memo hits."""
        [last] = self._memo.each("exchanges", [None], lambda *_: list[Json]())
        if len(last) == len(exchanges):
            exchanges = [
                old if old is new or (old and _same_items(old, new)) else new
                for old, new in zip(last, exchanges, strict=True)
            ]
        last[:] = exchanges
        return exchanges

    def _bracket(self, text: str, depth: int) -> None:
        self.pieces.append(_line(" " * depth + text))


@lru_cache(maxsize=256)
def _line(text: str) -> JsonPiece:
    """The same piece for the same text, so that it is not laid out again."""
    return JsonPiece(None, None, text)


def _same_items(old: list[Json], new: Json) -> bool:
    return isinstance(new, list) and len(old) == len(new) and all(map(is_, old, new))
