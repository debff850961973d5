"""A set as plain text that changes only when its meaning does.

Nothing is numbered or wrapped, so that an edit touches few lines. Only the first line of the set
and of each case starts at the margin, which makes git show it above each hunk.
"""

from collections.abc import Iterable, Iterator

from evalset._base.text import one_line, visible
from evalset._document.state import State
from evalset._features.diff.changes import Entry, Row
from evalset._features.diff.sets import case_rows, compare_headers, version_of


def transcript(state: State) -> Iterator[str]:
    """Lines, without their ends."""
    yield from _titled("Set", compare_headers(state, state, context=True).rows)
    yield f"  format: {state.format}"
    version = version_of(state)
    for case in state.cases:
        yield ""
        yield from _titled("Case", case_rows(case.node, version))


def label_text(entry: Entry) -> str:
    """The label with its indent, ready for the value to follow."""
    return "  " * entry.depth + (f"{one_line(entry.label)}: " if entry.label else "")


def entry_lines(entry: Entry, text: str) -> list[str]:
    first, *rest = visible(text).split("\n")
    hangs = bool(entry.label) and isinstance(entry.value, str)
    indent = "  " * (entry.depth + 2 * hangs)
    label = label_text(entry)
    return [label + first if first else label.rstrip(), *(line and indent + line for line in rest)]


def _titled(title: str, rows: list[Row]) -> Iterator[str]:
    names = [
        row for row in rows if row.place in (("set", None, "name", ()), ("case", None, "name", ()))
    ]
    yield f"{title}: {one_line(names[0].after[0].text()) if names else '(no name)'}"
    yield from _body(row for row in rows if not names or row is not names[0])


def _body(rows: Iterable[Row]) -> Iterator[str]:
    heading = None
    for row in rows:
        is_titled = row.place.section not in ("set", "case")
        if is_titled and row.place.heading != heading:
            heading = row.place.heading
            yield f"  {one_line(heading[0].upper() + heading[1:])}"
        indent = "    " if is_titled else "  "
        for entry in row.after:
            yield from (line and indent + line for line in entry_lines(entry, entry.text()))
