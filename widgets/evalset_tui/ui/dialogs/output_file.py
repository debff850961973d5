"""Asking where to write a file that is not a set."""

import os
from pathlib import Path
from typing import Any

from textual.app import App

from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import confirm_replace
from evalset_tui.ui.dialogs.paths import PathSuggester, check_file_path, parse_path


async def ask_output_file(app: App[Any], title: str, suggested: str) -> Path | None:
    """None if the user cancels, or keeps the file that is there."""

    def check(answer: str) -> str | None:
        if parse_path(answer).suffix.lower() == ".json":  # it could replace a set
            return "This is not JSON. Choose a name that does not end in .json."
        return check_file_path(answer)

    question = Ask(title, "Path", suggested, check=check, suggester=PathSuggester())
    if (answer := await app.push_screen_wait(question)) is None:
        return None
    path = parse_path(answer)
    if os.path.exists(path) and not await app.push_screen_wait(confirm_replace(path)):
        return None
    return path
