"""Three panes side by side, or one at a time as tabs when space is short or one is zoomed."""

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.style import Style
from textual.widget import Widget

from evalset_tui.panes.field_editor import FieldEditor
from evalset_tui.shell.session import PANE_ORDER, Session

_TITLE_MARGIN = 6


class Panes(Container):
    def __init__(self, session: Session, frames: dict[str, Widget], field: FieldEditor) -> None:
        """`frames` has a widget for each name in `PANE_ORDER`."""
        super().__init__()
        self._session, self._frames, self._field = session, frames, field
        self._titles: dict[str, object] = {}
        self._fitted: tuple[object, ...] = (None, None, None)

    def compose(self) -> ComposeResult:
        for frame in self._frames.values():
            yield frame.add_class("pane")
        yield self._field

    def fit(self) -> None:
        session, last = self._session, self._fitted
        self._fitted = (session.field, session.pane, is_single := session.shows_one_pane)
        if self._fitted == last:
            return
        outline = self._frames["outline"]
        if session.field and session.field is not last[0]:
            width = self.screen.size.width - 2 if is_single else outline.size.width
            self._field.styles.height = height = self._field.wanted_height(max(width, 40))
            self.styles.grid_rows = f"1fr {height}"
        self.set_class(is_single, "-single")
        outline.styles.row_span = 1 if session.field else 2
        for name, frame in self._frames.items():
            frame.set_class(name == session.pane, "-current")
            frame.display = not is_single or name == session.pane

    def pane_of(self, widget: Widget) -> str | None:
        return next((name for name, each in self._frames.items() if each in widget.ancestors), None)

    def redraw(self) -> None:
        session = self._session
        tab = session.document.selection.tab
        titles = {
            "cases": [("cases", "Cases")],
            "outline": [(each.id, each.title(session)) for each in session.tabs.values()],
            "preview": [("preview", f"Preview: {session.preview.format}")],
        }
        everything = [title for name in PANE_ORDER for title in titles[name]]
        for name, frame in self._frames.items():
            active = tab if name == "outline" else name
            tabs = everything if session.shows_one_pane else titles[name]
            shown = (tabs, active, name == session.pane, frame.outer_size.width)
            if self._titles.get(name) != shown:
                self._titles[name] = shown
                frame.border_title = _tab_strip(*shown)

    def on_click(self, event: events.Click) -> None:
        if (name := event.style.meta.get("tab")) in PANE_ORDER:
            self._session.enter(name)
        elif name is not None:
            self._session.select(self._session.document.selection.case, tab=name)
            self._session.enter("outline")


def _tab_strip(tabs: list[tuple[str, str]], active: str, is_current: bool, width: int) -> Content:
    """To fit, remove the padding, then shorten the inactive titles evenly."""
    length, room = 20, width - _TITLE_MARGIN if width else 999
    is_tight = sum(len(title) + 2 for _, title in tabs) > room
    while True:
        names = [
            title if name == active or len(title) <= length else title[: length - 1] + "…"
            for name, title in tabs
        ]
        if length <= 2 or sum(len(name) + 1 for name in names) + 1 <= room:
            break
        length -= 1
    strip, is_past_active = Content(), False
    for (name, _), title in zip(tabs, names, strict=True):
        is_active = name == active
        is_lit = is_active and is_current  # shows the focus without colour too
        is_marked = is_active and not is_current and len(tabs) > 1
        style = Style(bold=is_active, reverse=is_lit, underline=is_marked)
        text = f" {title} "
        if is_tight and not is_active:
            text = text[1:] if is_past_active else text[:-1]
        is_past_active |= is_active
        strip += Content(text).stylize(style + Style.from_meta({"tab": name}))
    return strip
