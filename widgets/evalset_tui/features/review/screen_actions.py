"""The actions of the review screen. The screen itself is imported only when it opens."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from evalset_tui.shell.actions import Action, HandlerResult

if TYPE_CHECKING:
    from evalset._features.diff.review import BaselineKind
    from evalset_tui.features.review.screen import ReviewScreen


MIGRATE_WORDS = "convert, migration, upgrade, v1, legacy"


def _in_set(screen: ReviewScreen) -> bool:
    return screen.review.item.reviewed is not None


def _in_summary(screen: ReviewScreen) -> bool:
    return not _in_set(screen)


def _can_revert(screen: ReviewScreen) -> bool:
    return _in_set(screen) and _shows_edits(screen)


def _has_json(screen: ReviewScreen) -> bool:
    return screen.review.item.has_json


def _shows_edits(screen: ReviewScreen) -> bool:
    """Tell whether the review shows edits, and not a conversion."""
    return screen.review.baseline.kind != "conversion"


def _can_migrate(screen: ReviewScreen) -> bool:
    return not _shows_edits(screen) and any(
        reviewed.across_formats for reviewed in screen.review.sets
    )


def _has_changes(screen: ReviewScreen) -> bool:
    """Tell whether there may be changes to step through. A conversion usually has none."""
    return _shows_edits(screen) or bool(screen.review.differing_cases)


def _toggle_json(screen: ReviewScreen) -> None:
    view = screen.review.view
    screen.review.change_view(view._replace(as_json=not view.as_json))


def _toggle_ids(screen: ReviewScreen) -> None:
    view = screen.review.view
    screen.review.change_view(view._replace(shows_ids=not view.shows_ids))


def _copy(screen: ReviewScreen) -> None:
    from evalset_tui.features.review.summary_page import copy_summary

    copy_summary(screen.session, screen.review.summary)


async def _write(screen: ReviewScreen) -> None:
    from evalset_tui.features.review.summary_page import write_summary

    await write_summary(screen.session, screen.review.summary)


def _action(
    id: str,
    keys: str | None,
    title: str,
    run: Callable[[ReviewScreen], HandlerResult],
    hint: str = "",
    useful: Callable[[ReviewScreen], bool] | None = None,
    **traits: Any,
) -> Action[ReviewScreen]:
    """Make an action that works only on the review screen."""
    return Action(
        id, keys, title, run, scopes=frozenset({"review"}), hint=hint, useful=useful, **traits
    )


def _compare_action(kind: BaselineKind, key: str, what: str) -> Action[ReviewScreen]:
    title = f"Compare with {what}"
    return _action(f"review_with_{kind}", key, title, lambda screen: screen.compare_with(kind))


SCREEN_ACTIONS = (
    _action(
        "migrate",
        None,
        "Migrate to v1, or write the conversion that is shown…",
        lambda screen: screen.migrate(),
        hint="Migrate",
        useful=_can_migrate,
        words=MIGRATE_WORDS,
        is_edit=True,
    ),
    _action(
        "migrate_project",
        None,
        "Migrate or convert the whole project…",
        lambda screen: screen.preview_project(),
        words=MIGRATE_WORDS,
        is_edit=True,
    ),
    _action(
        "review_view",
        "v",
        "Show the two formats as JSON or as transcripts",
        _toggle_json,
        hint="JSON",
        available=_has_json,
        meaning="view",
    ),
    _action(
        "toggle_ids",
        None,
        "Hide or show ids and timestamps in the JSON",
        _toggle_ids,
        hint="Ids",
        available=lambda screen: _has_json(screen) and screen.review.view.as_json,
    ),
    _action(
        "review_next",
        "> f8",
        "Next change, in any case or set",
        lambda screen: screen.review.step(1),
        hint="Next",
        useful=lambda screen: _in_set(screen) and _has_changes(screen),
        meaning="next",
    ),
    _action(
        "review_previous",
        "<",
        "Previous change",
        lambda screen: screen.review.step(-1),
        hint="Previous",
        useful=_has_changes,
        meaning="previous",
    ),
    _action(
        "next_case", None, "Next case", lambda screen: screen.review.go(screen.review.cursor + 1)
    ),
    _action(
        "previous_case",
        None,
        "Previous case",
        lambda screen: screen.review.go(screen.review.cursor - 1),
    ),
    _action(
        "review_down",
        "pagedown",
        "Scroll both sides down",
        lambda screen: screen.versions.turn_page(1),
    ),
    _action(
        "review_up", "pageup", "Scroll both sides up", lambda screen: screen.versions.turn_page(-1)
    ),
    _action(
        "review_hide",
        "space",
        "Hide or show what is identical",
        lambda screen: screen.toggle_identical(),
        words="unchanged, same, context",
        meaning="fold",
    ),
    _action(
        "review_revert",
        "delete",
        "Revert the change",
        lambda screen: screen.revert(whole=False),
        hint="Revert",
        useful=_can_revert,
        words="restore, discard",
        meaning="delete",
        is_edit=True,
        is_destructive=True,
    ),
    _action(
        "review_revert_case",
        "shift+delete",
        "Revert the whole case",
        lambda screen: screen.revert(whole=True),
        hint="Revert case",
        useful=_can_revert,
        words="restore, discard",
        meaning="discard",
        is_edit=True,
        is_destructive=True,
    ),
    _action("undo", None, "Undo", lambda screen: screen.undo_or_redo("undo"), is_edit=True),
    _action("redo", None, "Redo", lambda screen: screen.undo_or_redo("redo"), is_edit=True),
    _action(
        "review_edit",
        "enter",
        "Edit here",
        lambda screen: screen.edit(),
        hint="Edit",
        useful=_in_set,
        meaning="open",
        is_edit=True,
    ),
    _action(
        "save",
        None,
        "Save",
        lambda screen: screen.save(),
        hint="Save",
        useful=_shows_edits,
        words="write",
        is_edit=True,
    ),
    _compare_action("git", "1", "git"),
    _compare_action("saved", "2", "the saved file"),
    _compare_action("conversion", "3", "the conversion to the other format"),
    _action(
        "review_revision",
        "",
        "Compare with another git revision…",
        lambda screen: screen.ask_revision(),
        words="diff, commit, branch, tag",
    ),
    _action(
        "review_folder",
        "",
        "Review every set below a folder…",
        lambda screen: screen.ask_folder(),
        words="project, directory",
    ),
    _action(
        "review_summary",
        "",
        "Go to the summary",
        lambda screen: screen.review.go(len(screen.review.items) - 1),  # it is the last item
        hint="Summary",
        useful=_in_set,
    ),
    _action(
        "review_copy",
        "y ctrl+c",
        "Copy the summary as Markdown",
        _copy,
        hint="Copy",
        useful=_in_summary,
        words="clipboard, pull request",
        meaning="copy",
    ),
    _action(
        "review_write",
        "",
        "Write the summary to a file…",
        _write,
        hint="Write",
        useful=_in_summary,
        words="export, markdown",
        is_edit=True,
    ),
    _action(
        "review_close",
        "escape q",
        "Close the review",
        lambda screen: screen.close("close"),
        hint="Close",
        meaning="close",
    ),
)
