"""Registers the commands that open the review or a migration."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from evalset_tui.features.review.screen_actions import MIGRATE_WORDS, SCREEN_ACTIONS
from evalset_tui.shell.actions import Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Actions, Session

if TYPE_CHECKING:
    from evalset._features.diff.review import BaselineKind
    from evalset._model.messages import Format


async def _review(session: Session, kind: BaselineKind | None = None) -> None:
    from evalset_tui.features.review.flow import start

    await start(session, kind)


async def _migrate(session: Session, target: Format = "v1", *, of_project: bool = False) -> None:
    from evalset_tui.features.review.flow import start_migration

    await start_migration(session, target, of_project=of_project)


ACTIONS: Actions = (
    Action(
        "migrate",
        "M",
        "Migrate this set to v1…",
        _migrate,
        hint="Migrate",
        applies=lambda session: session.document.format == "legacy",
        words=MIGRATE_WORDS,
        is_edit=True,
    ),
    Action(
        "convert_to_legacy",
        "",
        "Convert this set to legacy…",
        partial(_migrate, target="legacy"),
        hint="To legacy",
        available=lambda session: session.document.format == "v1",
        words="legacy, back to legacy, downgrade, studio web format",
        is_edit=True,
    ),
    Action(
        "migrate_project",
        "",
        "Migrate the whole project to v1…",
        partial(_migrate, of_project=True),
        words=f"{MIGRATE_WORDS}, all sets, solution",
        is_edit=True,
    ),
    Action(
        "review",
        "",
        "Review the changes",
        _review,
        hint="Review",
        useful=lambda session: session.document.can_undo,
        words="diff, compare, changes, summary, pull request",
    ),
    Action(
        "review_git",
        "",
        "Review against git",
        partial(_review, kind="git"),
        words="diff, commit, branch, pull request",
    ),
    Action(
        "review_saved",
        "",
        "Review against the saved file",
        partial(_review, kind="saved"),
        words="diff, unsaved, disk",
    ),
    Action(
        "review_conversion",
        "",
        "Review the conversion to the other format",
        partial(_review, kind="conversion"),
        words="diff, legacy, v1, losses",
    ),
)


FEATURE = Feature("Review", (*ACTIONS, *SCREEN_ACTIONS))
