"""The selected case as it would be saved, and what that conversion loses."""

from __future__ import annotations

from itertools import islice
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.message import Message

from evalset._base.memo import Memo
from evalset._base.styled import Paragraph
from evalset._base.text import pluralize
from evalset._formats.conversion import convert_header
from evalset._json.values import JsonPath, path_text
from evalset._json.write import write
from evalset._model.case_view import CaseView
from evalset._model.messages import Part, Remark
from evalset_tui.panes.preview_blocks import JsonBlock, JsonPiece, PreviewLayout, PreviewOptions
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Explanation, Session
from evalset_tui.ui.blocks import Blocks
from evalset_tui.ui.dialogs.paragraphs import Paragraphs, paragraph_lines
from evalset_tui.ui.json_text import json_spans
from evalset_tui.ui.line_view import Line, LineView

_LOSSES_SHOWN = 50


class PreviewLines(LineView, can_focus=True):
    class Scrolled(Message):
        """Another part of the case is in sight."""

    FOCUS_ON_CLICK = False  # the pane does it, so that a click does not move the other panes
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("k", "scroll_up", show=False),
        Binding("j", "scroll_down", show=False),
    ]

    def __init__(self, pane: PreviewPane) -> None:
        super().__init__()
        self._pane = pane
        self.marked: tuple[int, range] = (-1, range(0))  # a piece, and rows of it
        self.marked_path: JsonPath = ()
        self._pieces: list[JsonPiece] = []
        self._text: list[Line] = []  # shown in place of the pieces
        self._options = PreviewOptions(0, False, False)
        self._blocks: Blocks[JsonPiece, JsonBlock] = Blocks(
            self, lambda piece: JsonBlock(piece, self._options), guess=5
        )

    def show(self, pieces: list[JsonPiece], options: PreviewOptions) -> None:
        self._pieces, self._options = pieces, options
        self.marked, self._text = (-1, range(0)), []
        self._blocks.show(pieces, options)

    def show_text(self, lines: list[Line]) -> None:
        self.show([], self._options)
        self._text = lines

    def follow(
        self, at: int, area: JsonPath, spot: JsonPath, typed: str | None, *, is_new: bool
    ) -> None:
        """Mark the `area` of a piece, and keep the `spot`, or the end of `typed`, in sight."""
        block, start = self._blocks.block(at), self._blocks.span(at).start
        rows = block.rows_of(area)
        self.marked, self.marked_path = (at, rows), self._pieces[at].path or area
        marked = range(start + rows.start, start + rows.stop)
        row = block.rows_of(spot).start if typed is None else block.row_after(spot, typed)
        if is_new or not self.top <= start + row < self.top + self.height:
            # Show what follows it too: after the prompt comes the expected response.
            self.jump(marked.start - max(self.height - len(marked), 0) // 5)
        self.reveal(range(max(marked.start - 2, 0), marked.stop + 1), start + row)

    def path_in_sight(self) -> JsonPath:
        """The marked path. If that is scrolled away, the path of the first value on screen."""
        at, rows = self.marked
        if at >= 0:
            start = self._blocks.starts[at]
            if start + rows.stop > self.top and start + rows.start < self.top + self.height:
                return self.marked_path
        pieces = islice(self._pieces, self._blocks.at(self.top), None)
        return next((piece.path for piece in pieces if piece.path), ())

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.post_message(self.Scrolled())

    def prepare(self) -> None:
        self._blocks.prepare()

    def line_count(self) -> int:
        return len(self._text) or self._blocks.starts[-1] or 1

    def line(self, index: int) -> Line:
        if self._text:
            return Line(((" ", "plain"), *self._text[index].spans))
        if not self._blocks.starts[-1]:
            return Line(((" Add a case to see its JSON here.", "muted"),))
        at = self._blocks.at(index)
        block = self._blocks.block(at)
        row = index - self._blocks.starts[at]
        spans = json_spans(*block.rows[row], self._pane.width)
        if at == self.marked[0] and row in self.marked[1]:
            return Line((("▌", "hotkey"), *spans), "marked")
        return Line(((" ", "plain"), *spans))

    def reflow(self) -> None:
        self._pane.redraw(force=True)


class PreviewPane(Container):
    def __init__(self, session: Session) -> None:
        super().__init__(id="preview")
        self._session = session
        self.width = 0
        self.lines = PreviewLines(self)
        self._losses = Paragraphs()
        self._losses_box = Container(self._losses, id="losses")
        self._losses_box.display = False
        self._block_memo = Memo()
        self._shown: tuple[object, ...] = ()
        self._shown_losses: object = None

    def compose(self) -> ComposeResult:
        yield from (self.lines, self._losses_box)

    def redraw(self, *, force: bool = False) -> None:
        session, lines = self._session, self.lines
        document, preview, field = session.document, session.preview, session.field
        self.width = lines.columns - 1
        if not self.display or self.width <= 0:
            self._shown = ()
            return
        if session.explanation:
            self._show_explanation(session.explanation)
            return
        options = PreviewOptions(self.width, preview.hide_ids, preview.unfolded)
        typed = field.text[: field.selection[1]] if field else None
        row_key = (document.selection.case, session.row and session.row.path)
        show_whole = field is not None or row_key in session.unfolded
        mode = (preview.format, preview.is_exact, options, show_whole)
        selection = document.selection
        shown = (selection.case, selection, document.state, document.saved, mode, typed)
        if shown == self._shown and not force:
            return
        if is_new := shown[:1] != self._shown[:1]:
            self._block_memo = Memo()
            lines.jump(0)
        self._shown = shown

        value, view, losses = preview.convert(session.view, preview.format)
        self._show_losses(losses)
        area, spot = _counterpart(session.row, session.view, view)
        at = None
        if session.case is None:
            lines.show([], options)
        elif preview.is_exact:
            lines.show([JsonPiece((), value, exact=preview.exact_text(value))], options)
            at = 0 if spot else None
        else:
            layout = PreviewLayout(
                value, view, options, self._block_memo, spot, show_whole and bool(spot)
            )
            lines.show(layout.pieces, options)
            at = layout.piece_of(spot)
        if at is not None:
            is_text = field is not None and not field.is_json
            lines.follow(at, area, spot, write(typed)[:-1] if is_text else typed, is_new=is_new)
        lines.repaint()

    def on_click(self, event: events.Click) -> None:
        if event.widget is not self:  # its border has links
            self._session.enter("preview", keep_drawer=True)

    def _show_explanation(self, explanation: Explanation) -> None:
        shown = (explanation.title, explanation.paragraphs, self.width)
        if shown == self._shown:
            return
        self._losses_box.display, self._shown_losses = False, None
        self.lines.show_text(list(paragraph_lines(explanation.paragraphs, self.width)))
        if shown[:1] != self._shown[:1]:
            self.lines.jump(0)
        self._shown = shown
        self.lines.repaint()

    def _show_losses(self, losses: list[Remark]) -> None:
        session = self._session
        in_set = convert_header(
            session.document.state.header, session.preview.format, session.document.context
        ).losses
        shown = (losses, in_set, session.unreadable, session.preview.format)
        if shown == self._shown_losses:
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
        if row.turn.number >= len(turns):  # it has no text yet
            is_reply = row.turn.section == "expected"
            path = target.response.path if is_reply else turns[-1].path if turns else ()
            return path, path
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
