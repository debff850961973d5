"""Drives the real app without a terminal: keys in, screen and files out."""

import asyncio
import re
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

from textual import events
from textual.keys import _character_to_key
from textual.worker import WorkerFailed

from evalset._document.document import Document
from evalset._document.transaction import Selection
from evalset._json.style import INLINE
from evalset._json.write import write
from evalset_tui.app import REGISTRY, EvalsetApp
from support.files import SAMPLES, read_json, write_json
from support.frames import compose_frame, draw_changes, frames_on_demand

_IDLE_WORK = {"check", "filter", "find", "catalog"}  # background jobs that end by themselves
_DO = "do+"
_CHARACTERS = {"space": " ", "enter": "\r", "tab": "\t"}


class Pasted(str):
    """Text among keys that arrives in one piece. It costs about as much as one key."""


class Do(str):
    """An action's id among keys. It takes effect as if the action had a key."""


def via_palette(action_id):
    """The keys that run an action through the palette, to be pressed among others."""
    title = next(action.title for action in REGISTRY.actions if action.id == action_id)
    return ["ctrl+p", Pasted(title.rstrip("…")), "enter"]


class Driver:
    def __init__(self, app, pilot, path):
        self.app, self.pilot, self.path = app, pilot, path
        self.original_bytes = path.read_bytes() if path.is_file() else None

    @property
    def editor(self):
        return self.app.editor

    @property
    def session(self):
        return self.app.session

    @property
    def document(self):
        return self.session.document

    @property
    def saved_bytes(self):
        return self.path.read_bytes()

    @property
    def saved(self):
        return read_json(self.path)

    async def press(self, *keys):
        """Send the keys in one burst, as a fast typist would, and draw their effect."""
        await self.send(*keys)
        await self._drain()
        if self.app.screen_stack and not self.app._exit:
            draw_changes(self.app)

    async def send(self, *keys):
        for key in keys:
            await self.app.on_event(_event_for(key).set_sender(self.app))

    async def type(self, text):
        await self.press(*({" ": "space", "\n": "enter"}.get(each, each) for each in text))

    async def paste(self, text):
        await self.press(Pasted(text))

    async def replace(self, text):
        """Replace all the text of the open field."""
        await self.press("ctrl+a", "backspace", Pasted(text))

    async def command(self, title):
        await self.press("ctrl+p", Pasted(title), "enter")

    async def run(self, action_id):
        """Run an action through the palette, as a user does when it has no key."""
        await self.press(*via_palette(action_id))

    async def select(self, text, occurrence=0):
        """Move with the arrow keys to the row of the middle pane that shows this text."""
        session = self.session
        session.enter("outline")
        found = [
            at
            for at, row in enumerate(session.rows)
            if row.path is not None
            and text
            in row.label
            + (write(row.value, INLINE) if row.is_json else row.text or row.placeholder)
        ]
        assert found, f"no row shows {text!r}:\n{await self.screen()}"
        path = session.rows[found[occurrence]].path
        key = "down" if found[occurrence] > session.cursor else "up"
        for _ in range(500):
            if session.row.path == path:
                return
            await self.press(key)
        raise AssertionError(f"the arrows never reached {text!r}")

    async def click(self, text, times=1):
        """Click where this text first stands on screen."""
        lines = (await self.screen()).split("\n")
        y = next(y for y, line in enumerate(lines) if text in line)
        await self.pilot.click(offset=(lines[y].index(text), y), times=times)
        await self.press()

    async def footer(self):
        return (await self.screen()).split("\n")[-1]

    async def screen(self):
        """The text on screen, once nothing that is under way can change it.

        Only a run, or a job that the user waits for, may still be going on.
        """
        return "\n".join(strip.text for strip in await self._steady_frame())

    async def _steady_frame(self):
        app, last = self.app, None
        async with asyncio.timeout(60):
            while True:
                app.typeahead.last_busy = 0  # the user has paused, so idle work may start
                await self.pilot.pause(0)
                await app.painted()
                is_busy = any(job.name in _IDLE_WORK and not job.is_finished for job in app.workers)
                if (is_busy and not app.typeahead.is_held) or any(
                    map(_is_due, app.screen_stack[1:])
                ):
                    await asyncio.sleep(0.005)
                    continue
                strips = compose_frame(app)
                if (text := [strip.text for strip in strips]) == last:
                    return strips
                last = text

    async def pane(self, name):
        """The text of "cases", "outline", "preview" or the open "dialog"."""
        strips = await self._steady_frame()
        screen, query = (
            (self.app.screen, ".frame") if name == "dialog" else (self.editor, f"#{name}")
        )
        region = screen.query_one(query).region
        return "\n".join(
            strip.crop(region.x, region.right).text for strip in strips[region.y : region.bottom]
        )

    async def words(self, name):
        """A pane's text on one line, without its borders."""
        return " ".join(re.sub("[│▌▐]", " ", await self.pane(name)).split())

    async def shows(self, text, seconds=20):
        """Wait for text that background work will put on screen, wherever its lines break."""
        try:
            async with asyncio.timeout(seconds):
                while _unspaced(text) not in _unspaced(await self.screen()):
                    await asyncio.sleep(0.03)
        except TimeoutError:
            raise AssertionError(f"{text!r} never came:\n{await self.screen()}") from None

    async def _drain(self):
        drained = asyncio.ensure_future(self.app.typeahead.drained())
        async with asyncio.timeout(60):
            while not (drained.done() or self.app._exit or self.app._exception):
                await asyncio.wait([drained], timeout=0.05)
        drained.cancel()


def _event_for(key):
    if isinstance(key, events.Event):
        return key
    if isinstance(key, Pasted):
        return events.Paste(str(key))
    if isinstance(key, Do):
        return events.Key(_DO + key, None)
    if len(key) == 1:
        return events.Key(_character_to_key(key), key)
    return events.Key(key, _CHARACTERS.get(key))


def _is_due(screen):
    """A screen that shows behind a dialog is laid out on its own clock, once it is idle."""
    if is_due := screen.is_current and screen._layout_required:
        screen.check_idle()
    return is_due


def _unspaced(text):
    return "".join(text.split())


def private_copy(folder, source):
    """`source` is a value, text, bytes or a path. A sample comes with its whole project."""
    if isinstance(source, Path) and source.is_relative_to(folder):
        return source
    if isinstance(source, Path) and source.is_relative_to(SAMPLES):
        shutil.copytree(SAMPLES, folder / "project", dirs_exist_ok=True)
        return folder / "project" / source.relative_to(SAMPLES)
    path = folder / "project" / "eval-sets" / "set.json"
    write_json(path, source if isinstance(source, dict) else {})
    if not isinstance(source, dict):
        data = source.read_bytes() if isinstance(source, Path) else source
        path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def _give_every_action_a_key(keymap):
    """Let `Do` wait its turn among real keys, without showing in any footer."""
    usual_action_for = keymap.action_for

    def action_for(key, scope, target):
        if not key.startswith(_DO):
            return usual_action_for(key, scope, target)
        named = (each for each in keymap.actions(frozenset({scope})) if _DO + each.id == key)
        return next((action for action in named if action.is_available(target)), None)

    keymap.action_for = action_for


@asynccontextmanager
async def driving(app, path, size):
    _give_every_action_a_key(app.keymap)
    with frames_on_demand():
        async with app.run_test(size=size) as pilot:
            yield Driver(app, pilot, path)


@asynccontextmanager
async def editing(folder, source, *, case=None, size=(160, 45), abandon=False, **options):
    """With `abandon`, unsaved edits are left for the next editor to offer."""
    path = private_copy(folder, source)
    document = None if path.is_dir() else Document.open(path)
    if case is not None:
        document.selection = Selection(document.find(case).key)
    app = EvalsetApp(
        document, folder=None if document else path, start_in_case=case is not None, **options
    )
    async with driving(app, path, size) as driver:
        await driver.pilot.pause(0)
        await driver.press()
        await driver.pilot.pause(0)
        try:
            yield driver
        finally:
            if isinstance(app.crash, WorkerFailed):  # or its traceback would not be shown
                app.crash.__cause__ = app.crash.error
        if app.session and not abandon:
            app.session.autosave.discard_edits()
