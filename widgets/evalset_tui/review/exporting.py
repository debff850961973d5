"""Copying the summary, or writing it to a file."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._features.review.summary import summary
from evalset._json.atomic import write_atomically
from evalset_tui.dialogs.ask import Ask
from evalset_tui.dialogs.paths import PathSuggester, typed_path, why_no_file
from evalset_tui.dialogs.questions import may_replace
from evalset_tui.review.session import Session

if TYPE_CHECKING:
    from evalset_tui.app import EvalsetApp


def copy_summary(app: EvalsetApp, session: Session) -> str:
    if app.copy(summary(session.subjects, session.baseline)):
        return "Copied the summary as Markdown."
    key = app.keymap.first("review_write")
    return f"Asked the terminal to copy the summary. If it did not, {key} writes it to a file."


async def write_summary(app: EvalsetApp, session: Session) -> str:
    if app.read_only:
        key = app.keymap.first("review_copy")
        raise EvalSetError(f"Nothing is written under --read-only. {key} copies the summary.")

    def check(answer: str) -> str | None:
        if typed_path(answer).suffix.lower() == ".json":
            return "The summary is Markdown: it must not take the place of a set."
        return why_no_file(answer)

    question = Ask("Write the summary", "Path", "review.md", check=check, suggester=PathSuggester())
    if (answer := await app.ask(question)) is None:
        return ""
    if os.path.exists(path := typed_path(answer)) and not await app.ask(may_replace(path)):
        return ""
    write_atomically(path, [summary(session.subjects, session.baseline).encode("utf-8")])
    return f"Wrote the summary to {path}."
