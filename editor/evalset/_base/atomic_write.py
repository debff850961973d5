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

_temporary_files: set[Path] = set()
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

    `last_check` runs when the new content is safely on disk, and can raise to keep the old file.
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

    This check is needed because a rename ignores the file's own permissions.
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
    # A replacement starts as private, until it has the old file's permissions.
    mode = 0o600 if private or old else 0o666
    temporary = target.with_name(f".evalset-{os.urandom(6).hex()}.tmp")

    def open_with_mode(path: str, flags: int) -> int:
        return os.open(path, flags, mode)

    _temporary_files.add(temporary)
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
        _temporary_files.discard(temporary)


def abandon_writes() -> None:
    """Delete the temporary files of unfinished writes. Call it before `os._exit`."""
    for temporary in _temporary_files.copy():
        with suppress(OSError):
            temporary.unlink()


def put_in_place(temporary: Path, target: Path) -> None:
    _rename(temporary, target)
    _sync_folder(target.parent)


def _copy_permissions(path: Path, old: os.stat_result) -> None:
    """Copy the owner and permissions, where the user and the file system allow it."""
    if sys.platform != "win32":
        # Set them separately, since a user may be allowed to change only the group.
        with suppress(OSError):
            os.chown(path, uid=-1, gid=old.st_gid)
        with suppress(OSError):
            os.chown(path, uid=old.st_uid, gid=-1)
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
        if sys.platform == "win32":  # its permissions were checked, so they are not the cause
            error.strerror = "another program has it open; close it there, and try again"
        raise


def _sync_folder(folder: Path) -> None:
    if sys.platform == "win32":
        return
    with suppress(OSError):  # some file systems cannot sync a folder, which does no harm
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

    with defer_signals() as stop_if_signalled, ExitStack() as cleanup:
        staged_files = []
        for path, chunks, _ in replacements:
            with os_errors("write it", path):
                target = Path(os.path.realpath(path))
                status = require_writable(path)
                new = cleanup.enter_context(_stage(target, chunks, status, stop_if_signalled))
                old = new.with_suffix(".old")
                cleanup.callback(discard, old)
                _back_up(target, old)
            staged_files.append(_StagedFile(path, target, new, old))
        for replacement in replacements:
            replacement.last_check()
        try:
            for file in staged_files:
                with os_errors("write it", file.path):
                    put_in_place(file.new, file.target)
                stop_if_signalled()
        except BaseException:
            not_restored = [file for file in staged_files if not _put_back(file)]
            if not_restored:
                backups_to_keep.update(file.old for file in not_restored)
                kept = "; ".join(f"the old {file.path} is in {file.old}" for file in not_restored)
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
        # The new file is gone if it was put in place. If the folder was deleted, both are gone.
        if file.old.exists() and not file.new.exists():
            put_in_place(file.old, file.target)
    except OSError:
        return False
    return True
