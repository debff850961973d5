"""The line above the panes: the agent, the set, the selected case, and what needs attention."""

from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len

from evalset._base.styled import Span
from evalset._base.text import one_line, pluralize
from evalset_tui.shell.session import Session
from evalset_tui.ui.bar import Bar, BarItem
from evalset_tui.ui.line_view import spans_width
from evalset_tui.ui.wrap import fit_end, fit_name

# While there is room, the names of the file and of the case keep at least this many cells.
_SHORT_FILE_NAME = 20
_SHORT_CASE_NAME = 12
_DOT: Span = (" · ", "muted")


class _HeaderContent(NamedTuple):
    """What the header says, before it is shortened to fit."""

    agent: str
    set_name: str
    file_name: str
    is_unsaved: bool
    format: str
    case_number: str
    case_name: str
    statuses: tuple[Span, ...]


class _FittedHeader(NamedTuple):
    set_spans: tuple[Span, ...]
    case_name: Span
    status_spans: tuple[Span, ...]


class HeaderBar(Bar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._workspace: object = None  # the workspace that `_agent_name` was read from
        self._agent_name = ""

    def redraw(self) -> None:
        content = self._read_content()
        fitted = _fit_header(content, self._session.app.size.width)
        name_spans = [fitted.case_name]
        highlight = self._session.find.highlight
        if highlight and highlight.path is None:  # the match is in the case's name
            from evalset_tui.panes.match_lines import spans_with_matches

            name_spans = spans_with_matches(fitted.case_name, highlight.pattern, highlight.number)
        set_item = BarItem(fitted.set_spans, self._open_set)
        case_item = BarItem(((content.case_number, "hotkey"), *name_spans), self._toggle_list)
        self.show([set_item, case_item, BarItem(fitted.status_spans)])

    def _read_content(self) -> _HeaderContent:
        session, document = self._session, self._session.document
        if self._workspace is not document.workspace:
            agent = document.workspace.agent()
            self._workspace = document.workspace
            self._agent_name = agent.name if agent else ""
        position = document.state.position(document.selection.case)
        count = len(document.cases)
        number = pluralize(count, "case") if position is None else f"{position + 1:,}/{count:,}"
        return _HeaderContent(
            agent=self._agent_name,
            set_name=str(document.state.header.get("name") or ""),
            file_name=document.path.name if document.path else "new set",
            is_unsaved=document.dirty,
            format=document.format,
            case_number=number,
            case_name=session.case.label if session.case else "",
            statuses=tuple(_statuses(session)),
        )

    def _open_set(self) -> None:
        self._session.run_action("open")

    def _toggle_list(self) -> None:
        self._session.enter("outline" if self._session.is_drawer_open else "cases")


@lru_cache(maxsize=1)
def _fit_header(content: _HeaderContent, width: int) -> _FittedHeader:
    """Fit the header to a width.

    It first drops the set's name, then shortens the case's name, and then drops the agent's name.
    """
    unsaved = " ● unsaved" if content.is_unsaved else ""
    after_file = [(unsaved, "warning"), _DOT, (content.format, "plain"), _DOT]
    status_spans: list[Span] = []
    for status in content.statuses:
        status_spans += [_DOT, status]
    room = width - spans_width(after_file + status_spans) - len(content.case_number) - 3

    agent = f"{one_line(content.agent[:width])} › " if content.agent else ""
    file = content.file_name
    named_file = file
    if content.set_name not in ("", content.agent):
        named_file = f"{one_line(content.set_name[:width])} ({file})"
    case_name = one_line(content.case_name)
    min_case_width = min(cell_len(case_name[:width]), _SHORT_CASE_NAME)

    if cell_len(agent + named_file + case_name[:width]) <= room:
        file = named_file
    elif cell_len(agent) + min(cell_len(file), _SHORT_FILE_NAME) + min_case_width > room:
        agent = ""
    file_room = room - min_case_width - cell_len(agent)
    file = fit_end(file, max(file_room, min(room, _SHORT_FILE_NAME), 1))

    case_room = room - cell_len(agent + file)
    shown_name = ""
    if case_name and case_room >= min_case_width:
        shown_name = " " + fit_name(case_name, case_room).rstrip()
    set_spans = ((f" {agent}", "plain"), (file, "strong"), *after_file)
    return _FittedHeader(set_spans, (shown_name, "plain"), tuple(status_spans))


def _statuses(session: Session) -> list[Span]:
    """List what needs the user's attention."""
    statuses: list[Span] = []
    if session.document.read_only:
        statuses.append(("read-only", "warning"))
    drafts = len(session.document.state.drafts)
    if session.field and session.field.problem:
        drafts -= 1  # the open field shows its own problem
    if drafts:
        statuses.append((pluralize(drafts, "draft"), "warning"))
    cases = session.cases
    if cases.matches is not None:
        searching = ", searching…" if cases.is_searching else ""
        statuses.append((f"{cases.count:,} found{searching}", "hotkey"))
    for get_status in session.statuses:
        if status := get_status():
            statuses.append(status)
    return statuses
