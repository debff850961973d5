"""Giving a table's columns to fields, one at a time."""

from collections.abc import Callable, Iterable

from evalset._base.errors import EvalSetError
from evalset._base.text import quoted, quoted_list, short_list
from evalset._features.importers.headings import normalize
from evalset._features.importers.message_lists import find_messages, role_of
from evalset._features.importers.table import MAX_LISTED, Table, cell_text


def find_heading(table: Table, name: str) -> str:
    """A column by its heading, however that is spelt, or by its number."""
    if name in table.headings:
        return name
    similar = [each for each in table.headings if normalize(each) == normalize(name) != ""]
    if len(similar) == 1:
        return similar[0]
    if numbered := {str(at): each for at, each in enumerate(table.headings, 1)}.get(name):
        return numbered
    message = f"there is no {table.noun} {quoted(name)}; {_found(table)}"
    raise EvalSetError(message, line=table.line or 1)


def _found(table: Table) -> str:
    headings = short_list(map(quoted, table.headings), MAX_LISTED)
    if not table.line:
        return f"there is no heading row, so the columns are named {headings}"
    return f"{'the heading row has' if table.sheet else 'the keys are'} {headings}"


class ColumnPicker:
    def __init__(self, table: Table, given: dict[str, str]) -> None:
        self.table, self.columns = table, dict(given)
        self.problem = ""
        self.remarks: list[str] = []
        self.unsure_field = ""  # the answer's field, if it may get what the agent said
        # For each column with messages, the roles in its first chat.
        self.chat_columns: dict[str, list[str | None]] = {}
        self._nested: set[str] = set()
        for heading, cell in (each for row in table.rows for each in row.cells.items()):
            if heading not in self.chat_columns and (messages := find_messages(cell)):
                raws = (each.value for each in messages if isinstance(each.value, dict))
                self.chat_columns[heading] = list(map(role_of, raws))
            elif isinstance(cell.value, dict):
                self._nested.add(heading)
        self._nested -= self.chat_columns.keys()

    def get(self, field: str) -> str:
        return self.columns.get(field, "")

    def texts(self, heading: str) -> Iterable[str]:
        return (cell_text(cell.value) for cell in self.table.column(heading))

    def free(self, *, with_nested: bool = False) -> list[str]:
        taken = set(self.columns.values()) | (set() if with_nested else self._nested)
        return [heading for heading in self.table.headings if heading not in taken]

    def take_best(
        self, field: str, rank: Callable[[str], int | None], *, with_nested: bool = False
    ) -> None:
        ranks = {it: n for it in self.free(with_nested=with_nested) if (n := rank(it)) is not None}
        if ranks and field not in self.columns:
            best = min(ranks.values())
            self.take(field, [heading for heading in ranks if ranks[heading] == best])

    def take(self, field: str, candidates: list[str]) -> None:
        if len(candidates) == 1 or field in ("name", "turn"):
            self.columns[field] = candidates[0]
        else:
            names = quoted_list(candidates, MAX_LISTED)
            self.refuse(field, f"any of {names} could be the {field}")

    def refuse(self, field: str, reason: str, way_out: str = "") -> None:
        way_out = way_out or f"choose one with --map {field}={self.table.noun.upper()}"
        if not (self.table.sheet or self.chat_columns) and field == "prompt":
            way_out += ", or give OpenAI, Anthropic, Gemini, LangChain or UiPath messages"
        self.problem = self.problem or f"{reason}; {_found(self.table)}; {way_out}"
