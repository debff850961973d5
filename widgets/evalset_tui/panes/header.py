"""The line above the panes: the agent, the set, the selected case, and what needs attention."""

from functools import lru_cache

from rich.cells import cell_len

from evalset._base.styled import Span
from evalset._base.text import one_line, pluralize
from evalset_tui.shell.case_list import CaseList
from evalset_tui.shell.session import Session
from evalset_tui.ui.bar import Bar, BarItem
from evalset_tui.ui.wrap import fit_end, fit_name

_SHORT_NAME, _SHORT_TITLE = 20, 12
_DOT: Span = (" · ", "muted")


class HeaderBar(Bar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._agent: tuple[object, str] = (None, "")  # a workspace, and the name of its agent

    def redraw(self) -> None:
        session, document = self._session, self._session.document
        if self._agent[0] is not document.workspace:
            agent = document.workspace.agent()
            self._agent = (document.workspace, agent.name if agent else "")
        drafts = len(document.state.drafts) - bool(session.field and session.field.problem)
        statuses: list[Span | None] = [
            ("read-only", "warning") if document.read_only else None,
            (pluralize(drafts, "draft"), "warning") if drafts else None,
            _filter_status(session.cases),
            *(status() for status in session.statuses),
        ]
        position, count = document.state.position(document.selection.case), len(document.cases)
        place, case, rest = _header_parts(
            self._agent[1],
            str(document.state.header.get("name") or ""),
            document.path.name if document.path else "new set",
            ((" ● unsaved" if document.dirty else "", "warning"), _DOT, (document.format, "plain")),
            pluralize(count, "case") if position is None else f"{position + 1:,}/{count:,}",
            session.case.label if session.case else "",
            tuple(filter(None, statuses)),
            session.app.size.width,
        )
        highlight = session.find.highlight
        if highlight and highlight.path is None:
            from evalset_tui.panes.match_lines import spans_with_matches

            case = (case[0], *spans_with_matches(case[1], highlight.pattern, highlight.number))
        open_set, toggle = (lambda: session.run_action("open")), self._toggle_list
        self.show([BarItem(place, open_set), BarItem(case, toggle), BarItem(rest)])

    def _toggle_list(self) -> None:
        self._session.enter("outline" if self._session.is_drawer_open else "cases")


@lru_cache(maxsize=1)
def _header_parts(
    agent: str,
    set_name: str,
    file: str,
    facts: tuple[Span, ...],
    number: str,
    title: str,
    statuses: tuple[Span, ...],
    width: int,
) -> tuple[tuple[Span, ...], ...]:
    """To fit, drop the set's own name, then shorten the case's, then drop the agent's."""
    rest = tuple(span for status in statuses for span in (_DOT, status))
    room = width - sum(cell_len(text) for text, _ in (*facts, _DOT, *rest)) - len(number) - 3
    named = file if set_name in ("", agent) else f"{one_line(set_name[:width])} ({file})"
    agent, title = f"{one_line(agent[:width])} › " if agent else "", one_line(title)
    for_title = min(cell_len(title[:width]), _SHORT_TITLE)
    if cell_len(agent + named + title[:width]) <= room:
        file = named
    elif cell_len(agent + file) + for_title > room:
        for_file = room - for_title - cell_len(agent)
        agent = agent if for_file >= _SHORT_NAME else ""
    file = fit_end(file, max(room - for_title - cell_len(agent), min(room, _SHORT_NAME), 1))
    room -= cell_len(agent + file)
    title = f" {fit_name(title, room).rstrip()}" if title and room >= for_title else ""
    place = ((f" {agent}", "plain"), (file, "strong"), *facts, _DOT)
    return place, ((number, "hotkey"), (title, "plain")), rest


def _filter_status(cases: CaseList) -> Span | None:
    if cases.matches is None:
        return None
    return f"{cases.count:,} found" + (", searching…" if cases.is_searching else ""), "hotkey"
