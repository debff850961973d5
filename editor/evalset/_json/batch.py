"""Replacing several files, all of them or none."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._json.atomic import put_in_place, require_writable, staged, writing


class Replacement(NamedTuple):
    path: Path  # an existing file
    chunks: Iterable[bytes]
    last_check: Callable[[], None]  # raises to keep every file as it is


class _Ready(NamedTuple):
    path: Path
    target: Path
    new: Path
    old: Path


def replace_together(replacements: Sequence[Replacement]) -> None:
    """Every new content is on disk before the first is put in place. A failure undoes the rest."""
    needed: set[Path] = set()

    def discard(old: Path) -> None:
        if old not in needed:
            with suppress(OSError):
                old.unlink()

    with ExitStack() as scratch:
        ready = []
        for path, chunks, _ in replacements:
            with writing(path):
                target = Path(os.path.realpath(path))
                new = scratch.enter_context(staged(target, chunks, require_writable(path)))
                old = new.with_suffix(".old")
                scratch.callback(discard, old)
                _keep(target, old)
            ready.append(_Ready(path, target, new, old))
        for replacement in replacements:
            replacement.last_check()
        try:
            for file in ready:
                with writing(file.path):
                    put_in_place(file.new, file.target)
        except BaseException:
            if stuck := [file for file in ready if not _put_back(file)]:
                needed.update(file.old for file in stuck)
                kept = "; ".join(f"the old {file.path} is in {file.old}" for file in stuck)
                raise EvalSetError(f"a write failed, and so did undoing it: {kept}") from None
            raise


def _keep(target: Path, old: Path) -> None:
    try:
        os.link(target, old)
    except OSError:  # not every file system has links
        shutil.copy2(target, old)


def _put_back(file: _Ready) -> bool:
    try:
        if not file.new.exists():
            put_in_place(file.old, file.target)
    except OSError:
        return False
    return True
