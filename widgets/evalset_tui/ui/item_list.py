"""A list with a line for each item, and a cursor that the list keeps itself."""

from collections.abc import Callable

from evalset_tui.ui.line_view import CursorView


class ItemList(CursorView):
    def __init__(self, on_move: Callable[[], None]) -> None:
        super().__init__()
        self.cursor = 0
        self._on_move = on_move

    def action_step(self, step: int) -> None:
        self.cursor = max(0, min(self.cursor + step, self.line_count() - 1))
        self.reveal(range(self.cursor, self.cursor + 1))
        self.repaint()
        self._on_move()

    def clicked(self, line: int, twice: bool) -> None:
        self.action_step(line - self.cursor)
