"""A comparison for the terminal."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from evalset._base.diff import WordEdit, differing_ranges, word_diff
from evalset._base.text import one_line
from evalset._features.diff.changes import Entry, Row
from evalset._features.diff.sets import CaseDiff, SetDiff
from evalset._features.diff.transcript import entry_lines

Line: TypeAlias = list[tuple[str, str]]  # pieces of text, each with a rich style

SIGNS = {"identical": "=", "changed": "~", "lossy": "!", "added": "+", "removed": "-"}
_COLOURS = {"~": "yellow", "!": "yellow", "+": "green", "-": "red"}
_CONTEXT_LINES = 2
_LONGEST_UNCHANGED = 240
_EASY_TO_SCAN = 60  # in longer lines, changed words are repeated where there is no colour
_NEAR = 16


def report(diff: SetDiff, *, colour: bool) -> Iterator[Line]:
    """Names only what changed."""
    for title, rows in (("~ files", diff.files), ("~ set", diff.changed)):
        if rows:
            yield [(title, "bold yellow")]
        for row in rows:
            yield from row_lines(row, colour=colour)
    for case in diff.differing:
        sign = SIGNS[case.status]
        title = f'{sign} case "{one_line(case.case.label)}"'
        yield [(title, f"bold {_COLOURS[sign]}"), (f" {outcome(case)}", ""), *_id(case)]
        for row in case.changed:
            yield from row_lines(row, colour=colour)


def _id(case: CaseDiff) -> Line:
    return [(f"  ({one_line(case.case.id)})", "dim")] if case.case.id else []


def outcome(case: CaseDiff) -> str:
    if case.moved is None:
        return case.status
    moved = "moved from position {} to {}".format(*case.moved)
    return f"{case.status} and {moved}" if case.changed or case.losses else moved


def row_lines(row: Row, *, colour: bool) -> Iterator[Line]:
    yield [(f"    {one_line(str(row.change))}", "cyan")]
    for line in sides(row, colour=colour):
        yield [("      ", ""), *line]


def sides(row: Row, *, colour: bool) -> Iterator[Line]:
    """The row's lines with `-` and `+` in front, and a few unchanged lines around them."""
    texts = row.texts()
    old, new = _lines(row.before, texts[0]), _lines(row.after, texts[1])
    at = 0
    for number, (lost, gained) in enumerate(differing_ranges(old, new)):
        yield from _context(old[at : lost.start], after_gap=number > 0, before_gap=True)
        yield from _replaced(old[lost.start : lost.stop], new[gained.start : gained.stop], colour)
        at = lost.stop
    if old == new:  # they differ in control characters that have the same placeholder
        for sign, each in zip("-+", texts, strict=True):
            yield [(f"{sign} {' '.join(each)!a}", _COLOURS[sign])]
    else:
        yield from _context(old[at:], after_gap=True, before_gap=False)


def _lines(entries: Sequence[Entry], texts: list[str]) -> list[str]:
    top = min((entry.depth for entry in entries), default=0)
    return [
        line
        for entry, text in zip(entries, texts, strict=True)
        for line in entry_lines(entry._replace(depth=entry.depth - top), text)
    ]


def _context(lines: list[str], *, after_gap: bool, before_gap: bool) -> Iterator[Line]:
    head, tail = _CONTEXT_LINES * after_gap, _CONTEXT_LINES * before_gap
    if len(lines) > head + tail + 1:
        lines = [*lines[:head], "…", *lines[len(lines) - tail :]]
    for line in lines:
        yield [(f"  {_abridged(line, _LONGEST_UNCHANGED)}", "dim")]


def _abridged(text: str, room: int) -> str:
    return text if len(text) <= room + 3 else f"{text[: room // 2]} … {text[-room // 2 :]}"


def _replaced(old: list[str], new: list[str], colour: bool) -> Iterator[Line]:
    before, after = "\n".join(old), "\n".join(new)
    edits = word_diff(before, after) if old and new else []
    for sign, lines, text, marks in (
        ("-", old, before, [edit.before for edit in edits]),
        ("+", new, after, [edit.after for edit in edits]),
    ):
        if lines:
            yield from _marked(sign, text, marks)
    kept = len(before) - sum(len(edit.before) for edit in edits)
    is_subtle = kept > _EASY_TO_SCAN or before.split() == after.split()
    if edits and is_subtle and not colour:
        yield [(f"? {one_line(''.join(_changed_words(before, after, edits)))}", "")]


def _changed_words(before: str, after: str, edits: list[WordEdit]) -> Iterator[str]:
    """Each edit as `[-old-]{+new+}`, with a little of the text around it."""
    at = 0
    for lost, gained in edits:
        between = before[at : lost.start]
        if at:
            yield _abridged(between, 2 * _NEAR)
        else:
            yield ("…" if len(between) > _NEAR else "") + between[-_NEAR:]
        if lost:
            yield "[-" + _abridged(before[lost.start : lost.stop], _EASY_TO_SCAN) + "-]"
        if gained:
            yield "{+" + _abridged(after[gained.start : gained.stop], _EASY_TO_SCAN) + "+}"
        at = lost.stop
    yield before[at : at + _NEAR] + ("…" if len(before) > at + _NEAR else "")


def _marked(sign: str, text: str, marks: list[range]) -> Iterator[Line]:
    plain = _COLOURS[sign]
    pieces, at = [], 0
    for mark in marks:
        pieces += [
            (text[at : mark.start], plain),
            (text[mark.start : mark.stop], f"reverse {plain}"),
        ]
        at = mark.stop
    line: Line = [(f"{sign} ", plain)]
    for piece, style in (*pieces, (text[at:], plain)):
        for number, part in enumerate(piece.split("\n")):
            if number:
                yield line
                line = [(f"{sign} ", plain)]
            line.append(
                (_abridged(part, _LONGEST_UNCHANGED) if marks and style == plain else part, style)
            )
    yield line


def scope_note(why_skipped: str = "") -> str:
    """Every verdict comes with this, so that nobody reads it as a statement about the agent."""
    if why_skipped:
        return f"This covers the sets, not the agent or the evaluator files ({why_skipped})."
    return "This covers the sets and their evaluators, not the agent."


def ignored_note(diff: SetDiff) -> str:
    keys = sorted(diff.ignored)
    more = f" and {len(keys) - 20:,} more" if len(keys) > 20 else ""
    return f"keys that the SDK drops are not compared across formats: {', '.join(keys[:20])}{more}"
