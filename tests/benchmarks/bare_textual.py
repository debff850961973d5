"""Baseline: the least that a Textual editor can be."""

from textual.app import App
from textual.widgets import TextArea


class Bare(App):
    def compose(self):
        yield TextArea("Ready")

    def on_mount(self):
        area = self.query_one(TextArea)
        area.cursor_blink = False
        area.move_cursor(area.document.end)


if __name__ == "__main__":
    Bare().run()
