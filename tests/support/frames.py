"""Draws an app that has no terminal, and only when a test needs it.

Textual composes up to 60 frames a second even if nobody sees them, which would take a third of
a test's time, and more on a busy machine.
"""

from contextlib import contextmanager
from unittest.mock import patch

from textual._compositor import Compositor
from textual._context import visible_screen_stack
from textual.css.stylesheet import Stylesheet
from textual.geometry import Region

_parse_rules = Stylesheet._parse_rules
_parsed_rules = {}


@contextmanager
def frames_on_demand():
    """Layout still happens on Textual's own clock. The apps also share their parsed CSS."""
    with (
        patch.object(Compositor, "render_update", lambda *_, **__: None),
        patch.object(Stylesheet, "_parse_rules", _parse_rules_once),
    ):
        yield


def draw_changes(app):
    """Let each widget that has changed draw itself, as it would for the next frame."""
    with app._context():
        app.screen._on_timer_update()
        compositor = app.screen._compositor
        if changed := list(compositor._dirty_regions):
            compositor._dirty_regions.clear()
            list(compositor._get_renders(Region.from_union(changed)))


def compose_frame(app):
    """The lines of the whole screen, with what shows behind a dialog."""
    with app._context():
        if app.screen.is_modal:
            app.screen.refresh()  # it keeps a picture of the screen behind it
        visible_screen_stack.set(app._background_screens)
        return app.screen._compositor.render_strips()


def _parse_rules_once(sheet, *source, **options):
    key = (source, *options.items(), *sheet._variables.items())
    if key not in _parsed_rules:
        _parsed_rules[key] = _parse_rules(sheet, *source, **options)
    return _parsed_rules[key]
