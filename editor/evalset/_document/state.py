"""One revision of a set. Revisions are immutable and share their unchanged parts."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple, TypeAlias

from evalset._base.errors import EvalSetError, error_at
from evalset._json.parse import parse, syntax_errors
from evalset._json.patch import Margin, gaps_for, outer_gaps, patch
from evalset._json.style import Style, detect_style
from evalset._json.tree import Node, Parts, read_node, skip_space, split
from evalset._json.values import JsonObject, JsonPath
from evalset._model.header import CASES_KEY, case_id, case_name, format_of, why_not_a_set
from evalset._model.messages import Format

CaseKey: TypeAlias = int
DraftKey: TypeAlias = tuple[CaseKey | None, JsonPath]  # The key is None for a draft in the header.

MAX_CASES = 200_000

_case_keys = count(1)
# This decoder forgets how numbers were spelled. That is safe, since only ids and names are kept.
_FAST_DECODER = json.JSONDecoder()
_NO_CASES = Parts("[]", gaps=("",), labels=(), keys=(), children=())


class NotASetError(EvalSetError):
    """The text is valid JSON, but it is not an evaluation set."""

    def __init__(self, reason: str | None) -> None:
        super().__init__(f"not an evaluation set: {reason}", line=1)


class DocumentCase(NamedTuple):
    key: CaseKey  # Unlike the id, it stays the same through edits, moves and undo.
    node: Node
    origin: Node | None  # The node as it was opened, or None for a new case.
    id: str
    name: str

    @classmethod
    def new(cls, node: Node) -> DocumentCase:
        value = node.value
        return cls(next(_case_keys), node, origin=None, id=case_id(value), name=case_name(value))

    def with_node(self, node: Node) -> DocumentCase:
        """Return a copy of this case that has another node. It keeps its key and origin."""
        return DocumentCase(self.key, node, self.origin, case_id(node.value), case_name(node.value))

    def has_same_text(self, other: DocumentCase) -> bool:
        return self.node is other.node or self.node.text == other.node.text

    @property
    def label(self) -> str:
        return self.name or self.id or "(no name)"


@dataclass(frozen=True, eq=False)
class State:
    style: Style
    padding: tuple[str, str]  # the space before and after the JSON
    frame: Node  # the set with an empty list of cases
    case_list: Parts  # that list as it was read, for its spacing
    cases: tuple[DocumentCase, ...]
    drafts: Mapping[DraftKey, str] = field(default_factory=dict)
    is_recoded: bool = False  # If True, it is saved as plain UTF-8, not in the file's encoding.
    # This is filled on demand, and shared by revisions whose cases are in the same order.
    _positions: dict[CaseKey, int] = field(default_factory=dict)

    @property
    def header(self) -> JsonObject:
        header: JsonObject = self.frame.value
        return header

    @property
    def format(self) -> Format:
        return format_of(self.header)

    def position(self, key: CaseKey | None) -> int | None:
        if not self._positions:
            self._positions.update((case.key, index) for index, case in enumerate(self.cases))
        return None if key is None else self._positions.get(key)

    def case(self, key: CaseKey | None) -> DocumentCase | None:
        position = self.position(key)
        return None if position is None else self.cases[position]

    def with_cases(self, cases: Sequence[DocumentCase]) -> State:
        """Return a state in which cases were added, removed or put in another order."""
        return replace(self, cases=tuple(cases), _positions={})

    def with_header(self, header: JsonObject) -> State:
        return replace(self, frame=patch(self.frame, header, Margin(self.style)))

    @property
    def case_margin(self) -> Margin:
        """The style and indent of the cases in the file."""
        _, _, margin = self._case_list_place()
        first_gap, _ = outer_gaps(self.case_list, margin)
        nodes = self.case_list.children
        if nodes and "\n" not in first_gap and "\n" in nodes[0].text:
            return margin  # In `[{` a case shares the list's line, but still spans several lines.
        return margin.after(first_gap)

    def root(self, nodes: Sequence[Node] | None = None) -> Node:
        """Build the whole set, with `nodes` as its cases if they are given."""
        children = tuple(case.node for case in self.cases) if nodes is None else tuple(nodes)
        if not children and CASES_KEY not in self.header:
            return self.frame
        frame, position, margin = self._case_list_place()
        old_count = len(self.case_list.children)
        # The spacing belongs to a position in the list, so it does not move with a case.
        old_positions = [index if index < old_count else None for index in range(len(children))]
        gaps = gaps_for(self.case_list, old_positions, margin)
        members = list(frame.children)
        members[position] = Node(Parts("[]", gaps, labels=(), keys=(), children=children))
        return Node(frame._replace(children=tuple(members)))

    def chunks(self, nodes: Sequence[Node] | None = None) -> Iterator[str]:
        yield self.padding[0]
        yield from self.root(nodes).chunks()
        yield self.padding[1]

    def _case_list_place(self) -> tuple[Parts, int, Margin]:
        """Return the frame's parts, and the position and margin of the list of cases in them."""
        margin = Margin(self.style)
        # The patch adds the list if the set has none.
        parts = patch(self.frame, {**self.header, CASES_KEY: []}, margin).parts
        assert parts is not None
        position = parts.position(CASES_KEY)
        assert position is not None
        return parts, position, margin.after(parts.gaps[position])


def too_many(items: str) -> str:
    """Return the message for a set that has too many `items`, such as "cases"."""
    return f"it has more {items} than the limit of {MAX_CASES:,}; split it"


def read_state(text: str) -> State:
    """Check the whole text once, and keep each case as text until it is needed."""
    start = skip_space(text, 0)
    if not text.startswith("{", start):
        raise NotASetError(why_not_a_set(parse(text)))
    # The key of the cases can be written twice, and then only its last value counts.
    case_lists: dict[Node, tuple[Parts, list[DocumentCase]]] = {}
    case_numbers, key_numbers = count(1), count(1)

    def read_member(offset: int, key: str | int) -> tuple[Node, int]:
        if next(key_numbers) > MAX_CASES:
            raise error_at(text, offset, too_many("top-level keys"))
        if key != CASES_KEY or not text.startswith("[", offset):
            return read_node(text, offset)
        case_list, cases, end = _read_case_list(text, offset, case_numbers)
        node = Node(case_list)
        case_lists[node] = (case_list, cases)
        return node, end

    with syntax_errors(text):
        parts, end = split(text, start, read_member)
        extra = skip_space(text, end)
        if extra < len(text):
            raise json.JSONDecodeError("Extra data", text, extra)

    members = list(parts.children)
    position = parts.position(CASES_KEY)
    if position is not None and members[position] in case_lists:
        case_list, cases = case_lists[members[position]]
        members[position] = Node("[]")
    else:
        case_list, cases = _NO_CASES, []
    frame_text = Node(parts._replace(children=tuple(members))).text
    frame = Node(frame_text)  # Unlike a node made of parts, this one has its text ready.
    if reason := why_not_a_set(frame.value):
        raise NotASetError(reason)
    padding = (text[:start], text[end:])
    return State(detect_style(text), padding, frame, case_list, tuple(cases))


def _read_case_list(
    text: str, start: int, case_numbers: Iterator[int]
) -> tuple[Parts, list[DocumentCase], int]:
    """Read the list of cases at `start`. Return its parts, its cases and the offset of its end."""
    cases = []

    def read_case(offset: int, index: str | int) -> tuple[Node, int]:
        if next(case_numbers) > MAX_CASES:
            raise error_at(text, offset, too_many("cases"))
        value, end = _FAST_DECODER.raw_decode(text, offset)
        node = origin = Node(text[offset:end])
        cases.append(DocumentCase(next(_case_keys), node, origin, case_id(value), case_name(value)))
        return node, end

    parts, end = split(text, start, read_case)
    return parts, cases, end
