"""Which panes are on screen, and how wide each is.

The conversation and the preview come first. The list of cases stays beside them only if all three
have room. Otherwise it is a drawer, which takes its room from the preview while it is open.
"""

SIDE_BY_SIDE_FROM = 90  # columns; below this, one pane fills the screen
_LEAST_OUTLINE = 49  # for the titles of its tabs
_LEAST_PREVIEW = 41
_COMFORTABLE = 104  # for the conversation and the preview together


def is_list_docked(columns: int, list_width: int) -> bool:
    return columns - list_width >= _COMFORTABLE


def pane_widths(columns: int, list_width: int, *, is_drawer_open: bool) -> dict[str, int]:
    """By pane, for a screen of at least `SIDE_BY_SIDE_FROM` columns."""
    widths = {}
    if is_drawer_open or is_list_docked(columns, list_width):
        widths["cases"] = min(list_width, columns - _LEAST_OUTLINE)
    room = columns - sum(widths.values())
    if room < _LEAST_OUTLINE + _LEAST_PREVIEW:
        return widths | {"outline": room}
    outline = max(room // 2, _LEAST_OUTLINE)
    return widths | {"outline": outline, "preview": room - outline}
