"""Two columns without headings: a prompt and its answer on each row."""

import re
from contextlib import suppress

from evalset._base.errors import EvalSetError
from evalset._features.importers.chat import Source
from evalset._features.importers.table import Table, read_rows, read_table


def _find_pairs(text: str) -> Table | None:
    """Prose has a space behind its commas; a saved sheet has none."""
    for delimiter in "\t;,":
        with suppress(EvalSetError):
            rows = [cells for _, cells in read_rows(text, delimiter)]
            if (
                re.search(rf"{delimiter}\S", text)
                and all(len(cells) == 2 for cells in rows)
                and not all(cells[0].isdecimal() for cells in rows[1:] or rows)  # a column of ids
            ):
                return Table(delimiter, 0, ["", ""], {"prompt": 0, "answer": 1})
    return None


def read(text: str, name: str) -> Source | None:
    return read_table(text, name, table) if (table := _find_pairs(text)) else None
