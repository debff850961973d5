"""A text area whose keys can be adjusted, and which draws them sooner."""

from textual.geometry import Region
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widgets import TextArea
from textual.widgets.text_area import EditResult, Location


class BaseTextArea(TextArea):
    _drawn_theme: object = None

    def adjust_key(self, text: str, start: Location) -> str:
        """Return the text to insert for a key. Pasted text does not come through here."""
        return text

    def _replace_via_keyboard(
        self, insert: str, start: Location, end: Location
    ) -> EditResult | None:
        return super()._replace_via_keyboard(self.adjust_key(insert, min(start, end)), start, end)

    def render_lines(self, crop: Region) -> list[Strip]:
        # TextArea would compute its theme again for every key.
        if self._drawn_theme is self._theme:
            return ScrollView.render_lines(self, crop)
        self._drawn_theme = self._theme
        return super().render_lines(crop)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn_theme = None
