"""Keeps the recovery file of an open set up to date, on a background thread."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from evalset._base.errors import EvalSetError
from evalset._document.disk import OnDisk
from evalset._document.document import Document
from evalset._document.recovery.store import RecoveryFile
from evalset._document.state import State

if TYPE_CHECKING:
    from evalset._document.recovery.recorder import Recorder

_PAUSE_SECONDS = 0.4  # between writes
_RETRY_SECONDS = 5.0  # before a failed write is tried again
_LOCK_TIMEOUT = 20.0


class _Unsaved(NamedTuple):
    state: State
    on_disk: OnDisk


class Autosave:
    """Writes on its own thread, which also works while $EDITOR blocks the UI thread."""

    def __init__(self, document: Document) -> None:
        self.error: str | None = None  # why the last write failed
        # This is called when `error` changes. The call can come from any thread.
        self.on_error: Callable[[], object] = lambda: None
        self._document = document
        self._discarded: State | None = None
        self._wanted: _Unsaved | None = None
        self._written: _Unsaved | None = None
        self._file: RecoveryFile | None = None
        self._recorder: Recorder | None = None
        self._has_work = threading.Event()
        self._skip_pause = threading.Event()
        self._writing = threading.Lock()
        self._thread: threading.Thread | None = None
        self._is_closed = False

    @property
    def has_recovery_file(self) -> bool:
        """Whether a recovery file has unsaved edits."""
        return self._written is not None

    def owns(self, name: str) -> bool:
        """Whether this editor writes the recovery file that has this name."""
        return self._file is not None and self._file.path.name == name

    def schedule(self) -> None:
        """Ask the thread to update the file, without waiting. Call it after any change."""
        if not self._update_wanted() or self._is_closed:
            return
        if self._thread is None:
            self._thread = threading.Thread(target=self._run, name="recovery", daemon=True)
            self._thread.start()
        self._has_work.set()
        if self._wanted is None:
            self._skip_pause.set()

    def discard_edits(self) -> None:
        """Stop keeping the current edits, as the user chose. A later edit is kept again."""
        self._discarded = self._document.state

    def cancel_discard(self) -> None:
        """Cancel `discard_edits`, because the set stays open."""
        self._discarded = None

    def flush(self) -> None:
        """Bring the file up to date before returning."""
        self._update_wanted()
        self._write()

    def close(self) -> None:
        """Stop writing. Edits that were neither saved nor discarded stay for the next editor."""
        self.flush()
        self._is_closed = True
        self._has_work.set()
        self._skip_pause.set()
        if self._file is not None:
            self._file.release()

    def _update_wanted(self) -> bool:
        """Decide what the recovery file should have now, and return whether that changed."""
        document, before = self._document, self._wanted
        if document.on_disk and document.dirty and document.state is not self._discarded:
            self._wanted = _Unsaved(document.state, document.on_disk)
        else:
            self._wanted = None
        return self._wanted != before

    def _run(self) -> None:
        while not self._is_closed:
            self._has_work.wait(_RETRY_SECONDS if self.error else None)
            self._skip_pause.wait(_PAUSE_SECONDS)
            self._has_work.clear()
            self._skip_pause.clear()
            self._write()

    def _write(self) -> None:
        if not self._writing.acquire(timeout=_LOCK_TIMEOUT):
            return
        failure = None
        try:
            wanted = self._wanted  # Read it once, since the UI thread can change it.
            if wanted != self._written and not self._is_closed:
                self._replace_file(wanted)
                self._written = wanted
        except EvalSetError as error:
            failure = str(error)
        except Exception as error:  # Otherwise the thread would die silently.
            failure = repr(error)
        finally:
            self._writing.release()
        if failure != self.error:
            self.error = failure
            self.on_error()

    def _replace_file(self, wanted: _Unsaved | None) -> None:
        has_moved = wanted and self._written and wanted.on_disk.path != self._written.on_disk.path
        if self._file is not None and (wanted is None or has_moved):
            self._file.delete()
            self._file = self._written = self._recorder = None
        if wanted is not None:
            from evalset._document.recovery.recorder import Recorder

            if self._recorder is None or self._recorder.on_disk is not wanted.on_disk:
                self._recorder = Recorder(wanted.on_disk)
            self._file = self._file or RecoveryFile.new(wanted.on_disk.path)
            self._file.write(self._recorder.chunks(wanted.state))
