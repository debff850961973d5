"""Puts the panes side by side, or shows one at a time if space is short or one is zoomed."""

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widget import Widget

from evalset_tui.panes.preview import PreviewPane
from evalset_tui.panes.titles import (
    Tabs,
    fits_with_padding,
    list_links,
    preview_links,
    preview_title,
    tab_strip,
)
from evalset_tui.shell.session import PANE_ORDER, Session

_TITLE_MARGIN = 6  # cells for the corners and the lines beside them
_BORDERS = 2  # lines
_MIN_LIST_HEIGHT = 3  # lines, enough to say that no case matches
_CASES_TAB = ("cases", "Cases")
_DRAWER_TAB = ("cases", "▾ Cases")  # it opens the list where that is not docked
_PREVIEW_TAB = ("preview", "Preview")
_NO_SUBTITLE = Content()


class Panes(Container):
    def __init__(
        self, session: Session, cases: Widget, outline: Widget, preview: PreviewPane
    ) -> None:
        super().__init__()
        self._session, self._preview = session, preview
        self._frames = dict(zip(PANE_ORDER, (cases, outline, preview), strict=True))
        self._titles: dict[str, tuple[Content, Content]] = {}
        self._fitted: object = None

    def compose(self) -> ComposeResult:
        for frame in self._frames.values():
            yield frame.add_class("pane")

    def fit(self) -> None:
        """Give each pane its size, and hide the panes that are not in the session's arrangement."""
        session = self._session
        arrangement = session.arrangement
        is_stacked = arrangement.kind == "shared" and len(arrangement.widths) == len(PANE_ORDER)
        list_height = self._height_above_preview() if is_stacked else "1fr"
        fitted = (arrangement, session.pane, list_height)
        if fitted == self._fitted:
            return
        self._fitted = fitted
        self.set_class(arrangement.kind == "single", "-single")
        self.set_class(arrangement.kind == "shared", "-shared")
        self._frames["cases"].styles.height = list_height
        for name, frame in self._frames.items():
            frame.set_class(name == session.pane, "-current")
            frame.display = name in arrangement.widths
            if frame.display:
                frame.styles.width = arrangement.widths[name]

    def _height_above_preview(self) -> int:
        """Give the list the lines that it needs, up to half of the screen."""
        lines = len(self._session.document.cases)
        if self._session.cases.is_filter_shown:
            lines += 1
        return min(max(lines, _MIN_LIST_HEIGHT) + _BORDERS, self.app.size.height // 2)

    def pane_of(self, widget: Widget) -> str | None:
        for name, frame in self._frames.items():
            if frame in widget.ancestors:
                return name
        return None

    def redraw(self) -> None:
        for pane, width in self._session.arrangement.widths.items():
            room = width - _TITLE_MARGIN
            title, subtitle = self._title_of(pane, room), self._subtitle_of(pane, room)
            if not self._shows_titles(pane, title, subtitle):
                self._titles[pane] = (title, subtitle)
                self._frames[pane].border_title = title
                self._frames[pane].border_subtitle = subtitle

    def _shows_titles(self, pane: str, title: Content, subtitle: Content) -> bool:
        if pane not in self._titles:
            return False
        shown_title, shown_subtitle = self._titles[pane]
        # Comparing `Content` with == would ignore the styles.
        return title.is_same(shown_title) and subtitle.is_same(shown_subtitle)

    def _title_of(self, pane: str, room: int) -> Content:
        """Return the text in a pane's top border."""
        session = self._session
        if pane == "preview" and (session.field or not session.shows_one_pane):
            return preview_title(session, self._preview.lines.path_in_sight(), room)
        active = session.document.selection.tab if pane == "outline" else pane
        return tab_strip(self._tabs_of(pane, room), active, pane == session.pane, room)

    def _tabs_of(self, pane: str, room: int) -> Tabs:
        session = self._session
        if pane == "cases" and not session.shows_one_pane:
            return (_CASES_TAB,)
        outline_tabs = tuple((tab.id, tab.title(session)) for tab in session.tabs.values())
        if session.shows_one_pane:
            return (_CASES_TAB, *outline_tabs, _PREVIEW_TAB)
        if session.arrangement.kind == "docked":
            return outline_tabs
        with_drawer = (_DRAWER_TAB, *outline_tabs)
        return with_drawer if fits_with_padding(with_drawer, room) else outline_tabs

    def _subtitle_of(self, pane: str, room: int) -> Content:
        """Return the text in a pane's bottom border."""
        session = self._session
        if pane == "preview" and session.explanation is None:
            return preview_links(session, room)
        if pane == "cases" and session.arrangement.kind == "shared":
            return list_links(session, room)
        return _NO_SUBTITLE

    def on_preview_lines_scrolled(self) -> None:
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        """Follow a tab or a link in a border."""
        session = self._session
        tab = event.style.meta.get("tab")
        action_id = event.style.meta.get("action_id")
        if tab in PANE_ORDER:
            session.enter(tab, keep_drawer=True)
        elif tab is not None:
            session.select_in_case(tab=tab)
            session.enter("outline", keep_drawer=True)
        elif action_id:
            session.run_action(action_id)
