"""The actions that change how things are shown: the preview, folding, zoom and the theme."""

from functools import partial

from evalset._document.value_edits import side_path
from evalset._model.messages import other_format
from evalset_tui.shell.actions import FIELD, OUTLINE, PANES, PREVIEW, Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.rows import FIRST_TAB
from evalset_tui.shell.session import Actions, Session
from evalset_tui.ui.dialogs.choose import Choose, Option


def _show_preview(session: Session) -> None:
    """Bring the preview back if the list has taken its place, so that a change is seen."""
    arrangement = session.arrangement
    is_hidden = arrangement.kind == "shared" and "preview" not in arrangement.widths
    if is_hidden and not session.field:
        session.enter("preview")


def _switch_format(session: Session) -> None:
    _show_preview(session)
    session.preview.format = other_format(session.preview.format)


def _toggle_ids(session: Session) -> None:
    _show_preview(session)
    session.preview.hide_ids = not session.preview.hide_ids


def _toggle_exact(session: Session) -> None:
    _show_preview(session)
    session.preview.is_exact = not session.preview.is_exact


def _shows_json(session: Session) -> bool:
    return session.explanation is None


def _go_to_side(session: Session, *, expected: bool) -> None:
    """Select the prompt or the expected response, which the preview then follows."""
    view = session.view
    assert view is not None
    if expected:
        turns = view.turns("expected")
        path = turns[0].path if turns else side_path(view, "output")
    else:
        turns = view.turns("prompt")
        path = turns[0].path if turns else side_path(view, "inputs")
    session.select_in_case(path, FIRST_TAB)


def _go_to_other_side(session: Session) -> None:
    assert session.view is not None
    row = session.row
    if row and row.turn:
        _go_to_side(session, expected=row.turn.section != "expected")
    else:
        inputs = side_path(session.view, "inputs")
        is_on_inputs = bool(row and row.path and row.path[:1] == inputs)
        _go_to_side(session, expected=is_on_inputs)


def _toggle_preview_folding(session: Session) -> None:
    session.preview.unfolded = not session.preview.unfolded


def _toggle_row_folding(session: Session) -> None:
    path = session.row.path if session.row else None
    session.unfolded ^= {(session.document.selection.case, path)}


def _toggle_zoom(session: Session) -> None:
    session.is_zoomed = not session.is_zoomed


def _switch_right_pane(session: Session) -> None:
    if session.app.right_pane == "preview":
        session.app.use_right_pane("cases")
        session.say("The list of cases stays beside the conversation, also after a restart.")
    else:
        session.app.use_right_pane("preview")
        session.enter("outline")


def _toggle_preview_pane(session: Session) -> None:
    session.pane = "outline" if session.pane == "preview" else "preview"


async def _choose_theme(session: Session) -> None:
    themes = session.app.available_themes
    options = []
    # Textual's own two themes come first.
    for name in sorted(themes, key=lambda name: (not name.startswith("textual-"), name)):
        label = f"{name} (current)" if name == session.app.theme else name
        options.append(Option(label, name, detail="dark" if themes[name].dark else "light"))
    chosen = await session.ask(Choose("Theme", options, filter_hint="type to filter"))
    if chosen:
        session.app.use_theme(chosen)


ACTIONS: Actions = (
    Action(
        "preview_format",
        "",
        "Preview as v1 or as legacy",
        _switch_format,
        scopes=PANES | FIELD,
        hint="v1/legacy",
        applies=_shows_json,
        words="json, switch format",
        meaning="view",
    ),
    Action(
        "peek",
        "f4",
        "Watch the preview while typing, when panes are tabs",
        _toggle_preview_pane,
        scopes=FIELD,
        hint="Preview",
        available=lambda session: session.shows_one_pane,
    ),
    Action(
        "exact_text",
        "",
        "Show the exact saved text in the preview, or the readable form",
        _toggle_exact,
        scopes=PANES,
        hint="Exact text",
        applies=_shows_json,
        words="raw json, source, file",
    ),
    Action(
        "show_other_side",
        "enter",
        "Go from the messages to the expected response, or back",
        _go_to_other_side,
        scopes=PREVIEW,
        hint="Jump",
        available=lambda session: session.view and _shows_json(session),
        meaning="open",
    ),
    Action(
        "show_inputs",
        "",
        "Go to the prompt or the inputs",
        partial(_go_to_side, expected=False),
        available=lambda session: session.view,
        words="messages",
    ),
    Action(
        "show_expected",
        "",
        "Go to the expected response or output",
        partial(_go_to_side, expected=True),
        available=lambda session: session.view,
        words="uipath__agent_response_messages",
    ),
    Action(
        "toggle_ids",
        "i",
        "Hide or show ids and timestamps in the preview",
        _toggle_ids,
        scopes=PANES,
        hint="Ids",
        applies=_shows_json,
        words="uuid",
    ),
    Action(
        "fold",
        "space",
        "Unfold or fold the selected row",
        _toggle_row_folding,
        scopes=OUTLINE,
        words="expand, collapse",
        meaning="fold",
    ),
    Action(
        "fold_preview",
        "space",
        "Unfold or fold copies and big values in the preview",
        _toggle_preview_folding,
        scopes=PREVIEW,
        hint="Unfold",
        applies=_shows_json,
        words="expand, collapse",
        meaning="fold",
    ),
    Action(
        "right_pane",
        "",
        "Keep the list of cases or the preview on the right",
        _switch_right_pane,
        available=lambda session: session.arrangement.kind == "shared",
        words="case list, sidebar, layout, hide the preview, show the preview",
    ),
    Action("zoom", "", "Zoom the pane", _toggle_zoom, words="maximize, full screen"),
    Action("theme", "", "Change the theme…", _choose_theme, words="colors, colours, appearance"),
    Action(
        "dark_theme",
        "",
        "Use the dark theme",
        lambda session: session.app.use_theme("textual-dark"),
        words="dark, dark mode, night, black",
    ),
    Action(
        "light_theme",
        "",
        "Use the light theme",
        lambda session: session.app.use_theme("textual-light"),
        words="light, light mode, day, white",
    ),
)


FEATURE = Feature("View and help", ACTIONS)
