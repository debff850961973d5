"""Asks which column of a table fills which field of a case."""

from collections.abc import Sequence

from evalset._base.text import one_line, shorten
from evalset._document.search import fuzzy_order
from evalset._features.importers.agent_fields import is_agent_field
from evalset._features.importers.columns import ColumnMap, Columns
from evalset._features.importers.fields import FIELD_HELP, REPEATABLE_FIELDS
from evalset._features.importers.table import Table, cell_text
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option

_ANOTHER_FIELD = "Another input or output…"
_ANOTHER_COLUMN = "One more column for a field, such as a later turn…"


class _ChooseField(Choose[str]):
    def matching(self, query: str) -> Sequence[Option[str]]:
        """Search only the names. Otherwise "say" would first find a field's description."""
        names = [option.value for option in self._options]
        return [self._options[index] for index in fuzzy_order(query, names)]


async def ask_column(session: Session, mapping: ColumnMap) -> Columns | None:
    """Ask for a field and its column. Return that field with all its columns."""
    repeatable = [field for field in REPEATABLE_FIELDS if mapping.heading(field)]
    extras = [_ANOTHER_COLUMN, _ANOTHER_FIELD] if repeatable else [_ANOTHER_FIELD]
    options = _field_options(mapping, mapping.fields)
    options += [Option(label, label) for label in extras]
    field = await session.ask(_ChooseField("Which field?", options, filter_hint="type to filter"))
    keeps_columns = field == _ANOTHER_COLUMN
    if keeps_columns:
        field = await session.ask(Choose("For which field?", _field_options(mapping, repeatable)))
    elif field == _ANOTHER_FIELD:
        question = "Its name, such as input.orderId or output.total:"
        field = await session.ask(Ask("Which field?", question, check=_check_field_name))
    if field is None:
        return None
    table = mapping.table
    kept = mapping.headings(field) if keeps_columns else []
    columns = []
    for heading in table.headings:
        if heading not in kept:
            example = _example(table, heading)
            columns.append(Option(one_line(heading), [*kept, heading], detail=example))
    title = f"Which {table.noun} fills {field}?"
    dialog = Choose(title, [*columns, Option("(none)", kept)], filter_hint="type to filter")
    headings = await session.ask(dialog)
    return None if headings is None else {field: headings}


def _field_options(mapping: ColumnMap, fields: list[str]) -> list[Option[str]]:
    width = max(map(len, fields))
    options = []
    for field in fields:
        headings = one_line(", ".join(mapping.headings(field))) or "(none)"
        label = f"{field:<{width}}  ← {headings}"
        options.append(Option(label, field, detail=FIELD_HELP.get(field, "")))
    return options


def _check_field_name(name: str) -> str | None:
    return None if is_agent_field(name) else "Write input.NAME or output.NAME."


def _example(table: Table, heading: str) -> str:
    cell = next(table.column(heading), None)
    return one_line(shorten(cell_text(cell.value))) if cell else "(empty)"
