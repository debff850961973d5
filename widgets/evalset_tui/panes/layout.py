"""The panes side by side, or one at a time as tabs when space is short or one is zoomed."""

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widget import Widget

from evalset_tui.panes.preview import PreviewPane
from evalset_tui.panes.titles import (
    fits_with_padding,
    list_links,
    preview_links,
    preview_title,
    tab_strip,
)
from evalset_tui.shell.session import PANE_ORDER, Session

_TITLE_MARGIN = 6  # corners and the lines beside them
_BORDERS = 2  # lines
_LEAST_LIST = 3  # lines, enough to say that no case matches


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
        """The list takes the lines that it needs, up to half of the screen."""
        lines = len(self._session.document.cases) + self._session.cases.is_filter_shown
        return min(max(lines, _LEAST_LIST) + _BORDERS, self.app.size.height // 2)

    def pane_of(self, widget: Widget) -> str | None:
        return next((name for name, each in self._frames.items() if each in widget.ancestors), None)

    def redraw(self) -> None:
        for name, width in self._session.arrangement.widths.items():
            titles = self._titles_of(name, width - _TITLE_MARGIN)
            if not all(map(_is_same, titles, self._titles.get(name, (None, None)))):
                self._titles[name] = titles
                self._frames[name].border_title, self._frames[name].border_subtitle = titles

    def _titles_of(self, pane: str, room: int) -> tuple[Content, Content]:
        """The text in the pane's top border, and in its bottom border."""
        session, is_current = self._session, pane == self._session.pane
        kind = session.arrangement.kind
        below = _NOTHING
        if pane == "preview" and session.explanation is None:
            below = preview_links(session, room)
        elif pane == "cases" and kind == "shared":
            below = list_links(session, room)
        has_tabs = session.shows_one_pane and not (session.field and pane == "preview")
        if pane == "preview" and not has_tabs:
            return preview_title(session, self._preview.lines.path_in_sight(), room), below
        tabs: tuple[tuple[str, str], ...] = (("cases", "Cases"),)
        if has_tabs or pane == "outline":
            own = tuple((each.id, each.title(session)) for each in session.tabs.values())
            if has_tabs:
                tabs = (*tabs, *own, ("preview", "Preview"))
            elif kind == "docked":
                tabs = own
            else:
                tabs = (("cases", "▾ Cases"), *own)
                tabs = tabs if fits_with_padding(tabs, room) else own
        active = session.document.selection.tab if pane == "outline" else pane
        return tab_strip(tabs, active, is_current, room), below

    def on_preview_lines_scrolled(self) -> None:
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        session, meta = self._session, event.style.meta
        if (name := meta.get("tab")) in PANE_ORDER:
            session.enter(name, keep_drawer=True)
        elif name is not None:
            session.select_in_case(tab=name)
            session.enter("outline", keep_drawer=True)
        elif action_id := meta.get("action_id"):
            session.run_action(action_id)


_NOTHING = Content()


def _is_same(title: Content, shown: Content | None) -> bool:
    """Comparing `Content` with == would ignore the styles."""
    return shown is not None and title.is_same(shown)
