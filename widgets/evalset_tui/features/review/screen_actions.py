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
    return _in_set(screen) and _is_edited(screen)


def _has_json(screen: ReviewScreen) -> bool:
    return screen.review.item.has_json


def _is_edited(screen: ReviewScreen) -> bool:
    """A conversion is not an edit, and mostly has no changes to step through."""
    return screen.review.baseline.kind != "conversion"


def _has_changes(screen: ReviewScreen) -> bool:
    return _is_edited(screen) or bool(screen.review.differing)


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


def _key(
    id: str,
    keys: str | None,
    title: str,
    run: Callable[[ReviewScreen], HandlerResult],
    hint: str = "",
    useful: Callable[[ReviewScreen], bool] | None = None,
    **traits: Any,
) -> Action[ReviewScreen]:
    return Action(id, keys, title, run, frozenset({"review"}), hint, useful=useful, **traits)


def _compare_key(kind: BaselineKind, key: str, what: str) -> Action[ReviewScreen]:
    return _key(f"review_with_{kind}", key, f"Compare with {what}", lambda s: s.compare_with(kind))


SCREEN_ACTIONS = (
    _key(
        "migrate",
        None,
        "Migrate to v1, or write the conversion that is shown…",
        lambda s: s.migrate(),
        "Migrate",
        lambda s: not _is_edited(s) and any(e.is_across for e in s.review.sets),
        words=MIGRATE_WORDS,
        is_edit=True,
    ),
    _key(
        "migrate_project",
        None,
        "Migrate or convert the whole project…",
        lambda s: s.preview_project(),
        words=MIGRATE_WORDS,
        is_edit=True,
    ),
    _key(
        "review_view",
        "v",
        "Show the two formats as JSON or as transcripts",
        _toggle_json,
        "JSON",
        available=_has_json,
        meaning="view",
    ),
    _key(
        "toggle_ids",
        None,
        "Hide or show ids and timestamps in the JSON",
        _toggle_ids,
        "Ids",
        available=lambda s: _has_json(s) and s.review.view.as_json,
    ),
    _key(
        "review_next",
        "> f8",
        "Next change, in any case or set",
        lambda s: s.review.step(1),
        "Next",
        lambda s: _in_set(s) and _has_changes(s),
        meaning="next",
    ),
    _key(
        "review_previous",
        "<",
        "Previous change",
        lambda s: s.review.step(-1),
        "Previous",
        _has_changes,
        meaning="previous",
    ),
    _key("next_case", None, "Next case", lambda s: s.review.go(s.review.cursor + 1)),
    _key("previous_case", None, "Previous case", lambda s: s.review.go(s.review.cursor - 1)),
    _key("review_down", "pagedown", "Scroll both sides down", lambda s: s.versions.turn_page(1)),
    _key("review_up", "pageup", "Scroll both sides up", lambda s: s.versions.turn_page(-1)),
    _key(
        "review_hide",
        "space",
        "Hide or show what is identical",
        lambda s: s.toggle_identical(),
        words="unchanged, same, context",
        meaning="fold",
    ),
    _key(
        "review_revert",
        "delete",
        "Revert the change",
        lambda s: s.revert(False),
        "Revert",
        _can_revert,
        words="restore, discard",
        meaning="delete",
        is_edit=True,
        is_destructive=True,
    ),
    _key(
        "review_revert_case",
        "shift+delete",
        "Revert the whole case",
        lambda s: s.revert(True),
        "Revert case",
        _can_revert,
        words="restore, discard",
        meaning="discard",
        is_edit=True,
        is_destructive=True,
    ),
    _key("undo", None, "Undo", lambda s: s.undo_or_redo("undo"), is_edit=True),
    _key("redo", None, "Redo", lambda s: s.undo_or_redo("redo"), is_edit=True),
    _key(
        "review_edit",
        "enter",
        "Edit here",
        lambda s: s.edit(),
        "Edit",
        _in_set,
        meaning="open",
        is_edit=True,
    ),
    _key("save", None, "Save", lambda s: s.save(), "Save", _is_edited, words="write", is_edit=True),
    _compare_key("git", "1", "git"),
    _compare_key("saved", "2", "the saved file"),
    _compare_key("conversion", "3", "the conversion to the other format"),
    _key(
        "review_revision",
        "",
        "Compare with another git revision…",
        lambda s: s.ask_revision(),
        words="diff, commit, branch, tag",
    ),
    _key(
        "review_folder",
        "",
        "Review every set below a folder…",
        lambda s: s.ask_folder(),
        words="project, directory",
    ),
    _key(
        "review_summary",
        "",
        "Go to the summary",
        lambda s: s.review.go(len(s.review.items)),
        "Summary",
        _in_set,
    ),
    _key(
        "review_copy",
        "y ctrl+c",
        "Copy the summary as Markdown",
        _copy,
        "Copy",
        _in_summary,
        words="clipboard, pull request",
        meaning="copy",
    ),
    _key(
        "review_write",
        "",
        "Write the summary to a file…",
        _write,
        "Write",
        _in_summary,
        words="export, markdown",
        is_edit=True,
    ),
    _key(
        "review_close",
        "escape q",
        "Close the review",
        lambda s: s.close("close"),
        "Close",
        meaning="close",
    ),
)
