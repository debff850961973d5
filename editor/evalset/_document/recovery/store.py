"""Finding and locking recovery files. An editor locks its own file while it runs."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError, os_errors


def recovery_folder() -> Path:
    return user_state_path("evalset", appauthor=False) / "recovery"


def prefix_for(set_path: Path) -> str:
    """Return the start of the names of this set's recovery files."""
    name = os.path.normcase(os.path.realpath(set_path))
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:16]


def recovery_files(set_path: Path) -> list[Path]:
    """List a set's recovery files, with the newest first."""
    with suppress(OSError):
        found = recovery_folder().glob(f"{prefix_for(set_path)}-*.json")
        return sorted(found, key=os.path.getmtime, reverse=True)
    return []


class InUseError(EvalSetError):
    """The editor that writes this recovery file is still running."""


class RecoveryFile:
    """A locked recovery file. The system drops the lock when the process ends in any way."""

    def __init__(self, path: Path) -> None:
        from filelock import FileLock, Timeout

        self.path = path
        self._lock = FileLock(path.with_suffix(".lock"), mode=0o600, thread_local=False)
        with os_errors("make the folder", path.parent):
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InUseError("another editor is using it", file=str(path)) from None
        except (OSError, NotImplementedError):
            pass  # A disk without locks can still keep the edits.

    @classmethod
    def new(cls, set_path: Path) -> RecoveryFile:
        return cls(recovery_folder() / f"{prefix_for(set_path)}-{os.urandom(4).hex()}.json")

    def write(self, chunks: Iterable[bytes]) -> None:
        write_atomically(self.path, chunks, private=True)

    def release(self) -> None:
        """Unlock the file, and leave it for the next editor."""
        if self._lock.is_locked:
            with suppress(OSError):
                self._lock.release()
                os.unlink(self._lock.lock_file)

    def delete(self) -> None:
        with suppress(OSError):
            self.path.unlink()
        self.release()

    def set_aside(self) -> Path:
        """Keep the file, but stop offering it. Returns its new path."""
        try:
            return self.path.replace(self.path.with_suffix(".kept"))
        except OSError:
            return self.path
        finally:
            self.release()
