"""Give a node a new value while changing as little of its text as possible."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from evalset._base.memo import replaced_positions
from evalset._json.style import Style
from evalset._json.tree import Node, Parts
from evalset._json.values import Json, JsonObject, identical
from evalset._json.write import rewrite_string, write


class Margin(NamedTuple):
    """The style and the line indent at a value's position."""

    style: Style
    indent: str = ""

    def write(self, value: Json) -> Node:
        return Node(write(value, self.style, self.indent), value)

    def after(self, gap: str) -> Margin:
        """Return the margin of the child that follows `gap`."""
        if "\n" in gap:
            _, _, line_start = gap.rpartition("\n")
            # Some files put the comma at the start of the line.
            return Margin(self.style, indent=line_start.replace(",", " "))
        return Margin(self.style.inline(), self.indent)


def patch(node: Node, value: Json, margin: Margin) -> Node:
    """Return a node for `value` that reuses the text of every unchanged part of `node`."""
    old = node.value
    if identical(old, value):
        return node
    if isinstance(old, str) and isinstance(value, str):
        return Node(rewrite_string(node.text, old, value, margin.style), value)
    if type(old) is not type(value):
        return margin.write(value)
    parts = node.parts
    if parts is None:
        return margin.write(value)
    if isinstance(value, dict):
        return Node(_patch_object(parts, value, margin), value)
    return Node(_patch_list(parts, old, value, margin), value)


def outer_gaps(parts: Parts, margin: Margin) -> tuple[str, str]:
    """Return the spacing before the first child and after the last, also if there is none yet."""
    if parts.children:
        return parts.gaps[0], parts.gaps[-1]
    if not margin.style.newline:
        return "", ""
    line_start = margin.style.newline + margin.indent
    return line_start + margin.style.unit, line_start


def gaps_for(parts: Parts, old_positions: Sequence[int | None], margin: Margin) -> tuple[str, ...]:
    """Return the spacing and commas around a new sequence of children.

    `old_positions` has the old position of each child, or None for a child that was added.
    """
    gaps, style = parts.gaps, margin.style
    if len(old_positions) == len(parts.children):
        return gaps
    if not old_positions:
        return ("",)
    first, last = outer_gaps(parts, margin)
    if len(gaps) > 2:
        usual_gap = gaps[1]
    elif "\n" in first:
        usual_gap = "," + first
    else:
        usual_gap = style.comma
    # A child keeps the gap before it, unless it is new or was the first, which has no comma.
    between = [
        gaps[old_position] if old_position else usual_gap for old_position in old_positions[1:]
    ]
    return (first, *between, last)


def _patch_child(
    parts: Parts, old_position: int | None, value: Json, margin: Margin, gap: str
) -> Node:
    inner = margin.after(gap)
    if old_position is None:
        return inner.write(value)
    old = parts.children[old_position]
    # In `[{` the object shares the list's line, but it may still span several lines.
    if "\n" not in gap and "\n" in old.text:
        inner = margin
    return patch(old, value, inner)


def _patch_object(parts: Parts, value: JsonObject, margin: Margin) -> Parts:
    positions: dict[str, list[int]] = {}
    for position, key in enumerate(parts.keys):
        positions.setdefault(key, []).append(position)
    members: list[tuple[str, int | None]]  # each key, with its old position if it had one
    if list(positions) == list(value):  # The keys are the same, so duplicates keep their places.
        members = [(key, position) for position, key in enumerate(parts.keys)]
    else:
        members = []
        for key in value:
            if key in positions:
                members += [(key, position) for position in positions[key]]
            else:
                members.append((key, None))
    gaps = gaps_for(parts, [old_position for _, old_position in members], margin)
    labels, children = [], []
    for (key, old_position), gap in zip(members, gaps, strict=False):
        if old_position is None:
            labels.append(write(key, margin.style) + margin.style.colon)
        else:
            labels.append(parts.labels[old_position])
        if old_position is not None and old_position != positions[key][-1]:
            children.append(parts.children[old_position])  # a later duplicate key hides it
        else:
            children.append(_patch_child(parts, old_position, value[key], margin, gap))
    keys = tuple(key for key, _ in members)
    return Parts("{}", gaps, tuple(labels), keys, tuple(children))


def _patch_list(parts: Parts, old: list[Json], new: list[Json], margin: Margin) -> Parts:
    if len(old) == len(new):
        replaced = list(replaced_positions(old, new))
        if len(replaced) == 1:  # fast path for typing
            index = replaced[0]
            child = _patch_child(parts, index, new[index], margin, parts.gaps[index])
            children = (*parts.children[:index], child, *parts.children[index + 1 :])
            return parts._replace(children=children)
    old_positions = _find_old_positions(old, new)
    gaps = gaps_for(parts, old_positions, margin)
    children = tuple(
        _patch_child(parts, old_position, item, margin, gap)
        for old_position, item, gap in zip(old_positions, new, gaps, strict=False)
    )
    return Parts("[]", gaps, labels=(), keys=(), children=children)


def _find_old_positions(old: list[Json], new: list[Json]) -> list[int | None]:
    """Find the old position of each new item, or None if no old item is left for it.

    The best match is the same object, then an equal value, and then the next unused item.
    """
    old_positions: list[int | None] = [None] * len(new)
    unused = dict(enumerate(old))
    for fingerprint in (id, repr):
        candidates: dict[object, list[int]] = {}
        for position, item in reversed(unused.items()):
            candidates.setdefault(fingerprint(item), []).append(position)
        for index, item in enumerate(new):
            if old_positions[index] is not None:
                continue
            positions = candidates.get(fingerprint(item))
            if positions:
                position = positions.pop()
                old_positions[index] = position
                del unused[position]
    leftovers = iter(unused)
    for index, old_position in enumerate(old_positions):
        if old_position is None:
            old_positions[index] = next(leftovers, None)
    return old_positions
