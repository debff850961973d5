"""What every feature that runs the agent shares: the entry point, judge model and warm runner."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING

from evalset._base.errors import EvalSetError
from evalset._base.settings import load_settings
from evalset._document.state import DocumentCase
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option

if TYPE_CHECKING:
    from evalset._features.llm.endpoint import Endpoint
    from evalset._features.runs.run import Run

_TYPE_A_NAME = ""  # the answer for an entry point that is not listed


async def wait_for(run: Run, should_stop: Callable[[], bool] = lambda: False) -> bool:
    """Wait for a run without blocking the screen. Return False if `should_stop` ended the wait."""
    from evalset._features.runs.run import POLL_SECONDS

    while not should_stop():
        if run.poll():
            return True
        await asyncio.sleep(POLL_SECONDS)
    return False


class AgentRunner:
    def __init__(self, session: Session) -> None:
        from evalset._features.runs.runner import WarmRunner

        self._session = session
        self._chosen_entry_point: str | None = None
        self.chosen_judge: str | None = None  # if it is set, it overrides the settings
        self.warm = WarmRunner()
        session.cleanups.append(self.warm.close)
        session.start("warm runner", self._close_with_the_set)

    async def _close_with_the_set(self) -> None:
        try:
            await asyncio.Event().wait()  # It is never set. Closing the set cancels this wait.
        finally:
            self.warm.close()

    def prepare(self) -> None:
        """Start importing the SDK now, because the user will probably start a run soon."""
        from evalset._features.runs.runner import find_runner

        self.warm.prepare(find_runner(self._session.document.workspace.run_folder()))

    @property
    def judge_model(self) -> str:
        """The user's own model for judges and simulation. It is empty if UiPath's are used."""
        if self.chosen_judge is None:
            return load_settings().llm.judge_model
        return self.chosen_judge

    def own_model(
        self, cases: Sequence[DocumentCase], evaluators: Collection[str]
    ) -> Endpoint | None:
        """Return the user's own model, if these cases and evaluators need it."""
        from evalset._features.runs.own_model import ModelChoice, find_own_model

        choice = ModelChoice(self.judge_model)
        return find_own_model(self._session.document, cases, evaluators, choice)

    def require_runnable(self) -> None:
        from evalset._features.runs.runner import find_command

        document = self._session.document
        if document.read_only:
            raise EvalSetError("This set was opened with --read-only, and a run writes files.")
        if document.path is None:
            raise EvalSetError("Save the set in its agent's project first.")
        find_command(document.workspace.run_folder())

    async def entry_point(self) -> str | None:
        """Return the entry point to run, or None if the user cancels.

        The user is asked only if there is a choice, and only once. If the set cannot be run, this
        raises before any question.
        """
        self.require_runnable()
        return self._chosen_entry_point or await self.choose_entry_point(always_ask=False)

    async def choose_entry_point(self, *, always_ask: bool = True) -> str | None:
        session, document = self._session, self._session.document
        if document.path is None:
            raise EvalSetError("Save the set in its agent's project first.")
        # With an empty header, all entry points are listed, even if the set selects one.
        header = {} if always_ask else document.state.header
        names = document.workspace.entry_points(header)
        if len(names) == 1 and not always_ask:
            return names[0]
        name: str | None = _TYPE_A_NAME
        if names:
            options = [Option(known, known) for known in names]
            options.append(Option("Another…", _TYPE_A_NAME))
            name = await session.ask(Choose("Run which entry point?", options))
        if name == _TYPE_A_NAME:
            name = await self._ask_entry_point(found_any=bool(names))
        self._chosen_entry_point = name or self._chosen_entry_point
        return name or None

    async def _ask_entry_point(self, *, found_any: bool) -> str | None:
        folder = self._session.document.workspace.run_folder()
        title = "Entry point"
        question = f"The entry point to pass to uipath eval in {folder}"
        if not found_any:
            title = "No entry point found"
            question = f"To be run, a set must be inside its agent's project.\n{question}"
        return await self._session.ask(Ask(title, question))
