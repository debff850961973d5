"""Keeps a recovery file in step with an open set, on a thread of its own."""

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

_PAUSE = 0.4  # between writes, however fast the edits come
_RETRY = 5.0
_PATIENCE = 20.0


class _Unsaved(NamedTuple):
    state: State
    on_disk: OnDisk


class Autosave:
    """The thread also works while the screen's is blocked, as it is under $EDITOR."""

    def __init__(self, document: Document) -> None:
        self.trouble: str | None = None  # why the last write failed
        self.on_trouble: Callable[[], object] = lambda: None  # on any thread, when that changes
        self._document = document
        self._given_up: State | None = None
        self._wanted: _Unsaved | None = None
        self._written: _Unsaved | None = None
        self._file: RecoveryFile | None = None
        self._recorder: Recorder | None = None
        self._wake, self._hurry = threading.Event(), threading.Event()
        self._writing = threading.Lock()
        self._thread: threading.Thread | None = None
        self._is_closed = False

    @property
    def is_kept(self) -> bool:
        """Are there unsaved edits in a recovery file?"""
        return self._written is not None

    def owns(self, name: str) -> bool:
        return self._file is not None and self._file.path.name == name

    def note(self) -> None:
        """Call after anything may have changed. It takes no time to speak of."""
        if not self._look() or self._is_closed:
            return
        if self._thread is None:
            self._thread = threading.Thread(target=self._run, name="recovery", daemon=True)
            self._thread.start()
        self._wake.set()
        if self._wanted is None:
            self._hurry.set()

    def give_up(self) -> None:
        """The user chose to lose the edits as they are now. Any later edit is kept again."""
        self._given_up = self._document.state

    def keep_again(self) -> None:
        """The set stays open after all."""
        self._given_up = None

    def flush(self) -> None:
        """Bring the file up to date before returning."""
        self._look()
        self._write()

    def close(self) -> None:
        """Edits that were neither saved nor given up stay for the next editor."""
        self.flush()
        self._is_closed = True
        self._wake.set()
        self._hurry.set()
        if self._file is not None:
            self._file.release()

    def _look(self) -> bool:
        document, before = self._document, self._wanted
        if document.on_disk and document.dirty and document.state is not self._given_up:
            self._wanted = _Unsaved(document.state, document.on_disk)
        else:
            self._wanted = None
        return self._wanted != before

    def _run(self) -> None:
        while not self._is_closed:
            self._wake.wait(_RETRY if self.trouble else None)
            self._hurry.wait(_PAUSE)
            self._wake.clear()
            self._hurry.clear()
            self._write()

    def _write(self) -> None:
        if not self._writing.acquire(timeout=_PATIENCE):
            return
        trouble = None
        try:
            if (wanted := self._wanted) != self._written and not self._is_closed:
                self._replace(wanted)
                self._written = wanted
        except EvalSetError as error:
            trouble = str(error)
        except Exception as error:  # or the thread would end, and nobody would be told
            trouble = repr(error)
        finally:
            self._writing.release()
        if trouble != self.trouble:
            self.trouble = trouble
            self.on_trouble()

    def _replace(self, wanted: _Unsaved | None) -> None:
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
