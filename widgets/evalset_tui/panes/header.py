"""The line above the panes."""

from functools import lru_cache

from rich.cells import cell_len

from evalset._base.text import pluralize
from evalset_tui.shell.case_list import CaseList
from evalset_tui.shell.session import Session
from evalset_tui.ui.bar import Bar, Item
from evalset_tui.ui.line_view import Span
from evalset_tui.ui.wrap import fit, fit_end

_SHORT_NAME, _SHORT_TITLE = 20, 10


class Header(Bar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def redraw(self) -> None:
        session, document = self._session, self._session.document
        drafts = len(document.state.drafts)
        facts: list[Span | None] = [
            (document.format, "plain"),
            (pluralize(len(document.cases), "case"), "plain"),
            ("read-only", "warning") if session.document.read_only else None,
            (pluralize(drafts, "draft"), "warning") if drafts else None,
            _filter_status(session.cases),
            *(status() for status in session.statuses),
        ]
        title = session.case.label if session.case else str(document.state.header.get("name", ""))
        if (position := document.state.position(document.selection.case)) is not None:
            title = f"{position + 1:,}: {title}"
        name = document.path.name if document.path else "new set"
        shown = (name, document.dirty, tuple(filter(None, facts)), title, session.app.size.width)
        self.show([Item(_header_spans(*shown))])


@lru_cache(maxsize=1)
def _header_spans(
    name: str, is_dirty: bool, facts: tuple[Span, ...], title: str, width: int
) -> tuple[Span, ...]:
    """To fit, shorten the name and the title, then drop the count, then the format."""
    for kept in (facts, (facts[0], *facts[2:]), facts[2:]):
        middle: list[Span] = [(" ● unsaved" if is_dirty else "", "warning")]
        for fact in kept:
            middle += [(" · ", "muted"), fact]
        room = width - sum(cell_len(text) for text, _ in middle) - 2
        if room >= min(cell_len(name), _SHORT_NAME):
            break
    title = f"   {title}"
    for_title = min(cell_len(title[:width]), room // 2)
    name = fit_end(name, max(room - for_title, min(room, _SHORT_NAME)))
    room -= cell_len(name)
    title = fit(title, room) if room >= min(len(title), _SHORT_TITLE) else ""
    return ((f" {name}", "strong"), *middle, (title, "muted"))


def _filter_status(cases: CaseList) -> Span | None:
    if cases.matches is None:
        return None
    return f"{cases.count:,} found" + (", searching…" if cases.is_searching else ""), "hotkey"
