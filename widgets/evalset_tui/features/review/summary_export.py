"""Copying the summary, or writing it to a file."""

import os

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError
from evalset._features.diff.summary import summary
from evalset_tui.features.review.state import ReviewState
from evalset_tui.shell.session import Host
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.confirmations import confirm_replace
from evalset_tui.ui.dialogs.paths import PathSuggester, check_file_path, parse_path


def copy_summary(app: Host, review: ReviewState) -> str:
    if app.copy(summary(review.sets, review.baseline)):
        return "Copied the summary as Markdown."
    key = app.keymap.key("review_write")
    return f"Asked the terminal to copy the summary. If it did not, {key} writes it to a file."


async def write_summary(app: Host, review: ReviewState) -> str:
    if app.read_only:
        key = app.keymap.key("review_copy")
        raise EvalSetError(f"Nothing is written under --read-only. {key} copies the summary.")

    def check(answer: str) -> str | None:
        if parse_path(answer).suffix.lower() == ".json":
            return "The summary is Markdown. Choose a name that does not end in .json."
        return check_file_path(answer)

    question = Ask("Write the summary", "Path", "review.md", check=check, suggester=PathSuggester())
    if (answer := await app.ask(question)) is None:
        return ""
    if os.path.exists(path := parse_path(answer)) and not await app.ask(confirm_replace(path)):
        return ""
    write_atomically(path, [summary(review.sets, review.baseline).encode("utf-8")])
    return f"Wrote the summary to {path}."
