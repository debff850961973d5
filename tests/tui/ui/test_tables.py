"""Rich tables as lines with named styles."""

import pytest
from rich.table import Table
from rich.text import Text

from evalset_tui.ui.line_view import spans_width
from evalset_tui.ui.tables import rich_lines


def two_rows():
    table = Table.grid(padding=(0, 2, 0, 0), expand=True)
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True, ratio=1)
    table.add_row(Text("[/] :smile:", "error"), Text("订单" * 20, "muted"))
    table.add_row(Text("b", "strong"), Text())
    return table


def test_cells_keep_their_text_and_the_name_of_their_style():
    first, second = rich_lines(two_rows(), 40)
    assert first.spans[0] == ("[/] :smile:", "error")
    assert second.spans[0][1] == "strong"


@pytest.mark.parametrize("width", [-1, 1, 2, 5, 13, 14, 40])
def test_a_row_that_does_not_wrap_is_one_line_at_any_width(width):
    lines = rich_lines(two_rows(), width)
    assert len(lines) == 2
    assert all(spans_width(line.spans) <= max(width, 1) for line in lines)
