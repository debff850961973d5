"""Keep a long-running process in its working folder.

git deletes and recreates folders when it switches branches. A process stays in the deleted one,
where every relative path fails.
"""

import os
from contextlib import suppress
from pathlib import Path

_folder_and_parents: list[Path] = []


def remember_working_folder() -> None:
    try:
        folder = Path.cwd()
    except FileNotFoundError:
        folder = Path.home()
    _folder_and_parents[:] = [folder, *folder.parents]
    reenter_working_folder()


def reenter_working_folder() -> None:
    """Enter the remembered folder again, or its nearest parent while it does not exist."""
    for folder in _folder_and_parents:
        with suppress(OSError):
            os.chdir(folder)
            return


def working_folder() -> Path:
    reenter_working_folder()
    return Path.cwd()


def short_path(path: Path) -> Path:
    """Make a path relative to the working folder, if it is inside that folder."""
    folder = working_folder()
    return path.relative_to(folder) if path.is_relative_to(folder) else path
