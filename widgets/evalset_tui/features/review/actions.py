"""Opening the review."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Literal

from evalset_tui.shell.actions import Action

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen


async def _review(
    ui: EditorScreen, kind: Literal["git", "saved", "conversion"] | None = None
) -> None:
    from evalset_tui.features.review.flow import start

    await start(ui, kind)


ACTIONS = (
    Action("review", "D", "Review the changes", _review),
    Action("review_git", "", "Review against git", partial(_review, kind="git")),
    Action("review_saved", "", "Review against the saved file", partial(_review, kind="saved")),
    Action(
        "review_conversion",
        "",
        "Review the conversion to the other format",
        partial(_review, kind="conversion"),
    ),
)
