"""Asking which column fills a field."""

from evalset._base.text import one_line, shorten
from evalset._features.importers.agent_fields import is_agent_field
from evalset._features.importers.columns import ColumnMap
from evalset._features.importers.table import Table, cell_text
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option

_ANOTHER = "Another input or output…"


async def ask_column(session: Session, mapping: ColumnMap) -> dict[str, str] | None:
    """One field with its new column, which is "" for none."""
    width = max(map(len, mapping.fields))
    fields = [
        Option(f"{field:<{width}}  ← {one_line(mapping.columns.get(field, '(none)'))}", field)
        for field in mapping.fields
    ]
    field = await session.ask(Choose("Which field?", [*fields, Option(_ANOTHER, _ANOTHER)]))
    if field == _ANOTHER:
        question = "Its name, such as input.orderId or output.total:"
        field = await session.ask(Ask("Which field?", question, check=_check_field_name))
    if field is None:
        return None
    table = mapping.table
    columns = [Option(one_line(it), it, detail=_example(table, it)) for it in table.headings]
    title = f"Which {table.noun} is the {field}?"
    dialog = Choose(title, [*columns, Option("(none)", "")], filter_hint="type to filter")
    return None if (heading := await session.ask(dialog)) is None else {field: heading}


def _check_field_name(name: str) -> str | None:
    return None if is_agent_field(name) else "Write input.NAME or output.NAME."


def _example(table: Table, heading: str) -> str:
    cell = next(table.column(heading), None)
    return one_line(shorten(cell_text(cell.value))) if cell else "(empty)"
