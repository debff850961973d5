"""How things are shown."""

from evalset._model.messages import other_format
from evalset_tui.shell.actions import FIELD, OUTLINE, PANES, PREVIEW, Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Actions, Session
from evalset_tui.ui.dialogs.choose import Choose, Option


def _switch_format(session: Session) -> None:
    session.preview.format = other_format(session.preview.format)


def _toggle_ids(session: Session) -> None:
    session.preview.hide_ids = not session.preview.hide_ids


def _unfold_preview(session: Session) -> None:
    session.preview.unfolded = not session.preview.unfolded


def _fold(session: Session) -> None:
    session.unfolded ^= {
        (session.document.selection.case, session.row.path if session.row else None)
    }


def _zoom(session: Session) -> None:
    session.is_zoomed = not session.is_zoomed


def _peek(session: Session) -> None:
    session.pane = "outline" if session.pane == "preview" else "preview"


async def _theme(session: Session) -> None:
    themes = session.app.available_themes
    options = [
        Option(
            name + (" (as now)" if name == session.app.theme else ""),
            name,
            detail="dark" if themes[name].dark else "light",
        )
        for name in sorted(themes, key=lambda name: (not name.startswith("textual-"), name))
    ]
    if name := await session.ask(Choose("Theme", options, filter_hint="type to filter")):
        from evalset_tui.shell.preferences import remember_theme

        session.app.theme = name
        if not session.document.read_only:
            remember_theme(name)


ACTIONS: Actions = (
    Action(
        "preview_format",
        "v f3",
        "Preview as v1 or as legacy",
        _switch_format,
        PANES | FIELD,
        "v1/legacy",
        words="json, switch format",
        meaning="view",
    ),
    Action(
        "peek",
        "f4",
        "Watch the preview while typing, when panes are tabs",
        _peek,
        FIELD,
        "Preview",
        lambda session: session.shows_one_pane,
    ),
    Action(
        "toggle_ids",
        "i",
        "Hide or show ids and timestamps in the preview",
        _toggle_ids,
        PANES,
        "Ids",
        words="uuid",
    ),
    Action(
        "fold",
        "space",
        "Unfold or fold the selected row",
        _fold,
        OUTLINE,
        words="expand, collapse",
        meaning="fold",
    ),
    Action(
        "fold_preview",
        "space",
        "Unfold or fold copies and big values in the preview",
        _unfold_preview,
        PREVIEW,
        "Unfold",
        words="expand, collapse",
        meaning="fold",
    ),
    Action("zoom", "z", "Zoom the pane", _zoom, words="maximize, full screen"),
    Action("theme", "", "Change the theme…", _theme, words="colors, colours, appearance"),
)


FEATURE = Feature("View and help", ACTIONS)
