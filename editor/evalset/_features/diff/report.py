"""A comparison as `evalset diff` prints it: as text or as JSON."""

from collections.abc import Iterator, Sequence

from evalset._base.diff import WordEdit, differing_ranges, word_diff
from evalset._base.styled import StyledLine
from evalset._base.text import one_line, short_list, shorten_middle
from evalset._features.diff.changes import Change, Entry, Row
from evalset._features.diff.sets import CaseDiff, SetDiff
from evalset._features.diff.transcript import entry_lines
from evalset._json.values import ABSENT, JsonObject

SIGNS = {"identical": "=", "changed": "~", "lossy": "!", "added": "+", "removed": "-"}
_COLOURS = {"~": "yellow", "!": "yellow", "+": "green", "-": "red"}
_CONTEXT_LINES = 2
_LONGEST_UNCHANGED = 240
_SHORT_TEXT = 60  # Without colour, a longer text gets an extra line that shows the changed words.
_NEARBY = 16  # characters that are shown on each side of a changed word


def report(diff: SetDiff, *, colour: bool) -> Iterator[StyledLine]:
    """Yield the lines of the report, which lists only what changed."""
    for title, rows in (("~ files", diff.files), ("~ set", diff.changed_rows)):
        if rows:
            yield [(title, "bold yellow")]
        yield from _row_lines(rows, colour)
    for case in diff.differing:
        sign = SIGNS[case.status]
        title = f'{sign} case "{one_line(case.case.label)}"'
        id = f"  ({one_line(case.case.id)})" if case.case.id else ""
        yield [(title, f"bold {_COLOURS[sign]}"), (f" {status_text(case)}", ""), (id, "dim")]
        yield from _row_lines(case.changed_rows, colour)


def status_text(case: CaseDiff) -> str:
    if case.moved is None:
        return case.status
    moved = "moved from position {} to {}".format(*case.moved)
    return f"{case.status} and {moved}" if case.changed_rows or case.losses else moved


def _row_lines(rows: Sequence[Row], colour: bool) -> Iterator[StyledLine]:
    for row in rows:
        yield [(f"    {one_line(str(row.change))}", "cyan")]
        for line in diff_lines(row, colour=colour):
            yield [("      ", ""), *line]


def diff_lines(row: Row, *, colour: bool) -> Iterator[StyledLine]:
    """Yield the row's lines with `-` and `+` in front, and a few unchanged lines around them."""
    old_texts, new_texts = row.texts()
    old, new = _side_lines(row.before, old_texts), _side_lines(row.after, new_texts)
    if old == new:  # They differ in control characters that have the same placeholder.
        for sign, texts in (("-", old_texts), ("+", new_texts)):
            yield [(f"{sign} {' '.join(texts)!a}", _COLOURS[sign])]
        return
    at = 0
    for number, (removed, added) in enumerate(differing_ranges(old, new)):
        head = _CONTEXT_LINES if number > 0 else 0
        yield from _unchanged_lines(old[at : removed.start], head=head, tail=_CONTEXT_LINES)
        old_lines, new_lines = old[removed.start : removed.stop], new[added.start : added.stop]
        yield from _replaced_lines(old_lines, new_lines, colour)
        at = removed.stop
    yield from _unchanged_lines(old[at:], head=_CONTEXT_LINES, tail=0)


def _side_lines(entries: Sequence[Entry], texts: list[str]) -> list[str]:
    least_depth = min((entry.depth for entry in entries), default=0)
    lines = []
    for entry, text in zip(entries, texts, strict=True):
        lines += entry_lines(entry._replace(depth=entry.depth - least_depth), text)
    return lines


def _unchanged_lines(lines: list[str], *, head: int, tail: int) -> Iterator[StyledLine]:
    """Yield the first `head` and the last `tail` lines, with an ellipsis for the rest."""
    if len(lines) > head + tail + 1:
        lines = [*lines[:head], "…", *lines[len(lines) - tail :]]
    for line in lines:
        yield [(f"  {shorten_middle(line, _LONGEST_UNCHANGED)}", "dim")]


def _replaced_lines(old: list[str], new: list[str], colour: bool) -> Iterator[StyledLine]:
    before, after = "\n".join(old), "\n".join(new)
    edits = word_diff(before, after) if old and new else []
    if old:
        yield from _marked_lines("-", before, [edit.before for edit in edits])
    if new:
        yield from _marked_lines("+", after, [edit.after for edit in edits])
    unchanged_length = len(before) - sum(len(edit.before) for edit in edits)
    is_hard_to_see = unchanged_length > _SHORT_TEXT or before.split() == after.split()
    if edits and is_hard_to_see and not colour:
        words = "".join(_changed_words(before, after, edits))
        yield [(f"? {one_line(words)}", "")]


def _changed_words(before: str, after: str, edits: list[WordEdit]) -> Iterator[str]:
    """Write each edit as `[-old-]{+new+}`, with a little of the text around it."""
    at = 0
    for removed, added in edits:
        between = before[at : removed.start]
        if at:
            yield shorten_middle(between, 2 * _NEARBY)
        elif len(between) > _NEARBY:
            yield "…" + between[-_NEARBY:]
        else:
            yield between
        if removed:
            yield "[-" + shorten_middle(before[removed.start : removed.stop], _SHORT_TEXT) + "-]"
        if added:
            yield "{+" + shorten_middle(after[added.start : added.stop], _SHORT_TEXT) + "+}"
        at = removed.stop
    yield before[at : at + _NEARBY]
    if len(before) > at + _NEARBY:
        yield "…"


def _marked_lines(sign: str, text: str, marks: list[range]) -> Iterator[StyledLine]:
    """Yield the text's lines after `sign`, with the marked ranges in reverse video."""
    plain = _COLOURS[sign]
    pieces = []
    at = 0
    for mark in marks:
        pieces.append((text[at : mark.start], plain))
        pieces.append((text[mark.start : mark.stop], f"reverse {plain}"))
        at = mark.stop
    pieces.append((text[at:], plain))

    line: StyledLine = [(f"{sign} ", plain)]
    for piece, style in pieces:
        is_unchanged = bool(marks) and style == plain
        for number, part in enumerate(piece.split("\n")):
            if number:
                yield line
                line = [(f"{sign} ", plain)]
            line.append((shorten_middle(part, _LONGEST_UNCHANGED) if is_unchanged else part, style))
    yield line


def as_json(diff: SetDiff) -> JsonObject:
    return {
        "same": diff.is_same,
        "formats": [diff.earlier.format, diff.later.format],
        "set": list(map(_change_json, diff.changes)),
        "cases": [
            {
                "id": case.case.id,
                "name": case.case.name,
                "status": case.status,
                "changes": list(map(_change_json, case.changes)),
            }
            for case in diff.differing
        ],
        "files": [_change_json(row.change) for row in diff.files if row.change],
        "ignored": sorted(diff.ignored),
        "scope": scope_note(diff.why_skipped),
    }


def _change_json(change: Change) -> JsonObject:
    section, turn, field, owners = change.place
    sides = {"before": change.before, "after": change.after}
    return {
        "kind": change.kind,
        "section": section,
        "turn": turn,
        "field": field or None,
        "evaluators": [owner or None for owner in owners],
        **{side: value for side, value in sides.items() if value is not ABSENT},
    }


def scope_note(why_skipped: str = "") -> str:
    """Say what was compared, so that nobody thinks that the verdict is about the agent."""
    if why_skipped:
        return f"This covers the sets, not the agent or the evaluator files ({why_skipped})."
    return "This covers the sets and their evaluators, not the agent."


def ignored_note(diff: SetDiff) -> str:
    keys = short_list(sorted(diff.ignored), 20)
    return f"keys that the SDK drops are not compared across formats: {keys}"
