"""The text in the panes' borders. To fit, it drops padding or parts, and never cuts a word."""

from functools import lru_cache

from rich.cells import cell_len
from textual.content import Content
from textual.style import Style

from evalset._base.text import one_line
from evalset._json.values import JsonPath, path_text
from evalset_tui.shell.session import Session
from evalset_tui.ui.wrap import fit

_PADDING = "  "  # between tabs


def fits_with_padding(tabs: tuple[tuple[str, str], ...], room: int) -> bool:
    return len(_PADDING.join(title for _, title in tabs)) <= room


@lru_cache(maxsize=16)
def tab_strip(
    tabs: tuple[tuple[str, str], ...], active: str, is_current: bool, room: int
) -> Content:
    """`tabs` has each tab's name and title."""
    parts = []
    for name, title in tabs:
        is_active = name == active
        is_focused = is_active and is_current  # shows the focus without colour too
        is_marked = is_active and not is_current and len(tabs) > 1
        style = Style(bold=is_active, reverse=is_focused, underline=is_marked)
        parts.append(Content(title).stylize(style + Style.from_meta({"tab": name})))
    return Content(_PADDING if fits_with_padding(tabs, room) else " ").join(parts)


def preview_title(session: Session, path: JsonPath, room: int) -> Content:
    """What the preview shows, and where in the case it is."""
    if session.explanation:
        name = fit(session.explanation.title, room).rstrip()
        return _path_title(name, name, (), session.pane == "preview", room)
    format = session.preview.format
    verb = "Migrated to" if format == "v1" else "Converted to"
    name = f"{format} JSON" if format == session.document.format else f"{verb} {format}"
    return _path_title(name, format, path, session.pane == "preview", room)


@lru_cache(maxsize=4)
def _path_title(name: str, short_name: str, path: JsonPath, is_current: bool, room: int) -> Content:
    steps: list[str] = []
    for step in path:
        if isinstance(step, int) and steps:
            steps[-1] += path_text((step,))
        else:
            steps.append(one_line(str(step)))
    ends = [" › ".join(steps), *("… " + " › ".join(steps[at:]) for at in range(1, len(steps)))]
    choices = [(lead, f": {end}") for end in ends if end for lead in (name, short_name)]
    choices += [(short_name, f": {step}") for step in steps[-1:]]
    choices += [(step, "") for step in steps[-1:]]
    fitting = (each for each in choices if cell_len("".join(each)) <= room)
    lead, rest = next(fitting, (name, ""))
    style = Style(bold=True, reverse=is_current) + Style.from_meta({"tab": "preview"})
    return Content(lead).stylize(style) + Content(rest)


def preview_links(session: Session, room: int) -> Content:
    """Buttons for the parts of the preview that people look for."""
    exact = session.key("exact_text", "outline")
    mode = "readable" if session.preview.is_exact else "exact text"
    links = [("exact_text", f"{exact} {mode}" if len(exact) == 1 else mode)]
    if session.view:
        inputs = "messages" if session.view.is_conversation else "inputs"
        links = [("show_inputs", inputs), ("show_expected", "expected"), *links]
    return _links(tuple(links), room)


def list_links(session: Session, room: int) -> Content:
    """The button that chooses between the list and the preview."""
    is_kept = session.app.right_pane == "cases"
    text = "show the preview here" if is_kept else "keep the list here"
    return _links((("right_pane", text),), room)


@lru_cache(maxsize=4)
def _links(links: tuple[tuple[str, str], ...], room: int) -> Content:
    while sum(len(text) + 3 for _, text in links) - 3 > room:
        links = links[:-1]
    return Content(" · ").join(
        Content(text).stylize(Style(underline=True) + Style.from_meta({"action_id": action_id}))
        for action_id, text in links
    )
