"""Two columns without headings: a prompt and its answer on each row."""

import re

from evalset._base.errors import EvalSetError
from evalset._features.importers.chat import Source
from evalset._features.importers.table import Table, read_rows, read_table


def read(text: str, name: str) -> Source | None:
    for delimiter in "\t;,":
        try:
            rows = [cells for _, cells in read_rows(text, delimiter)]
        except EvalSetError:
            continue
        if (
            re.search(rf"{delimiter}\S", text)  # prose has a space after its commas
            and all(len(cells) == 2 for cells in rows)
            and not all(cells[0].isdecimal() for cells in rows[1:] or rows)  # a column of ids
        ):
            return read_table(text, name, Table(delimiter, 0, ["", ""], {"prompt": 0, "answer": 1}))
    return None
