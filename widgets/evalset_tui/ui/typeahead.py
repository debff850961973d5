"""Makes keys take effect strictly in the order in which they were typed.

Textual hands a key to whichever widget has the focus on arrival, and runs its binding later.
In a fast burst, text typed after `enter` would then be taken for commands.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from textual.app import App
from textual.events import Event
from textual.message_pump import MessagePump

_CLOSED_CHECK = 0.02  # seconds between checks that a widget is still open


class Typeahead:
    """A queue that delivers each key only after the previous key has had its effect."""

    def __init__(self, app: App[Any], deliver: Callable[[Event], Awaitable[None]]) -> None:
        self.last_busy = 0.0
        self._app = app
        self._deliver = deliver
        self._queue: asyncio.Queue[Event] = asyncio.Queue()
        self._not_held = asyncio.Event()
        self._not_held.set()
        self._holds = 0
        self._received_count = 0
        self._last_discarded = 0  # keys are numbered from 1

    def note_busy(self) -> None:
        """Record that the user is busy, so that background work pauses for a moment."""
        self.last_busy = time.monotonic()

    def put(self, event: Event) -> None:
        self.note_busy()
        self._received_count += 1
        self._queue.put_nowait(event)

    @property
    def is_held(self) -> bool:
        return self._holds > 0

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep keys waiting until something slow is done."""
        self._holds += 1
        self._not_held.clear()
        try:
            yield
        finally:
            self._holds -= 1
            if not self._holds:
                self._not_held.set()

    def discard(self) -> None:
        """Drop the keys that are waiting."""
        self._last_discarded = self._received_count

    async def run(self) -> None:
        await self.settle()
        for number in count(1):
            event = await self._queue.get()
            if self._holds:
                await self.settle()
            if number > self._last_discarded:
                await self._deliver(event)
            await self.settle()
            self._queue.task_done()

    async def drained(self) -> None:
        """Wait until every key so far has had its effect."""
        await self._queue.join()
        await self.settle()

    async def settle(self) -> None:
        """Wait until every message caused by the last key has been handled."""
        app = self._app
        before = None
        # A message can move the focus, so repeat until the focus stays where it is.
        while app.screen_stack and (before != (app.screen, app.focused) or self._holds):
            await self._not_held.wait()
            before = (app.screen, app.focused)
            for pump in (app.focused or app.screen).ancestors_with_self:
                await _flush(pump)


async def _flush(pump: MessagePump) -> None:
    """Wait until a widget has handled the messages that it has now, or has closed."""
    reached = asyncio.Event()
    if not pump.call_later(reached.set):
        return
    while not reached.is_set():
        try:
            async with asyncio.timeout(_CLOSED_CHECK):
                await reached.wait()
        except TimeoutError:
            if not pump.call_later(reached.set):  # it closed with our message still waiting
                return
