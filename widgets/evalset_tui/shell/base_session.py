"""The part of a session that serves features: their state, hooks, dialogs and slow work."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from textual.worker import Worker

from evalset._base.errors import EvalSetError
from evalset._base.styled import Span
from evalset._document.document import Document
from evalset._document.recovery.autosave import Autosave
from evalset._document.state import DocumentCase, State
from evalset._document.transaction import Transaction
from evalset._model.messages import ChatMessage
from evalset_tui.shell.base_app import BaseApp
from evalset_tui.shell.rows import Row, RowNote

if TYPE_CHECKING:
    from textual.screen import Screen

    from evalset._features.agent.catalog import AgentCatalog
    from evalset._model.answer_reader import Reply

T = TypeVar("T")
_CATALOG_AT_ONCE = 2000  # about 150 cases; the rest of a large set is read between keys


class SetChangedError(EvalSetError):
    def __init__(self) -> None:
        super().__init__("The set changed meanwhile, so nothing was done. Try again.")


class LastScore(NamedTuple):
    """What one evaluator said about a case when it last ran."""

    score: str
    reason: str
    stale_reason: str  # why the score may be out of date, such as "the case was edited"


class BaseSession:
    def __init__(self, app: BaseApp[Any], document: Document) -> None:
        self.app = app
        self.document = document
        self.autosave = Autosave(document)
        self.last_notice = ("", "plain")  # what `say` showed last, and in which style

        # Features add to these lists. Every refresh calls them, so they must be quick.
        # A function in `notes` returns the notes about a case, or about the set if it gets None.
        self.notes: list[Callable[[DocumentCase | None], list[RowNote]]] = []
        self.extra_rows: list[Callable[[], list[Row]]] = []  # shown under what the case expects
        self.badges: list[Callable[[DocumentCase], Span | None]] = []
        self.statuses: list[Callable[[], Span | None]] = []
        self.watchers: list[Callable[[], None]] = []

        self.cleanups: list[Callable[[], None]] = []  # called on any thread before a forced exit
        self.leave_warning = ""  # what closing the set would interrupt

        # The feature that runs cases replaces these functions, so that others can see results.
        # Return the agent's last answer to the selected prompt, if the case has run.
        self.actual_answer: Callable[[], list[ChatMessage]] = list
        # Return that answer as evaluators read it.
        self.last_reply: Callable[[], Reply | None] = lambda: None
        # Return a text that has every word of a case's last answer.
        self.answer_search_text: Callable[[DocumentCase], str] = lambda case: ""
        # Return the expected rows, marked where the last answer differs.
        self.mark_expected: Callable[[list[Row]], list[Row]] = lambda rows: rows
        # Return the last score that an evaluator gave the selected case.
        self.last_score: Callable[[str], LastScore | None] = lambda evaluator_id: None

        self._services: dict[object, Any] = {}
        self._workers: dict[str, Worker[None]] = {}
        self._catalog: AgentCatalog | None = None

    def service(self, create: Callable[[Self], T]) -> T:
        """Return a feature's own state for this set. It is created on first use."""
        if create not in self._services:
            self._services[create] = create(self)
        service: T = self._services[create]
        return service

    def catalog(self) -> AgentCatalog:
        """Return the agent's tools and schemas. This reads files, so do not call it in drawing."""
        from evalset._features.agent.catalog import AgentCatalog

        self._catalog = self._catalog or AgentCatalog(self.document)
        self._catalog.project = self.document.workspace.agent()
        steps = self._catalog.scan()
        # Scan a small amount now. If more is left, the same scan continues in the background.
        if any(cost > _CATALOG_AT_ONCE for cost in accumulate(steps)):
            self.start("catalog", partial(self.app.jobs.when_idle, steps))
        return self._catalog

    def say(self, message: str, style: str = "plain") -> None:
        self.last_notice = (message, style)
        self.app.say(message, style)

    async def ask(self, dialog: Screen[T]) -> T:
        return await self.app.ask(dialog)

    def require_unchanged(self, state: State) -> None:
        """Raise if the set has changed. It can be reloaded while a dialog or a job is open."""
        if self.document.state is not state:
            raise SetChangedError

    async def run_job(self, title: str, work: Callable[[], T]) -> T:
        """Do slow work that reads the set and can be cancelled. Raise if the set changed."""
        state = self.document.state
        result = await self.app.jobs.run(title, work)
        self.require_unchanged(state)
        return result

    async def edit_in_job(self, title: str, work: Callable[[Transaction], T]) -> T:
        """Compute a slow edit in a job, and apply it as one undo step."""
        prepared = Transaction(self.document.state, self.document.selection)
        result = await self.run_job(title, partial(work, prepared))
        with self.document.edit(title) as transaction:
            transaction.state = prepared.state
        return result

    def start(self, name: str, work: Callable[[], Awaitable[None]]) -> None:
        """Start background work, which ends when the set is closed."""
        self._workers[name] = self.app.jobs.start(name, work)

    def close(self) -> None:
        self.watchers.clear()
        for worker in self._workers.values():
            worker.cancel()
        self.autosave.close()
