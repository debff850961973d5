"""Copying the summary, or writing it to a file."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._features.review.summary import summary
from evalset._json.files import write_atomically
from evalset_tui.dialogs.ask import Ask, PathSuggester, typed_path
from evalset_tui.dialogs.choose import Choose, Option
from evalset_tui.dialogs.reading import Paragraph
from evalset_tui.review.session import Session

if TYPE_CHECKING:
    from evalset_tui.app import EvalsetApp


def copy_summary(app: EvalsetApp, session: Session) -> str:
    if app.copy(summary(session.subjects, session.baseline)):
        return "Copied the summary as Markdown."
    return "Asked the terminal to copy the summary. If it did not, w writes it to a file."


async def write_summary(app: EvalsetApp, session: Session) -> str:
    if app.read_only:
        raise EvalSetError("Nothing is written under --read-only. c copies the summary.")

    def check(answer: str) -> str | None:
        path = typed_path(answer)
        if os.path.isdir(path):
            return "That is a folder: add a file name."
        if path.suffix.lower() == ".json":
            return "The summary is Markdown: it must not take the place of a set."
        return None if os.path.isdir(path.parent) else f"There is no folder {path.parent}."

    question = Ask("Write the summary", "Path", "review.md", check=check, suggester=PathSuggester())
    if (answer := await app.ask(question)) is None:
        return ""
    if os.path.exists(path := typed_path(answer)):
        options = [Option("Cancel", False, "c"), Option("Replace it", True, "r")]
        if not await app.ask(Choose("Replace the file?", options, [Paragraph(f"{path} exists.")])):
            return ""
    write_atomically(path, [summary(session.subjects, session.baseline).encode("utf-8")])
    return f"Wrote the summary to {path}."
