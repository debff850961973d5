"""Locate the past runs of a set in the user's cache folder."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_path


def runs_folder(set_path: Path) -> Path:
    return _cache_folder() / "runs" / _digest(set_path)


def run_files(set_path: Path) -> list[Path]:
    """List the files of the set's runs, newest first."""
    try:
        return sorted(runs_folder(set_path).glob("[0-9]*.gz"), reverse=True)
    except OSError:
        return []


def old_scores_file(set_path: Path) -> Path:
    """Return the file in which the first release kept each case's last score."""
    return _cache_folder() / "scores" / f"{_digest(set_path)}.json"


def _cache_folder() -> Path:
    return user_cache_path("evalset", appauthor=False)


def _digest(set_path: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.realpath(set_path))).hexdigest()[:32]
