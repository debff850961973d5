"""Asks for paths, and reads, completes and checks them as people type them."""

import os
import re
from pathlib import Path
from typing import Any

from textual.app import App
from textual.suggester import Suggester

from evalset._base.working_folder import working_folder
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import confirm_replace

# No path can hold these characters. U+DC80 to U+DCFF are allowed, because Python uses them for
# undecodable bytes in file names.
_INVALID_CHARACTERS = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")


class PathSuggester(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        folder, start = os.path.split(value)
        try:
            for path in sorted(parse_path(folder).iterdir()):
                if start and path.name.startswith(start):
                    ending = os.sep if path.is_dir() else ""
                    return value + path.name[len(start) :] + ending
        except (OSError, ValueError):
            pass
        return None


def parse_path(text: str, folder: Path | None = None) -> Path:
    """Read a typed or pasted path. `~` works, and the quotes of "Copy as path" are dropped.

    The result is absolute, because git can delete the working folder while the editor runs.
    A name alone is in `folder`, if one is given.
    """
    start = working_folder()
    if folder and not os.path.dirname(text):
        start /= folder
    cleaned = _INVALID_CHARACTERS.sub("", text.strip('"'))
    return start / os.path.expanduser(cleaned)


def check_file_path(answer: str) -> str | None:
    """Say why a typed path cannot name a file to write. Return None if it can."""
    path = parse_path(answer)
    if os.path.isdir(path):
        return "That is a folder: add a file name."
    if not os.path.isdir(path.parent):
        return f"There is no folder {path.parent}."
    return None


def parse_set_path(answer: str, folder: Path) -> Path:
    """Return where to write a set. A name alone goes in `folder`.

    A new name without an extension gets ".json", because only such files are listed as sets.
    """
    path = parse_path(answer, folder)
    is_complete = path.suffix[1:].isalpha() or os.path.lexists(path)
    return path if is_complete else path.with_name(f"{path.name}.json")


def path_question(folder: Path) -> str:
    return f"Its path, or a name for a file in {os.path.abspath(working_folder() / folder)}"


async def ask_output_file(app: App[Any], title: str, suggested: str) -> Path | None:
    """Ask where to write a file that is not a set.

    Return None if the user cancels, or keeps the file that is there.
    """

    def check(answer: str) -> str | None:
        if parse_path(answer).suffix.lower() == ".json":  # it could replace a set
            return "This is not JSON. Choose a name that does not end in .json."
        return check_file_path(answer)

    question = Ask(title, "Path", initial=suggested, check=check, suggester=PathSuggester())
    answer = await app.push_screen_wait(question)
    if answer is None:
        return None
    path = parse_path(answer)
    if os.path.exists(path) and not await app.push_screen_wait(confirm_replace(path)):
        return None
    return path
