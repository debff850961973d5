"""The selected case as it would be saved, and what that conversion loses."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from itertools import accumulate
from operator import attrgetter
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from evalset._base.memo import Memo
from evalset._base.text import counted, visible
from evalset._formats.case_view import CaseView, read_case
from evalset._formats.convert import convert_case, convert_header
from evalset._formats.model import Format, Part, Remark, UnreadableError
from evalset._json.values import Json, JsonPath, get_at, path_text
from evalset._json.write import write
from evalset_tui.draw.json_text import highlighted, line_span
from evalset_tui.draw.lines import Line, LineView
from evalset_tui.panes.preview_blocks import Block, Layout, Options, hang_of
from evalset_tui.tabs.rows import Row

if TYPE_CHECKING:
    from evalset_tui.editor import Editor

_LOSSES_SHOWN = 50


class PreviewLines(LineView, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("k", "scroll_up", show=False),
        Binding("j", "scroll_down", show=False),
    ]

    def __init__(self, pane: PreviewPane) -> None:
        super().__init__()
        self._pane = pane
        self.marked = range(0)
        self._blocks: list[Block] = []
        self._starts = [0]

    def set_blocks(self, blocks: list[Block]) -> None:
        self._blocks = blocks
        self._starts = list(accumulate(map(len, map(attrgetter("pieces"), blocks)), initial=0))

    def span_of(self, at: int, path: JsonPath) -> range:
        """The screen lines of a path that lies in, or is opened by, the block `at`."""
        block, start = self._blocks[at], self._starts[at]
        if block.path is None:
            return range(start, self._starts[at + 1])
        lines = line_span(block.value, path[len(block.path) :])
        first, stop = (bisect_left(block.pieces, (line,)) for line in (lines.start, lines.stop))
        return range(start + first, start + stop)

    def cursor_line(self, at: int, span: range, typed: str, is_json: bool) -> int:
        """The screen line on which the text before the field's cursor ends."""
        block, start = self._blocks[at], self._starts[at]
        number = block.pieces[span.start - start][0]
        if is_json:
            number = min(number + typed.count("\n"), block.pieces[span.stop - start - 1][0])
            column = len(block.lines[number]) - len(block.lines[number].lstrip())
            column += len(typed.rpartition("\n")[2].lstrip())
        else:
            column = block.lines[number].find('": "') + 2 + len(write(typed))
        return start + max(bisect_left(block.pieces, (number, column)) - 1, span.start - start)

    def line_count(self) -> int:
        return self._starts[-1]

    def line(self, index: int) -> Line:
        at = bisect_right(self._starts, index) - 1
        block = self._blocks[at]
        number, start, end = block.pieces[index - self._starts[at]]
        text = block.lines[number]
        hang = " " * hang_of(text, self._pane.width) if start else ""
        spans = highlighted(text, start, end)
        if index in self.marked:
            return Line((("▌" + hang, "hotkey"), *spans), "marked")
        return Line(((" " + hang, "plain"), *spans))

    def reflow(self) -> None:
        self._pane.redraw(force=True)


class PreviewPane(Container):
    def __init__(self, ui: Editor) -> None:
        super().__init__(id="preview")
        self._ui = ui
        self.format: Format = "v1"
        self.hide_ids = False
        self.unfolded = False
        self.width = 0
        self.lines = PreviewLines(self)
        self._losses = Static()
        self._losses_box = VerticalScroll(self._losses, id="losses", can_focus=False)
        self._losses_box.display = False
        self._conversion_memo, self._view_memo, self._block_memo = Memo(), Memo(), Memo()
        self._shown: tuple[object, ...] = ()
        self._shown_losses: object = None

    def compose(self) -> ComposeResult:
        yield from (self.lines, self._losses_box)

    def converted(self, format: Format) -> tuple[Json, CaseView | None, list[Remark]]:
        """The selected case in a format, a view of that, and the losses."""
        ui, case = self._ui, self._ui.case
        if case is None or ui.view is None:
            return case.node.value if case else None, None, []
        view, saved = ui.view, ui.document.stamper.as_last_stamped(case)
        if saved is not case.node:
            view = view._replace(raw=saved.value)
        if format == view.format:
            return view.raw, view, []
        value, losses = convert_case(view, format, ui.document.context, self._conversion_memo)
        try:
            return value, read_case(value, format, view.owner, self._view_memo), losses
        except UnreadableError:
            return value, None, losses

    def redraw(self, *, force: bool = False) -> None:
        ui, lines = self._ui, self.lines
        self.width = lines.columns - 1
        if not self.display or self.width <= 0:
            self._shown = ()
            return
        options = Options(self.width, self.hide_ids, self.unfolded)
        typed = ui.field.text_before_cursor
        show_whole = typed is not None or ui.outline.row_is_unfolded
        document = ui.document
        shown = (document.selection, document.state, document.saved, self.format, options, typed)
        if (*shown, show_whole) == self._shown and not force:
            return
        if not self._shown or self._shown[0][0] != document.selection.case:  # type: ignore[index]
            self._block_memo = Memo()
            lines.jump(0)
        self._shown = (*shown, show_whole)

        value, view, losses = self.converted(self.format)
        self._show_losses(losses)
        lines.marked = range(0)
        if ui.case is None:
            lines.set_blocks([])
            lines.repaint()
            return
        area, spot = _counterpart(ui.row, ui.view, view)
        layout = Layout(value, view, options, self._block_memo, spot, show_whole and bool(spot))
        lines.set_blocks(layout.blocks)
        if spot and get_at(value, spot[:1], self) is not self:
            self._follow(layout, area, spot, typed)
        lines.repaint()

    def _follow(self, layout: Layout, area: JsonPath, spot: JsonPath, typed: str | None) -> None:
        lines = self.lines
        area_block, spot_block = layout.block_of(area), layout.block_of(spot)
        if area_block is None or spot_block is None:
            return
        lines.marked = lines.span_of(area_block, area)
        span = lines.span_of(spot_block, spot)
        essential = span.start
        if typed is not None:
            essential = lines.cursor_line(spot_block, span, typed, self._ui.field.is_json)
        height = lines.size.height
        if not lines.top <= essential < lines.top + height:  # a jump: show what is around it too
            lines.jump(lines.marked.start - max(height - len(lines.marked), 0) // 3)
        lines.reveal(range(max(lines.marked.start - 2, 0), lines.marked.stop + 1), essential)

    def _show_losses(self, losses: list[Remark]) -> None:
        ui = self._ui
        in_set = convert_header(ui.document.state.header, self.format, ui.document.context).losses
        if self._shown_losses == (shown := (losses, in_set, ui.unreadable, self.format)):
            return
        self._shown_losses = shown
        total = len(losses) + len(in_set)
        box = self._losses_box
        box.display = bool(total or ui.unreadable)
        box.border_title = f"{counted(total, 'loss', 'losses')} in {self.format}"
        entries = [
            Content.assemble(
                "• ", visible(message), (visible(f"  {place}{path_text(path)}"), "dim")
            )
            for place, remarks in (("", losses), ("set: ", in_set))
            for path, message in remarks[:_LOSSES_SHOWN]
        ]
        if ui.unreadable:
            box.border_title = "Not converted"
            entries = [Content("This case is shown as it is stored, because it cannot be read.")]
        self._losses.update(Content("\n").join(entries))


def _counterpart(
    row: Row | None, source: CaseView | None, target: CaseView | None
) -> tuple[JsonPath, JsonPath]:
    """Where a row is in the previewed case: the area to mark, and the value to keep in sight."""
    if row is None or row.path is None or row.in_header:
        return (), ()
    if source is None or target is None:
        return row.path, row.path
    if row.turn is not None:
        turns = target.turns(row.turn.section)
        if row.turn.number >= len(turns):
            return (), ()
        turn, part = turns[row.turn.number], row.part or Part()
        message = turn.message
        parts = {None: message.texts, "call": message.calls, "attachment": message.attachments}
        if part.number >= len(parts[part.item]):
            part = Part()
        spot = turn.value_path(part)
        return (turn.path if part.item is None else spot[: len(turn.path) + 2]), spot
    path = row.path
    for old, new in (
        (source.response.path, target.response.path),
        (source.output.path, target.output.path),
        (source.behavior.path, target.behavior.path),
    ):
        if path[: len(old)] == old:
            path = (*new, *path[len(old) :])
            break
    return path, path
