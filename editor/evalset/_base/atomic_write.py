"""Replace one file or several, completely or not at all."""

import os
import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError, os_errors
from evalset._base.signals import defer_signals

_staged: set[Path] = set()
_BUFFER = 1 << 20
_WAITS_FOR_WINDOWS = (0.02, 0.1, 0.3)


def write_atomically(
    path: Path,
    chunks: Iterable[bytes],
    *,
    private: bool = False,
    last_check: Callable[[], object] | None = None,
) -> os.stat_result:
    """Replace the file, or its link target, completely or not at all. Return the new status.

    `last_check` runs when the new content is safely on disk, and raises to keep the old.
    """
    with os_errors("write it", path):
        old = require_writable(path)
        if old is not None and not stat.S_ISREG(old.st_mode):
            with open(path, "wb") as file:  # a pipe or a device is written to, not replaced
                file.writelines(chunks)
            return old
        target = Path(os.path.realpath(path))
        with (
            defer_signals() as stop_if_signalled,
            _stage(target, chunks, old, stop_if_signalled, private) as new,
        ):
            status = os.stat(new)
            if last_check:
                last_check()
            stop_if_signalled()
            put_in_place(new, target)
            return status


def require_writable(path: Path) -> os.stat_result | None:
    """Refuse a read-only file. Return the file's status, or None if it does not exist.

    This check is backups_to_keep because a rename ignores the file's own permissions.
    """
    with os_errors("write it", path):
        try:
            old = os.stat(path)
        except FileNotFoundError:
            return None
    if stat.S_ISREG(old.st_mode) and not (old.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise EvalSetError("cannot write it: the file is read-only", file=str(path))
    return old


@contextmanager
def _stage(
    target: Path,
    chunks: Iterable[bytes],
    old: os.stat_result | None,
    stop_if_signalled: Callable[[], None],
    private: bool = False,
) -> Iterator[Path]:
    """Write and sync a temporary file next to the target. It is deleted when the block ends."""
    mode = 0o600 if private or old else 0o666
    temporary = target.with_name(f".evalset-{os.urandom(6).hex()}.tmp")

    def open_with_mode(path: str, flags: int) -> int:
        return os.open(path, flags, mode)

    _staged.add(temporary)
    try:
        with open(temporary, "xb", _BUFFER, opener=open_with_mode) as file:
            if old is not None:
                _copy_permissions(temporary, old)
            for chunk in chunks:
                stop_if_signalled()
                file.write(chunk)
            file.flush()
            os.fsync(file.fileno())
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()
        _staged.discard(temporary)


def abandon_writes() -> None:
    """Delete the temporary files of unfinished writes. Call it before `os._exit`."""
    for temporary in _staged.copy():
        with suppress(OSError):
            temporary.unlink()


def put_in_place(temporary: Path, target: Path) -> None:
    _rename(temporary, target)
    _sync_folder(target.parent)


def _copy_permissions(path: Path, old: os.stat_result) -> None:
    """Copy the owner and permissions, where the user and the file system allow it."""
    if sys.platform != "win32":
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):
                os.chown(path, owner, group)
    with suppress(OSError):
        os.chmod(path, stat.S_IMODE(old.st_mode))


def _rename(source: Path, target: Path) -> None:
    # Windows refuses while a virus scanner or an indexer has either file open.
    if sys.platform == "win32":
        for wait in _WAITS_FOR_WINDOWS:
            with suppress(PermissionError):
                os.replace(source, target)
                return
            time.sleep(wait)
    try:
        os.replace(source, target)
    except PermissionError as error:
        if sys.platform == "win32":  # the file was found to be writable before
            error.strerror = "another program has it open; close it there, and try again"
        raise


def _sync_folder(folder: Path) -> None:
    if sys.platform == "win32":
        return
    with suppress(OSError):  # some file systems cannot, and the file is already in place
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class Replacement(NamedTuple):
    path: Path  # an existing file
    chunks: Iterable[bytes]
    last_check: Callable[[], None]  # raises to keep every file as it is


class _StagedFile(NamedTuple):
    path: Path  # as the user gave it
    target: Path  # with links resolved
    new: Path  # a temporary file with the new content
    old: Path  # a backup of the old content


def replace_together(replacements: Sequence[Replacement]) -> None:
    """Replace all of the files, or none of them if there is any error.

    Every new content is on disk before the first is put in place.
    """
    backups_to_keep: set[Path] = set()

    def discard(old: Path) -> None:
        if old not in backups_to_keep:
            with suppress(OSError):
                old.unlink()

    with defer_signals() as stop_if_signalled, ExitStack() as scratch:
        ready = []
        for path, chunks, _ in replacements:
            with os_errors("write it", path):
                target = Path(os.path.realpath(path))
                status = require_writable(path)
                new = scratch.enter_context(_stage(target, chunks, status, stop_if_signalled))
                old = new.with_suffix(".old")
                scratch.callback(discard, old)
                _back_up(target, old)
            ready.append(_StagedFile(path, target, new, old))
        for replacement in replacements:
            replacement.last_check()
        try:
            for file in ready:
                with os_errors("write it", file.path):
                    put_in_place(file.new, file.target)
                stop_if_signalled()
        except BaseException:
            stuck = [file for file in ready if not _put_back(file)]
            if stuck:
                backups_to_keep.update(file.old for file in stuck)
                kept = "; ".join(f"the old {file.path} is in {file.old}" for file in stuck)
                raise EvalSetError(f"a write failed, and so did undoing it: {kept}") from None
            raise


def _back_up(target: Path, old: Path) -> None:
    # Windows cannot delete a link to a file that is open, and not every file system has links.
    if sys.platform != "win32":
        with suppress(OSError):
            os.link(target, old)
            return
    shutil.copy2(target, old)


def _put_back(file: _StagedFile) -> bool:
    """Restore the old content if it was replaced. Return False if that fails."""
    try:
        if file.old.exists() and not file.new.exists():  # both go if the folder is deleted
            put_in_place(file.old, file.target)
    except OSError:
        return False
    return True
