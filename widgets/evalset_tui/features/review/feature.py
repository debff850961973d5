"""Registers the commands that open the review, and the keys of its screen."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from evalset_tui.shell.actions import Action, HandlerResult
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Actions, Session

if TYPE_CHECKING:
    from evalset._features.diff.review import BaselineKind
    from evalset_tui.features.review.screen import ReviewScreen


async def _review(session: Session, kind: BaselineKind | None = None) -> None:
    from evalset_tui.features.review.flow import start

    await start(session, kind)


ACTIONS: Actions = (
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


def _in_set(screen: ReviewScreen) -> bool:
    return screen.review.item.reviewed is not None


def _in_summary(screen: ReviewScreen) -> bool:
    return not _in_set(screen)


def _can_revert(screen: ReviewScreen) -> bool:
    return _in_set(screen) and screen.review.baseline.kind != "conversion"


def _key(
    id: str,
    keys: str | None,
    title: str,
    run: Callable[[ReviewScreen], HandlerResult],
    hint: str = "",
    useful: Callable[[ReviewScreen], bool] | None = None,
) -> Action[ReviewScreen]:
    return Action(id, keys, title, run, frozenset({"review"}), hint, useful=useful)


def _compare_key(kind: BaselineKind, key: str, what: str) -> Action[ReviewScreen]:
    return _key(f"review_with_{kind}", key, f"Compare with {what}", lambda s: s.compare_with(kind))


SCREEN_ACTIONS = (
    _key(
        "review_next",
        "n f8",
        "Next change, in any case or set",
        lambda s: s.review.step(1),
        "Next",
        _in_set,
    ),
    _key("review_previous", "p N", "Previous change", lambda s: s.review.step(-1), "Previous"),
    _key("next_case", None, "Next case", lambda s: s.review.go(s.review.cursor + 1)),
    _key("previous_case", None, "Previous case", lambda s: s.review.go(s.review.cursor - 1)),
    _key("review_down", "pagedown space", "Scroll both sides down", lambda s: s.turn_page(1)),
    _key("review_up", "pageup", "Scroll both sides up", lambda s: s.turn_page(-1)),
    _key("review_hide", "h", "Hide or show what is identical", lambda s: s.toggle_identical()),
    _key(
        "review_revert", "r", "Revert the change", lambda s: s.revert(False), "Revert", _can_revert
    ),
    _key(
        "review_revert_case",
        "R",
        "Revert the whole case",
        lambda s: s.revert(True),
        "Revert case",
        _can_revert,
    ),
    _key("undo", None, "Undo", lambda s: s.undo_or_redo("undo")),
    _key("redo", None, "Redo", lambda s: s.undo_or_redo("redo")),
    _key("review_edit", "e enter", "Edit here", lambda s: s.edit(), "Edit", _in_set),
    _key("save", None, "Save", lambda s: s.save(), "Save"),
    _compare_key("git", "1", "git"),
    _compare_key("saved", "2", "the saved file"),
    _compare_key("conversion", "3", "the conversion to the other format"),
    _key("review_revision", "g", "Compare with another git revision…", lambda s: s.ask_revision()),
    _key("review_folder", "f", "Review every set below a folder…", lambda s: s.ask_folder()),
    _key(
        "review_summary",
        "s",
        "Go to the summary",
        lambda s: s.review.go(len(s.review.items)),
        "Summary",
        _in_set,
    ),
    _key(
        "review_copy", "c", "Copy the summary as Markdown", lambda s: s.copy(), "Copy", _in_summary
    ),
    _key(
        "review_write",
        "w",
        "Write the summary to a file…",
        lambda s: s.write(),
        "Write",
        _in_summary,
    ),
    _key("review_close", "escape q", "Close the review", lambda s: s.leave("close"), "Close"),
)
FEATURE = Feature("Review", (*ACTIONS, *SCREEN_ACTIONS))
