"""The selected case as it would be saved, and what that conversion loses."""

from __future__ import annotations

from bisect import bisect_left
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from evalset._base.memo import Memo
from evalset._base.text import pluralize
from evalset._formats.conversion import convert_header
from evalset._json.values import JsonPath, path_text
from evalset._json.write import write
from evalset._model.case_view import CaseView
from evalset._model.messages import Part, Remark
from evalset_tui.panes.preview_blocks import Block, Layout, Options, Piece
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Session
from evalset_tui.ui.blocks import Blocks
from evalset_tui.ui.dialogs.paragraphs import Paragraph, Paragraphs
from evalset_tui.ui.json_text import hang_of, highlighted, line_span
from evalset_tui.ui.line_view import Line, LineView

_LOSSES_SHOWN = 50


class PreviewLines(LineView, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("k", "scroll_up", show=False),
        Binding("j", "scroll_down", show=False),
    ]

    def __init__(self, pane: PreviewPane) -> None:
        super().__init__()
        self._pane = pane
        self.marked: tuple[int, range] = (-1, range(0))  # a piece, and rows of it
        self._options = Options(0, False, False)
        self._blocks: Blocks[Piece, Block] = Blocks(
            self, lambda piece: Block(piece, self._options), guess=12
        )

    def show(self, pieces: list[Piece], options: Options) -> None:
        self._options = options
        self._blocks.show(pieces, options)

    def follow(
        self, at: int, area: JsonPath, spot: JsonPath, typed: str | None, is_json: bool
    ) -> None:
        """Mark the `area` of a piece, and keep the `spot`, or the cursor in it, in sight."""
        marked, span = self._span_of(at, area), self._span_of(at, spot)
        start = self._blocks.starts[at]
        self.marked = (at, range(marked.start - start, marked.stop - start))
        essential = span.start if typed is None else self._cursor_line(at, span, typed, is_json)
        if not self.top <= essential < self.top + self.height:  # show what is around it too
            self.jump(marked.start - max(self.height - len(marked), 0) // 3)
        self.reveal(range(max(marked.start - 2, 0), marked.stop + 1), essential)

    def _span_of(self, at: int, path: JsonPath) -> range:
        """The screen lines of a path that lies in, or is opened by, the block `at`."""
        block, whole = self._blocks.block(at), self._blocks.span(at)
        if block.path is None:
            return whole
        start = whole.start
        lines = line_span(block.value, path[len(block.path) :])
        first, stop = (bisect_left(block.rows, (line,)) for line in (lines.start, lines.stop))
        return range(start + first, start + stop)

    def _cursor_line(self, at: int, span: range, typed: str, is_json: bool) -> int:
        """The screen line on which the text before the field's cursor ends."""
        block, start = self._blocks.block(at), self._blocks.starts[at]
        number = block.rows[span.start - start][0]
        if is_json:
            number = min(number + typed.count("\n"), block.rows[span.stop - start - 1][0])
            column = len(block.lines[number]) - len(block.lines[number].lstrip())
            column += len(typed.rpartition("\n")[2].lstrip())
        else:
            column = block.lines[number].find('": "') + 2 + len(write(typed))
        return start + max(bisect_left(block.rows, (number, column)) - 1, span.start - start)

    def prepare(self) -> None:
        self._blocks.prepare()

    def line_count(self) -> int:
        return self._blocks.starts[-1] or 1

    def line(self, index: int) -> Line:
        if not self._blocks.starts[-1]:
            return Line(((" Add a case to see its JSON here.", "muted"),))
        at = self._blocks.at(index)
        block = self._blocks.block(at)
        row = index - self._blocks.starts[at]
        number, start, end = block.rows[row]
        text = block.lines[number]
        hang = " " * hang_of(text, self._pane.width) if start else ""
        spans = highlighted(text, start, end)
        if at == self.marked[0] and row in self.marked[1]:
            return Line((("▌" + hang, "hotkey"), *spans), "marked")
        return Line(((" " + hang, "plain"), *spans))

    def reflow(self) -> None:
        self._pane.redraw(force=True)


class PreviewPane(Container):
    def __init__(self, session: Session) -> None:
        super().__init__(id="preview")
        self._session = session
        self.width = 0
        self.lines = PreviewLines(self)
        self._losses = Paragraphs([])
        self._losses_box = Container(self._losses, id="losses")
        self._losses_box.display = False
        self._block_memo = Memo()
        self._shown: tuple[object, ...] = ()
        self._shown_losses: object = None

    def compose(self) -> ComposeResult:
        yield from (self.lines, self._losses_box)

    def redraw(self, *, force: bool = False) -> None:
        session, lines = self._session, self.lines
        self.width = lines.columns - 1
        if not self.display or self.width <= 0:
            self._shown = ()
            return
        options = Options(self.width, session.preview.hide_ids, session.preview.unfolded)
        typed = session.field.text[: session.field.selection[1]] if session.field else None
        show_whole = (
            typed is not None
            or (session.document.selection.case, session.row and session.row.path)
            in session.unfolded
        )
        document = session.document
        shown = (
            document.selection,
            document.state,
            document.saved,
            session.preview.format,
            options,
            typed,
        )
        if (*shown, show_whole) == self._shown and not force:
            return
        if not self._shown or self._shown[0][0] != document.selection.case:  # type: ignore[index]
            self._block_memo = Memo()
            lines.jump(0)
        self._shown = (*shown, show_whole)

        value, view, losses = session.preview.convert(session.view, session.preview.format)
        self._show_losses(losses)
        lines.marked = (-1, range(0))
        if session.case is None:
            lines.show([], options)
            lines.repaint()
            return
        area, spot = _counterpart(session.row, session.view, view)
        layout = Layout(value, view, options, self._block_memo, spot, show_whole and bool(spot))
        lines.show(layout.pieces, options)
        if (at := layout.piece_of(spot)) is not None:
            lines.follow(at, area, spot, typed, bool(session.field and session.field.is_json))
        lines.repaint()

    def _show_losses(self, losses: list[Remark]) -> None:
        session = self._session
        in_set = convert_header(
            session.document.state.header, session.preview.format, session.document.context
        ).losses
        if self._shown_losses == (
            shown := (losses, in_set, session.unreadable, session.preview.format)
        ):
            return
        self._shown_losses = shown
        total = len(losses) + len(in_set)
        box = self._losses_box
        box.display = bool(total or session.unreadable)
        box.border_title = f" {pluralize(total, 'loss', 'losses')} in {session.preview.format} "
        entries = [
            Paragraph(
                (f"{place}{path_text(path)}: " if path else "") + message, "plain", "• ", "warning"
            )
            for place, remarks in (("", losses), ("set: ", in_set))
            for path, message in remarks[:_LOSSES_SHOWN]
        ]
        if session.unreadable:
            box.border_title = " Not converted "
            entries = [Paragraph("This case is shown as it is stored, because it cannot be read.")]
        self._losses.show(entries)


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
