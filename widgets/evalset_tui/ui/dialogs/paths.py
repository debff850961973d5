"""Paths as people type them: reading, completing and checking them."""

import os
import re
from pathlib import Path
from typing import Any

from textual.app import App
from textual.suggester import Suggester

from evalset._base.working_folder import working_folder
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import confirm_replace

# U+DC80 to U+DCFF are kept: Python uses them for undecodable bytes in file names.
_IN_NO_PATH = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")


class PathSuggester(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        folder, start = os.path.split(value)
        try:
            paths = sorted(parse_path(folder).iterdir())
            match = next((path for path in paths if start and path.name.startswith(start)), None)
            if match is None:
                return None
            return value + match.name[len(start) :] + (os.sep if match.is_dir() else "")
        except (OSError, ValueError):
            return None


def parse_path(text: str, folder: Path | None = None) -> Path:
    """A path as typed or pasted: `~` works, and the quotes of "Copy as path" are dropped.

    The result is absolute, because git can delete the working folder while the editor runs.
    A name alone is in `folder`, if one is given.
    """
    start = folder if folder and not os.path.dirname(text) else ""
    return working_folder() / start / os.path.expanduser(_IN_NO_PATH.sub("", text.strip('"')))


def check_file_path(answer: str) -> str | None:
    """Why a typed path cannot name a file to write."""
    path = parse_path(answer)
    if os.path.isdir(path):
        return "That is a folder: add a file name."
    return None if os.path.isdir(path.parent) else f"There is no folder {path.parent}."


def set_path(answer: str, folder: Path) -> Path:
    """Where to write a set. A name alone goes in `folder`, and only a .json file is found again."""
    path = parse_path(answer, folder)
    is_complete = path.suffix[1:].isalpha() or os.path.lexists(path)
    return path if is_complete else path.with_name(f"{path.name}.json")


def path_question(folder: Path) -> str:
    return f"Its path, or a name for a file in {os.path.abspath(working_folder() / folder)}"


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
