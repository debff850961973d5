"""Where a set's past runs are kept: a file for each run, so that no writer changes another's."""

import hashlib
import os
import shutil
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from evalset._base.errors import os_errors

MAX_RUNS = 200
MAX_BYTES = 20_000_000
MAX_SETS = 100


def _cache() -> Path:
    return user_cache_path("evalset", appauthor=False)


def _digest(set_path: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.realpath(set_path))).hexdigest()[:32]


def old_scores_file(set_path: Path) -> Path:
    """Where earlier releases kept each case's last score."""
    return _cache() / "scores" / f"{_digest(set_path)}.json"


def run_files(set_path: Path) -> list[Path]:
    """Newest first."""
    try:
        return sorted((_cache() / "runs" / _digest(set_path)).glob("[0-9]*.gz"), reverse=True)
    except OSError:
        return []


def new_run_file(set_path: Path) -> Path:
    """A name that sorts after the others, even if the clock was set back."""
    folder, number = _cache() / "runs" / _digest(set_path), time.time_ns()
    with os_errors("create it", folder):
        folder.mkdir(parents=True, exist_ok=True)
    with suppress(IndexError, ValueError):
        number = max(number, int(run_files(set_path)[0].name.partition("-")[0]) + 1)
    return folder / f"{number:020}-{os.urandom(4).hex()}.jsonl.gz"


def prune(set_path: Path, find_needed: Callable[[], Collection[Path]]) -> None:
    """Keep within the limits. Old runs go first, but the needed ones go last."""
    sizes = {}
    for file in run_files(set_path):
        with suppress(OSError):  # another process may be reading or pruning too
            sizes[file] = file.stat().st_size
    if len(sizes) > MAX_RUNS or sum(sizes.values()) > MAX_BYTES:
        needed, total = find_needed(), 0  # slow: it reads every run
        for count, file in enumerate(sorted(sizes, key=lambda each: each not in needed), 1):
            total += sizes[file]
            if count > MAX_RUNS or total > MAX_BYTES:
                with suppress(OSError):
                    file.unlink()
    with suppress(OSError):
        folders = sorted((_cache() / "runs").iterdir(), key=os.path.getmtime, reverse=True)
        for folder in folders[MAX_SETS:]:
            shutil.rmtree(folder, ignore_errors=True)
