"""Three panes side by side, or one at a time as tabs when space is short or one is zoomed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.style import Style
from textual.widget import Widget

from evalset_tui.tabs import TABS

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen

ORDER = ("cases", "outline", "preview")
_SIDE_BY_SIDE_FROM = 120
_TITLE_MARGIN = 6


class Panes(Container):
    def __init__(self, ui: EditorScreen, current: str) -> None:
        super().__init__()
        self.current = current
        self.zoomed = False
        self._ui = ui
        self._frames: dict[str, Widget] = {
            "cases": ui.cases,
            "outline": Container(ui.outline, id="outline"),
            "preview": ui.preview,
        }
        self._titles: dict[str, object] = {}

    def compose(self) -> ComposeResult:
        for frame in self._frames.values():
            yield frame.add_class("pane")
        yield self._ui.field

    @property
    def single(self) -> bool:
        return self.zoomed or self.app.size.width < _SIDE_BY_SIDE_FROM

    def enter(self, name: str) -> None:
        """Show a pane and give it the focus."""
        ui = self._ui
        self.current = name
        self.fit()
        views = {"cases": ui.cases.lines, "outline": ui.outline, "preview": ui.preview.lines}
        ui.set_focus(views[name], scroll_visible=False)
        ui.field.close()
        ui.redraw()

    def follow_focus(self) -> None:
        """The mouse can move the focus too."""
        focused = self._ui.focused
        for name, frame in self._frames.items():
            if focused is not None and frame in focused.ancestors:
                self.current = name
                self._ui.field.close()
                self.fit()
                self._ui.redraw()

    def fit(self) -> None:
        self.set_class(self.single, "-single")
        self._frames["outline"].styles.row_span = 1 if self._ui.field.is_open else 2
        for name, frame in self._frames.items():
            frame.set_class(name == self.current, "-current")
            frame.display = not self.single or name == self.current

    def redraw(self) -> None:
        ui = self._ui
        tab = ui.document.selection.tab
        titles = {
            "cases": [("cases", "Cases")],
            "outline": [(each.id, each.title(ui)) for each in TABS],
            "preview": [("preview", f"Preview: {ui.preview.format}")],
        }
        everything = [title for name in ORDER for title in titles[name]]
        for name, frame in self._frames.items():
            active = tab if name == "outline" else name
            tabs = everything if self.single else titles[name]
            shown = (tabs, active, name == self.current, frame.outer_size.width)
            if self._titles.get(name) != shown:
                self._titles[name] = shown
                frame.border_title = _tab_strip(*shown)

    def on_click(self, event: events.Click) -> None:
        if (name := event.style.meta.get("tab")) in ORDER:
            self.enter(name)
        elif name is not None:
            self._ui.select(self._ui.document.selection.case, tab=name)
            self.enter("outline")

    def on_resize(self) -> None:
        self._ui.call_after_refresh(self._ui.redraw)


def _tab_strip(tabs: list[tuple[str, str]], active: str, is_current: bool, width: int) -> Content:
    """To fit, names move closer; then those other than the active one are cut short, evenly."""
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
        is_lit = is_active and is_current  # so that colour is not all that tells the focus
        is_marked = is_active and not is_current and len(tabs) > 1
        style = Style(bold=is_active, reverse=is_lit, underline=is_marked)
        text = f" {title} "
        if is_tight and not is_active:
            text = text[1:] if is_past_active else text[:-1]
        is_past_active |= is_active
        strip += Content(text).stylize(style + Style.from_meta({"tab": name}))
    return strip
