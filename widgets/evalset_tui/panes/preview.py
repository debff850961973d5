"""The right pane: the selected case as it would be saved, and what that conversion loses."""

from __future__ import annotations

from itertools import islice
from typing import ClassVar, NamedTuple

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
from evalset._model.case_view import CaseView, Turn
from evalset._model.messages import Part, Remark
from evalset_tui.panes.preview_blocks import JsonBlock, JsonPiece, PreviewLayout, PreviewOptions
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Explanation, Session
from evalset_tui.ui.blocks import Blocks
from evalset_tui.ui.dialogs.paragraphs import Paragraphs, paragraph_lines
from evalset_tui.ui.json_text import json_spans
from evalset_tui.ui.line_view import CURSOR_GUTTER, EMPTY_GUTTER, Line, LineView

_LOSSES_SHOWN = 50


class _PreviewPlace(NamedTuple):
    """Where the selected row of the outline is in the previewed case."""

    area: JsonPath = ()  # the part to mark
    spot: JsonPath = ()  # the value to keep in sight


class PreviewLines(LineView, can_focus=True):
    class Scrolled(Message):
        """Another part of the case is in sight."""

    # The pane gives it the focus, so that a click does not move the other panes.
    FOCUS_ON_CLICK = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("k", "scroll_up", show=False),
        Binding("j", "scroll_down", show=False),
    ]

    def __init__(self, pane: PreviewPane) -> None:
        super().__init__()
        self._pane = pane
        self._marked_piece: int | None = None
        self._marked_rows = range(0)  # they count from the top of that piece
        self._marked_path: JsonPath = ()
        self._pieces: list[JsonPiece] = []
        self._text: list[Line] = []  # shown in place of the pieces
        self._options = PreviewOptions(width=0, hide_ids=False, unfolded=False)
        self._blocks: Blocks[JsonPiece, JsonBlock] = Blocks(
            self, lambda piece: JsonBlock(piece, self._options), guess=5
        )

    def show(self, pieces: list[JsonPiece], options: PreviewOptions) -> None:
        self._pieces, self._options = pieces, options
        self._marked_piece = None
        self._text = []
        self._blocks.show(pieces, options)

    def show_text(self, lines: list[Line]) -> None:
        self.show([], self._options)
        self._text = lines

    def follow(self, piece: int, place: _PreviewPlace, typed: str | None, *, is_new: bool) -> None:
        """Mark a place in a piece, and scroll to the end of `typed` or else to the place's spot."""
        block = self._blocks.block(piece)
        start = self._blocks.span(piece).start
        rows = block.rows_of(place.area)
        self._marked_piece, self._marked_rows = piece, rows
        self._marked_path = self._pieces[piece].path or place.area
        marked = range(start + rows.start, start + rows.stop)
        if typed is None:
            spot_line = start + block.rows_of(place.spot).start
        else:
            spot_line = start + block.row_after(place.spot, typed)
        if is_new or not self.is_in_sight(spot_line):
            # Leave most of the spare room below, because the expected response follows the prompt.
            spare_lines = max(self.height - len(marked), 0)
            self.jump(marked.start - spare_lines // 5)
        self.reveal(range(max(marked.start - 2, 0), marked.stop + 1), spot_line)

    def path_in_sight(self) -> JsonPath:
        """Return the marked path. If that is scrolled away, return the first path on screen."""
        if self._marked_piece is not None:
            start, rows = self._blocks.starts[self._marked_piece], self._marked_rows
            if start + rows.stop > self.top and start + rows.start < self.top + self.height:
                return self._marked_path
        for piece in islice(self._pieces, self._blocks.at(self.top), None):
            if piece.path:
                return piece.path
        return ()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.post_message(self.Scrolled())

    def prepare(self) -> None:
        self._blocks.prepare()

    def line_count(self) -> int:
        return len(self._text) or self._blocks.starts[-1] or 1

    def line(self, index: int) -> Line:
        if self._text:
            return Line((EMPTY_GUTTER, *self._text[index].spans))
        if not self._blocks.starts[-1]:
            return Line(((" Add a case to see its JSON here.", "muted"),))
        piece = self._blocks.at(index)
        block = self._blocks.block(piece)
        row = index - self._blocks.starts[piece]
        spans = json_spans(block.rows[row], self._pane.width)
        if piece == self._marked_piece and row in self._marked_rows:
            return Line((CURSOR_GUTTER, *spans), "marked")
        return Line((EMPTY_GUTTER, *spans))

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
        # The first item names what is shown: a case, or an explanation. The others are all that
        # its lines depend on.
        self._shown: tuple[object, ...] = ()
        self._shown_losses: object = None

    def compose(self) -> ComposeResult:
        yield from (self.lines, self._losses_box)

    def redraw(self, *, force: bool = False) -> None:
        session = self._session
        self.width = self.lines.columns - 1
        if not self.display or self.width <= 0:
            self._shown = ()
            return
        if session.explanation:
            self._show_explanation(session.explanation)
            return

        document, preview, field = session.document, session.preview, session.field
        selection = document.selection
        options = PreviewOptions(self.width, preview.hide_ids, preview.unfolded)
        typed = None  # the open field's text, up to the cursor
        if field:
            _, cursor = field.selection
            typed = field.text[:cursor]
        row_path = session.row.path if session.row else None
        show_whole = field is not None or (selection.case, row_path) in session.unfolded
        mode = (preview.format, preview.is_exact, options, show_whole)
        shown = (selection.case, selection, document.state, document.saved, mode, typed)
        if shown == self._shown and not force:
            return
        is_new = self._is_new_subject(shown)
        if is_new:
            self._block_memo = Memo()
            self.lines.jump(0)
        self._shown = shown

        piece, place = self._show_case(options, show_whole)
        if piece is not None:
            if field and not field.is_json:
                typed = write(typed).removesuffix('"')  # it is the start of a JSON string
            self.lines.follow(piece, place, typed, is_new=is_new)
        self.lines.repaint()

    def _is_new_subject(self, shown: tuple[object, ...]) -> bool:
        """Return whether `shown` is about another case or explanation than before."""
        return not self._shown or shown[0] != self._shown[0]

    def _show_case(
        self, options: PreviewOptions, show_whole: bool
    ) -> tuple[int | None, _PreviewPlace]:
        """Show the converted case. Return the piece that has the selected row, and its place."""
        session, preview = self._session, self._session.preview
        value, view, losses = preview.convert(session.view, preview.format)
        self._show_losses(losses)
        place = _place_of_row(session.row, session.view, view)
        if session.case is None:
            self.lines.show([], options)
            return None, place
        if preview.is_exact:
            self.lines.show([JsonPiece((), value, exact=preview.exact_text(value))], options)
            piece = 0 if place.spot else None
            return piece, place
        show_whole = show_whole and bool(place.spot)
        layout = PreviewLayout(value, view, options, self._block_memo, place.spot, show_whole)
        self.lines.show(layout.pieces, options)
        return layout.piece_of(place.spot), place

    def on_click(self, event: events.Click) -> None:
        if event.widget is not self:  # a click on the pane itself is on a link in its border
            self._session.enter("preview", keep_drawer=True)

    def _show_explanation(self, explanation: Explanation) -> None:
        shown = (explanation.title, explanation.paragraphs, self.width)
        if shown == self._shown:
            return
        self._losses_box.display = False
        self._shown_losses = None
        self.lines.show_text(list(paragraph_lines(explanation.paragraphs, self.width)))
        if self._is_new_subject(shown):
            self.lines.jump(0)
        self._shown = shown
        self.lines.repaint()

    def _show_losses(self, losses: list[Remark]) -> None:
        session, format = self._session, self._session.preview.format
        document = session.document
        set_losses = convert_header(document.state.header, format, document.context).losses
        shown = (losses, set_losses, session.unreadable_reason, format)
        if shown == self._shown_losses:
            return
        self._shown_losses = shown
        total = len(losses) + len(set_losses)
        box = self._losses_box
        box.display = bool(total or session.unreadable_reason)
        if session.unreadable_reason:
            box.border_title = " Not converted "
            entries = [Paragraph("This case is shown as it is stored, because it cannot be read.")]
        else:
            box.border_title = f" {pluralize(total, 'loss', 'losses')} in {format} "
            entries = _loss_paragraphs(losses) + _loss_paragraphs(set_losses, "set: ")
        self._losses.show(entries)


def _loss_paragraphs(losses: list[Remark], path_prefix: str = "") -> list[Paragraph]:
    paragraphs = []
    for path, message in losses[:_LOSSES_SHOWN]:
        text = f"{path_prefix}{path_text(path)}: {message}" if path else message
        paragraphs.append(Paragraph(text, label="• ", label_style="warning"))
    return paragraphs


def _place_of_row(
    row: Row | None, source: CaseView | None, target: CaseView | None
) -> _PreviewPlace:
    """Find a row of the `source` case in the `target`, which is that case as it is previewed."""
    if row is None or row.path is None or row.in_header:
        return _PreviewPlace()
    if source is None or target is None:
        return _PreviewPlace(row.path, row.path)
    if row.turn is not None:
        return _place_of_turn(row.turn, row.part or Part(), target)
    path = row.path
    path_changes = [
        (source.response.path, target.response.path),
        (source.output.path, target.output.path),
        (source.behavior.path, target.behavior.path),
    ]
    for old, new in path_changes:
        if path[: len(old)] == old:
            path = (*new, *path[len(old) :])
            break
    return _PreviewPlace(path, path)


def _place_of_turn(source_turn: Turn, part: Part, target: CaseView) -> _PreviewPlace:
    turns = target.turns(source_turn.section)
    if source_turn.number >= len(turns):  # a new turn is not in the case until it has text
        if source_turn.section == "expected":
            return _PreviewPlace(target.response.path, target.response.path)
        if turns:
            return _PreviewPlace(turns[-1].path, turns[-1].path)
        return _PreviewPlace()

    turn = turns[source_turn.number]
    message = turn.message
    items = {None: message.texts, "call": message.calls, "attachment": message.attachments}
    if part.number >= len(items[part.item]):  # the conversion joined or lost that part
        part = Part()
    spot = turn.value_path(part)
    if part.item is None:
        return _PreviewPlace(turn.path, spot)
    item_path = spot[: len(turn.path) + 2]  # the list of calls or attachments, and an index
    return _PreviewPlace(item_path, spot)
