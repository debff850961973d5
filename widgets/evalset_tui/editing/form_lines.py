"""The list of a form's fields, a line for each."""

from collections.abc import Callable

from rich.cells import cell_len

from evalset._document.form_values import FormValues, kind_text, text_of
from evalset_tui.ui.line_view import CursorView, Line
from evalset_tui.ui.wrap import fit, fit_name


class FormLines(CursorView, can_focus=False):
    def __init__(self, values: FormValues, on_select: Callable[[int], None]) -> None:
        super().__init__()
        self.values = values
        self.cursor = 0
        self._on_select = on_select

    def select(self, index: int) -> None:
        self.cursor = max(0, min(index, self.line_count() - 1))
        self.reflow()

    def reflow(self) -> None:
        self.reveal(range(self.cursor, self.cursor + 1))
        self.repaint()

    def clicked(self, line: int, twice: bool) -> None:
        self._on_select(line)

    def line_count(self) -> int:
        return len(self.values.fields)

    def line(self, index: int) -> Line:
        fields, field = self.values.fields, self.values.fields[index]
        width = min(max(cell_len(each.label) for each in fields[:200]), self.columns // 3)
        text, style = self.values.texts[index], "plain"
        if index in self.values.problems:
            text, style = f"✗ {text}", "error"
        elif not text:
            default = "" if field.default is None else f", default {text_of(field, field.default)}"
            text, style = f"({kind_text(field)}{default})", "muted"
        label = fit_name(field.label, width).rstrip()
        spans = (
            (label, "key"),
            (("*" if field.required else "").ljust(width - cell_len(label) + 3), "warning"),
            (fit(text, self.columns - width - 5), style),
        )
        return self.item_line(spans, index == self.cursor)
