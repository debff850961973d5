"""A set as plain text that changes only when its meaning does.

Nothing is numbered or wrapped, so that an edit touches few lines. Only the first line of the set
and of each case starts at the margin, which makes git show it above each hunk.
"""

from collections.abc import Iterable, Iterator

from evalset._base.text import one_line, visible
from evalset._document.state import State
from evalset._features.diff.changes import Entry, Place, Row
from evalset._features.diff.sets import case_rows, compare_headers, version_of
from evalset._model.frameworks import InputForm


def transcript(state: State, input_form: InputForm = InputForm.UIPATH) -> Iterator[str]:
    """Yield the lines of the transcript, without line endings."""
    yield from _titled("Set", compare_headers(state, state, with_unchanged=True).rows)
    yield f"  format: {state.format}"
    version = version_of(state)._replace(input_form=input_form)
    for case in state.cases:
        yield ""
        yield from _titled("Case", case_rows(case.node, version))


def entry_lines(entry: Entry, text: str) -> list[str]:
    """Lay out an entry's text after its label."""
    first, *rest = visible(text).split("\n")
    indent = "  " * entry.depth
    label = f"{indent}{one_line(entry.label)}: " if entry.label else indent
    if entry.label and isinstance(entry.value, str):
        indent += "    "
    first_line = label + first if first else label.rstrip()
    return [first_line, *_indented(rest, indent)]


def _indented(lines: list[str], indent: str) -> list[str]:
    return [indent + line if line else "" for line in lines]


def _titled(title: str, rows: list[Row]) -> Iterator[str]:
    """Yield the lines of a set or a case, with its name in the first."""
    name_place = Place(title.lower(), field="name")
    name_row = next((row for row in rows if row.place == name_place), None)
    name = one_line(name_row.after[0].text()) if name_row else "(no name)"
    yield f"{title}: {name}"
    yield from row_lines(row for row in rows if row is not name_row)


def row_lines(rows: Iterable[Row]) -> Iterator[str]:
    """Yield the later side of each row, below the heading of its section."""
    heading = None
    for row in rows:
        is_titled = row.place.section not in ("set", "case")
        if is_titled and row.place.heading != heading:
            heading = row.place.heading
            yield f"  {one_line(heading[0].upper() + heading[1:])}"
        indent = "    " if is_titled else "  "
        for entry in row.after:
            yield from _indented(entry_lines(entry, entry.text()), indent)
