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
    """Lines without line endings."""
    yield from _titled("Set", compare_headers(state, state, context=True).rows)
    yield f"  format: {state.format}"
    version = version_of(state)._replace(input_form=input_form)
    for case in state.cases:
        yield ""
        yield from _titled("Case", case_rows(case.node, version))


def entry_lines(entry: Entry, text: str) -> list[str]:
    first, *rest = visible(text).split("\n")
    hanging = "    " if entry.label and isinstance(entry.value, str) else ""
    indent = "  " * entry.depth + hanging
    label = "  " * entry.depth + (f"{one_line(entry.label)}: " if entry.label else "")
    return [label + first if first else label.rstrip(), *(line and indent + line for line in rest)]


def _titled(title: str, rows: list[Row]) -> Iterator[str]:
    name = next((row for row in rows if row.place == Place(title.lower(), field="name")), None)
    yield f"{title}: {one_line(name.after[0].text()) if name else '(no name)'}"
    yield from row_lines(each for each in rows if each is not name)


def row_lines(rows: Iterable[Row]) -> Iterator[str]:
    """The later side of each row, below the heading of its section."""
    heading = None
    for row in rows:
        is_titled = row.place.section not in ("set", "case")
        if is_titled and row.place.heading != heading:
            heading = row.place.heading
            yield f"  {one_line(heading[0].upper() + heading[1:])}"
        indent = "    " if is_titled else "  "
        for entry in row.after:
            yield from (line and indent + line for line in entry_lines(entry, entry.text()))
