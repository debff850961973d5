"""How things are shown."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset._model.messages import other_format
from evalset_tui.shell.actions import FIELD, OUTLINE, PANES, PREVIEW, Action
from evalset_tui.ui.dialogs.choose import Choose, Option

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen


def _switch_format(ui: EditorScreen) -> None:
    ui.preview.format = other_format(ui.preview.format)


def _toggle_ids(ui: EditorScreen) -> None:
    ui.preview.hide_ids = not ui.preview.hide_ids


def _unfold_preview(ui: EditorScreen) -> None:
    ui.preview.unfolded = not ui.preview.unfolded


def _zoom(ui: EditorScreen) -> None:
    ui.panes.zoomed = not ui.panes.zoomed
    ui.panes.fit()


def _peek(ui: EditorScreen) -> None:
    ui.panes.current = "outline" if ui.panes.current == "preview" else "preview"
    ui.panes.fit()


async def _theme(ui: EditorScreen) -> None:
    themes = ui.app.available_themes
    options = [
        Option(
            name + (" (as now)" if name == ui.app.theme else ""),
            name,
            detail="dark" if themes[name].dark else "light",
        )
        for name in sorted(themes, key=lambda name: (not name.startswith("textual-"), name))
    ]
    if name := await ui.host.ask(Choose("Theme", options, filter_hint="type to filter")):
        from evalset_tui.shell.preferences import remember_theme

        ui.app.theme = name
        if not ui.host.read_only:
            remember_theme(name)


ACTIONS = (
    Action(
        "preview_format",
        "v f3",
        "Preview as v1 or as legacy",
        _switch_format,
        PANES | FIELD,
        "v1/legacy",
    ),
    Action(
        "peek",
        "f4",
        "Watch the preview while typing, when panes are tabs",
        _peek,
        FIELD,
        "Preview",
        lambda ui: ui.panes.single,
    ),
    Action(
        "toggle_ids",
        "i",
        "Hide or show ids and timestamps in the preview",
        _toggle_ids,
        PANES,
        "Ids",
    ),
    Action(
        "fold",
        "space",
        "Unfold or fold the selected row",
        lambda ui: ui.outline.toggle_fold(),
        OUTLINE,
    ),
    Action(
        "fold_preview",
        "space",
        "Unfold or fold copies and big values in the preview",
        _unfold_preview,
        PREVIEW,
        "Unfold",
    ),
    Action("zoom", "z", "Zoom the pane", _zoom),
    Action("theme", "", "Change the theme…", _theme),
)
