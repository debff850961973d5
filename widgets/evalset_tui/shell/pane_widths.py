"""Decides where the panes are, and how wide they are.

The conversation never moves while the user goes from pane to pane. On a wide screen, the list of
cases is docked on its left. Otherwise the list shares the column on its right with the preview.
"""

from typing import Literal, NamedTuple

SIDE_BY_SIDE_FROM = 90  # columns; below this, one pane fills the screen
_MIN_OUTLINE_WIDTH = 49  # columns that the titles of the tabs need
_COMFORTABLE_WIDTH = 104  # columns for the conversation and the preview together
_ENOUGH_FOR_LIST = 40  # longer names are shortened


class Arrangement(NamedTuple):
    # "single" shows one pane at a time. "shared" puts the list above the preview. "docked" puts
    # all three panes in a row.
    kind: Literal["single", "shared", "docked"]
    widths: dict[str, int]  # It has only the panes that are on screen.


def side_by_side(
    columns: int, list_width: int, *, wants_list: bool, wants_preview: bool
) -> Arrangement:
    """Arrange the panes on a screen of at least `SIDE_BY_SIDE_FROM` columns."""
    spare = columns - _COMFORTABLE_WIDTH
    if spare >= min(list_width, _ENOUGH_FOR_LIST):
        list_width = min(list_width, spare)
        room = columns - list_width
        outline = room // 2
        widths = {"cases": list_width, "outline": outline, "preview": room - outline}
        return Arrangement("docked", widths)
    outline = max(columns // 2, _MIN_OUTLINE_WIDTH)
    widths = {"outline": outline}
    if wants_list:
        widths["cases"] = columns - outline
    if wants_preview:
        widths["preview"] = columns - outline
    return Arrangement("shared", widths)
