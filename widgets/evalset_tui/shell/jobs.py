"""Work on the whole set that is done off the screen's thread, while the user waits."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._document.state import State
from evalset._document.transaction import Transaction

if TYPE_CHECKING:
    from evalset_tui.screen import EditorScreen

Result = TypeVar("Result")

_MANY_CASES = 500
_LONGEST_PAINT = 5.0


async def patiently(ui: EditorScreen, work: Callable[[], Result]) -> Result:
    """Work through the whole set, saying so if that will be noticed."""
    if len(ui.document.cases) > _MANY_CASES:
        ui.say(f"Working through {pluralize(len(ui.document.cases), 'case')}…")
    try:
        return await ui.host.wait_for(work)
    finally:
        ui.notice.clear()


async def announce(ui: EditorScreen, doing: str, prepare: Callable[[], object] = bool) -> None:
    """Before work on a big set that must be done on the screen's thread. `prepare` need not be."""
    if len(ui.document.cases) > _MANY_CASES:
        ui.say(doing)
        await drawn(ui)
        await ui.host.wait_for(prepare)


async def drawn(ui: EditorScreen) -> None:
    """Wait until the editor is laid out and painted. Keys typed meanwhile wait too."""
    done = asyncio.Event()
    with ui.host.typeahead.held():
        if ui.call_after_refresh(done.set):
            with suppress(TimeoutError):  # a dialog that closes meanwhile never calls back
                await asyncio.wait_for(done.wait(), _LONGEST_PAINT)


def require_state(ui: EditorScreen, state: State) -> None:
    """The file can be reloaded behind a dialog. What was worked out before that is stale."""
    if ui.document.state is not state:
        raise EvalSetError("The set has changed meanwhile, so nothing was done. Try again.")


async def edit_patiently(
    ui: EditorScreen, title: str, state: State, work: Callable[[Transaction], Result]
) -> Result:
    """One undo step, worked out from `state` and made only if the set is still in it."""
    worked_out = Transaction(state, ui.document.selection)
    result = await patiently(ui, lambda: work(worked_out))
    require_state(ui, state)
    with ui.edit(title) as transaction:
        transaction.state = worked_out.state
    return result
