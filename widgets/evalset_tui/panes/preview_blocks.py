"""A case's JSON as blocks of lines: one for each message, so an edit redoes only its own."""

from __future__ import annotations

from operator import is_
from typing import NamedTuple

from evalset._base.memo import Memo
from evalset._base.text import visible
from evalset._formats.case_view import MESSAGES_PATH, CaseView, conversation_key
from evalset._formats.keys import spelled
from evalset._formats.legacy_messages import LEGACY_MESSAGES
from evalset._formats.v1_messages import V1_MESSAGES, without_generated
from evalset._json.values import Json, JsonPath, equal, get_at, without
from evalset._json.write import write
from evalset_tui.draw.json_text import abridged
from evalset_tui.draw.wrap import breaks

_CASE_STAMPS = ("id", "evalSetId", "createdAt", "updatedAt")


class Options(NamedTuple):
    width: int
    hide_ids: bool
    unfolded: bool  # no folding of copies or of big values


class Block(NamedTuple):
    path: JsonPath | None  # None for a bracket
    value: Json  # as it is shown
    is_cut: bool
    lines: list[str]
    pieces: list[tuple[int, int, int]]  # screen lines: which line, start, end


class Layout:
    def __init__(
        self,
        case: Json,
        view: CaseView | None,
        options: Options,
        memo: Memo,
        target: JsonPath,
        show_whole: bool,
    ) -> None:
        """The `target` is never in a folded copy; with `show_whole` it is not cut short either."""
        self._whole = target if show_whole else None
        self.blocks: list[Block] = []
        self._places: dict[JsonPath, int] = {}
        self._options, self._memo = options, memo
        self._lists: dict[JsonPath, bool] = {}  # of messages; True for v1 ones
        self._repeats: dict[JsonPath, str] = {}
        if view is not None:
            self._find_lists(view)
            if not options.unfolded:
                self._find_repeats(view, target)
        paths = [*self._lists, *self._repeats]
        self._opened = {(), *(path[:depth] for path in paths for depth in range(len(path)))}
        if options.hide_ids and isinstance(case, dict):
            case = without(case, *_CASE_STAMPS)
        self._add(case, (), "", "")

    def block_of(self, path: JsonPath) -> int | None:
        """The block that holds a path, or else the one that opens its nearest parent."""
        for depth in range(len(path), 0, -1):
            if (place := self._places.get(path[:depth])) is not None:
                step = path[depth] if depth < len(path) and path[:depth] in self._lists else None
                return place + 1 + step if isinstance(step, int) else place
        return None

    def _find_lists(self, view: CaseView) -> None:
        if view.input_dialect is V1_MESSAGES:
            self._lists[MESSAGES_PATH] = True
        elif view.input_dialect is LEGACY_MESSAGES:
            self._lists[conversation_key(view.raw), "conversationHistory"] = False
        for group in view.response.groups:
            self._lists |= {copy.path: view.response_dialect is V1_MESSAGES for copy in group}

    def _find_repeats(self, view: CaseView, target: JsonPath) -> None:
        key = spelled(view.raw, "evaluationCriterias")
        criteria = view.raw.get(key)
        if view.format != "v1" or not isinstance(criteria, dict):
            return
        seen: list[tuple[str, Json]] = []
        for owner, value in criteria.items():
            for path in [(key, owner), (key, owner, "expectedOutput")]:
                item = get_at(value, path[2:])
                if not item or not isinstance(item, dict):
                    continue
                first = next((name for name, earlier in seen if equal(earlier, item)), None)
                if first is not None and target[: len(path)] != path:
                    self._repeats[path] = first
                    break
                seen.append((owner, item))

    def _add(self, value: Json, path: JsonPath, label: str, comma: str) -> None:
        self._places[path] = len(self.blocks)
        depth = len(path)
        if path in self._repeats:
            self._bracket(f"{label}{{ … same as {write(self._repeats[path])} }}{comma}", depth)
        elif value and isinstance(value, list) and path in self._lists:
            self._bracket(label + "[", depth)
            self.blocks += self._messages(value, path)
            self._bracket("]" + comma, depth)
        elif value and isinstance(value, dict) and path in self._opened:
            self._bracket(label + "{", depth)
            for number, (key, item) in enumerate(value.items(), 1):
                self._add(item, (*path, key), write(key) + ": ", "," * (number < len(value)))
            self._bracket("}" + comma, depth)
        else:
            self.blocks += self._memo.each(
                path,
                [value],
                lambda _, item: self._block(item, path, label, comma, self._whole),
                (self._options, comma, self._whole),
            )

    def _messages(self, items: list[Json], path: JsonPath) -> list[Block]:
        def block(index: int, item: Json, whole: JsonPath | None = None) -> Block:
            if self._options.hide_ids and self._lists[path]:
                item = without_generated(item)
            return self._block(item, (*path, index), "", "," * (index < len(items) - 1), whole)

        if isinstance(items[0], list):
            items = self._steady(items)
        blocks = self._memo.each(path, items, block, self._options)
        whole = self._whole
        if whole is not None and whole[: len(path)] == path and len(whole) > len(path):
            index = int(whole[len(path)])
            if blocks[index].is_cut:
                blocks = [*blocks[:index], block(index, items[index], whole), *blocks[index + 1 :]]
        return blocks

    def _steady(self, exchanges: list[Json]) -> list[Json]:
        """Conversion makes new lists of the same messages; the memo knows only the old lists."""
        [last] = self._memo.each("exchanges", [None], lambda *_: list[Json]())
        if len(last) == len(exchanges):
            exchanges = [
                old if old is new or (old and _same_items(old, new)) else new
                for old, new in zip(last, exchanges, strict=True)
            ]
        last[:] = exchanges
        return exchanges

    def _bracket(self, text: str, depth: int) -> None:
        lines = [visible("  " * depth + text)]
        self.blocks.append(Block(None, None, False, lines, self._pieces(lines)))

    def _block(
        self, value: Json, path: JsonPath, label: str, comma: str, whole: JsonPath | None
    ) -> Block:
        keep = whole[len(path) :] if whole is not None and whole[: len(path)] == path else None
        shown = value if self._options.unfolded else abridged(value, keep=keep)
        indent = "  " * len(path)
        lines = visible(f"{indent}{label}{write(shown, indent=indent)}{comma}").split("\n")
        return Block(path, shown, shown is not value, lines, self._pieces(lines))

    def _pieces(self, lines: list[str]) -> list[tuple[int, int, int]]:
        width = self._options.width
        pieces: list[tuple[int, int, int]] = []
        for number, line in enumerate(lines):
            if len(line) <= width and line.isascii():
                pieces.append((number, 0, len(line)))
            else:
                spans = breaks(line, width, width - hang_of(line, width))
                pieces += [(number, start, end) for start, end in spans]
        return pieces


def hang_of(line: str, width: int) -> int:
    """How far the rest of a wrapped line is indented."""
    head = line[:width]
    return min(len(head) - len(head.lstrip()) + 2, width // 2)


def _same_items(old: list[Json], new: Json) -> bool:
    return isinstance(new, list) and len(old) == len(new) and all(map(is_, old, new))
