"""Text without labels or columns, as a table with one line in each row."""

import re

from evalset._base.errors import EvalSetError
from evalset._base.notes import Notes
from evalset._features.importers.chat import Source
from evalset._features.importers.table import Sheet, SheetRow

_BULLET = re.compile(r"([-*•]|[0-9]{1,4}[.)])\s+")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')  # as a spreadsheet saves a cell that has a comma


def read(text: str, name: str) -> Source:
    lines = {number: line.strip() for number, line in enumerate(text.split("\n"), 1)}
    lines = {number: line for number, line in lines.items() if line}
    is_bulleted = all(map(_BULLET.match, lines.values()))
    rows = []
    for number, line in lines.items():
        if is_bulleted:
            line = _BULLET.sub("", line, count=1)
        if quoted := _QUOTED.fullmatch(line):
            line = quoted[1].replace('""', '"')
        if line.strip():
            rows.append(SheetRow(number, [line]))
    if not rows:
        raise EvalSetError("it is empty")
    return Source(name, "a list", Notes(), sheets=[Sheet(rows)])
