"""The line above the panes, and the notice below them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.cells import cell_len
from textual.content import Content
from textual.widgets import Static

from evalset._base.text import counted, shorten, visible
from evalset_tui.draw.bar import Bar, Item
from evalset_tui.draw.lines import Span
from evalset_tui.draw.wrap import fitted, fitted_end

if TYPE_CHECKING:
    from evalset_tui.editor import Editor


class Header(Bar):
    def __init__(self, ui: Editor) -> None:
        super().__init__()
        self._ui = ui

    def redraw(self) -> None:
        ui, document = self._ui, self._ui.document
        facts: list[Span | None] = [
            (document.format, "plain"),
            (counted(len(document.cases), "case"), "plain"),
            ("read-only", "warning") if ui.host.read_only else None,
            (counted(drafts, "draft"), "warning")
            if (drafts := len(document.state.drafts))
            else None,
            *(status() for status in ui.statuses),
        ]
        spans: list[Span] = [(" ● unsaved" if document.dirty else "", "warning")]
        for fact in filter(None, facts):
            spans += [(" · ", "muted"), fact]
        rest = Item(tuple(spans))
        name = document.path.name if document.path else "new set"
        name = fitted_end(name, max(ui.app.size.width - rest.width - 2, 12))
        title = ui.case.label if ui.case else str(document.state.header.get("name", ""))
        if (position := document.state.position(document.selection.case)) is not None:
            title = f"{position + 1:,}: {title}"
        title = fitted(f"   {title}", ui.app.size.width - rest.width - cell_len(name) - 1)
        self.show([Item(((f" {name}", "strong"),)), rest, Item(((title, "muted"),))])


class Notice(Static):
    """A message laid over the panes' lower edge, so that nothing moves."""

    def show(self, message: str, ink: str) -> None:
        self.update(Content(visible(shorten(message, 600))))
        self.set_classes(f"-{ink}")
        self.display = True

    def clear(self) -> None:
        if self.display:
            self.display = False

    def on_click(self) -> None:
        self.clear()
