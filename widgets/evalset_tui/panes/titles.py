"""Makes the text in the panes' borders. To fit, it drops padding or parts, but cuts no word."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TypeAlias

from rich.cells import cell_len
from textual.content import Content
from textual.style import Style

from evalset._base.text import one_line
from evalset._json.values import JsonPath, path_text
from evalset_tui.shell.session import Session
from evalset_tui.ui.wrap import fit

Tabs: TypeAlias = tuple[tuple[str, str], ...]  # the name and the title of each tab

_PADDING = "  "  # between tabs
_LINK_SEPARATOR = " · "


def fits_with_padding(tabs: Tabs, room: int) -> bool:
    return len(_PADDING.join(title for _, title in tabs)) <= room


@lru_cache(maxsize=16)
def tab_strip(tabs: Tabs, active: str, is_current: bool, room: int) -> Content:
    """Draw clickable tabs. `is_current` says whether their pane has the focus."""
    parts = []
    for name, title in tabs:
        is_active = name == active
        is_focused = is_active and is_current  # shows the focus without colour too
        is_marked = is_active and not is_current and len(tabs) > 1
        style = Style(bold=is_active, reverse=is_focused, underline=is_marked)
        parts.append(Content(title).stylize(style + Style.from_meta({"tab": name})))
    return Content(_PADDING if fits_with_padding(tabs, room) else " ").join(parts)


def preview_title(session: Session, path: JsonPath, room: int) -> Content:
    """Say what the preview shows, and where in the case it is."""
    is_current = session.pane == "preview"
    if session.explanation:
        name = fit(session.explanation.title, room).rstrip()
        return _path_title(name, short_name=name, path=(), is_current=is_current, room=room)
    format = session.preview.format
    if format == session.document.format:
        name = f"{format} JSON"
    elif format == "v1":
        name = f"Migrated to {format}"
    else:
        name = f"Converted to {format}"
    return _path_title(name, format, path, is_current, room)


@lru_cache(maxsize=4)
def _path_title(name: str, short_name: str, path: JsonPath, is_current: bool, room: int) -> Content:
    style = Style(bold=True, reverse=is_current) + Style.from_meta({"tab": "preview"})
    for bold_part, rest in _possible_titles(name, short_name, _path_steps(path)):
        if cell_len(bold_part + rest) <= room:
            return Content(bold_part).stylize(style) + Content(rest)
    return Content(name).stylize(style)


def _path_steps(path: JsonPath) -> list[str]:
    """List the keys of a path. An index is joined to the key before it, as in "messages[2]"."""
    steps: list[str] = []
    for step in path:
        if isinstance(step, int) and steps:
            steps[-1] += path_text((step,))
        else:
            steps.append(one_line(str(step)))
    return steps


def _possible_titles(name: str, short_name: str, steps: list[str]) -> Iterator[tuple[str, str]]:
    """Yield the bold part and the rest of each way to write the title, the fullest first."""
    for dropped in range(len(steps)):
        shown_path = " › ".join(steps[dropped:])
        if dropped:
            shown_path = "… " + shown_path
        if shown_path:
            yield name, f": {shown_path}"
            yield short_name, f": {shown_path}"
    if steps:
        yield short_name, f": {steps[-1]}"
        yield steps[-1], ""


def preview_links(session: Session, room: int) -> Content:
    """Make buttons for the parts of the preview that people look for."""
    links = []
    if session.view:
        links.append(("show_inputs", "messages" if session.view.is_conversation else "inputs"))
        links.append(("show_expected", "expected"))
    key = session.key("exact_text", "outline")
    other_mode = "readable" if session.preview.is_exact else "exact text"
    links.append(("exact_text", f"{key} {other_mode}" if len(key) == 1 else other_mode))
    return _links(tuple(links), room)


def list_links(session: Session, room: int) -> Content:
    """Make the button that chooses between the list and the preview."""
    is_kept = session.app.right_pane == "cases"
    text = "show the preview here" if is_kept else "keep the list here"
    return _links((("right_pane", text),), room)


@lru_cache(maxsize=4)
def _links(links: tuple[tuple[str, str], ...], room: int) -> Content:
    """Draw as many links as fit. Each link is the id of an action, and a text."""
    while links and len(_LINK_SEPARATOR.join(text for _, text in links)) > room:
        links = links[:-1]
    parts = []
    for action_id, text in links:
        style = Style(underline=True) + Style.from_meta({"action_id": action_id})
        parts.append(Content(text).stylize(style))
    return Content(_LINK_SEPARATOR).join(parts)
