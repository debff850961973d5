"""Runs slow work, and handles its progress, its cancelling and its errors."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from textual.app import App
from textual.worker import Worker, WorkerCancelled

from evalset._base.errors import EvalSetError
from evalset._base.progress import report_progress
from evalset._base.text import capitalize_first
from evalset_tui.shell.actions import JOB, Action, HandlerResult
from evalset_tui.shell.keymap import Keymap
from evalset_tui.ui.typeahead import Typeahead

T = TypeVar("T")
TICK = 0.3  # seconds until a job shows itself, and between its updates
_SLICE_SECONDS = 0.002  # seconds of background work at a time
_QUIET_AFTER_KEY = 0.25  # seconds without background work after each key


class JobCancelledError(EvalSetError):
    def __init__(self) -> None:
        super().__init__("Cancelled.")


@dataclass(eq=False)
class _Job:
    text: str
    can_cancel: bool
    started: float = field(default_factory=time.monotonic)
    is_shown: bool = False
    is_cancelled: bool = False
    worker: Worker[Any] | None = None
    timer: asyncio.TimerHandle | None = None

    def report(self, text: str) -> None:
        """Note the job's progress. A thread cannot be killed, so a cancelled job stops here."""
        if self.is_cancelled:
            raise JobCancelledError
        self.text = capitalize_first(text)


class Jobs:
    def __init__(
        self, app: App[Any], typeahead: Typeahead, keymap: Keymap, say: Callable[[str, str], None]
    ) -> None:
        self._app = app
        self._typeahead = typeahead
        self._keymap = keymap
        self._say = say
        self._running: list[_Job] = []

    def call(self, handler: Callable[[], HandlerResult], afterwards: Callable[[], None]) -> None:
        """Run a handler, show its error, and call `afterwards`. An async one runs in a worker."""

        async def finish(pending: Awaitable[None]) -> None:
            with self._errors_shown():
                await pending
            afterwards()

        with self._errors_shown():
            pending = handler()
            if pending is not None:
                self._app.run_worker(finish(pending))
                return
        afterwards()

    def start(self, name: str, work: Callable[[], Awaitable[None]]) -> Worker[None]:
        """Start work in the background, in place of any with the same name."""

        async def guarded() -> None:
            with self._errors_shown():
                await work()

        return self._app.run_worker(
            guarded, name=name, group=name, description=name, exclusive=True
        )

    async def run(self, title: str, work: Callable[[], T], *, can_cancel: bool = True) -> T:
        """Do work on a thread while the user waits. Keys typed meanwhile wait too.

        Work that writes a file must not be cancellable. Raises `JobCancelledError`.
        """
        job = _Job(title, can_cancel)

        def on_thread() -> T | Exception:
            try:
                with report_progress(job.report):
                    return work()
            except Exception as error:  # raised again below, where the caller can handle it
                return error

        worker = self._app.run_worker(on_thread, description=title, thread=True)
        job.worker = worker
        job.timer = asyncio.get_running_loop().call_later(TICK, self._show, job)
        self._running.append(job)
        try:
            with self._typeahead.held():
                result: T | Exception = await worker.wait()
        except WorkerCancelled:
            job.is_cancelled = True
            raise JobCancelledError from None
        finally:
            self._running.remove(job)
            job.timer.cancel()
            if job.is_shown:
                self._say("", "plain")
        if isinstance(result, Exception):
            raise result
        return result

    @property
    def can_cancel(self) -> bool:
        """Whether the cancel key has a job to cancel.

        Only a job on screen counts: before that, the user pressed the key for something else.
        """
        return any(job.can_cancel and job.is_shown for job in self._running)

    def cancel(self) -> None:
        self._typeahead.discard()  # those keys were meant for the job's result
        for job in self._running:
            if job.can_cancel and job.worker:
                job.worker.cancel()

    async def when_idle(self, steps: Iterator[object]) -> None:
        """Take steps a few milliseconds at a time, while nobody types and no job runs."""
        while True:
            is_typing = time.monotonic() - self._typeahead.last_busy < _QUIET_AFTER_KEY
            await asyncio.sleep(0.02 if is_typing or self._running else 0)
            if is_typing or self._running:
                continue
            is_finished = advance(steps, _SLICE_SECONDS)
            if is_finished:
                return

    def _show(self, job: _Job) -> None:
        keys = self._keymap.keys("cancel_job") if job.can_cancel else []
        advice = f" · {keys[0]} cancels" if keys else ""
        seconds = round(time.monotonic() - job.started)
        job.is_shown = True
        self._say(f"{job.text}… {seconds} s{advice}", "plain")
        job.timer = asyncio.get_running_loop().call_later(TICK, self._show, job)

    @contextmanager
    def _errors_shown(self) -> Iterator[None]:
        try:
            yield
        except EvalSetError as error:
            self._say(str(error), "warning" if isinstance(error, JobCancelledError) else "error")


def advance(steps: Iterator[object], seconds: float) -> bool:
    """Take steps for about this many seconds. Return True if no steps are left."""
    deadline = time.monotonic() + seconds
    for _ in steps:
        if time.monotonic() >= deadline:
            return False
    return True


CANCEL_JOB = Action(
    "cancel_job",
    "escape",
    "Cancel slow work",
    Jobs.cancel,
    JOB,
    available=lambda jobs: jobs.can_cancel,
)
