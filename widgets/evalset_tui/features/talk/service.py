"""Holds the chat of the open set, and the work that it waits for.

The chat is kept when its screen closes.
"""

from collections.abc import Awaitable, Callable
from functools import partial

from textual.worker import Worker

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._document.state import CaseKey, State
from evalset._features.llm.endpoint import Endpoint
from evalset._features.runs.run import Run
from evalset._features.talk.cases import record
from evalset._features.talk.chat import LiveChat, LiveExchange
from evalset._features.talk.replies import make_reply_run, read_reply
from evalset_tui.editing.tool_results import ask_results
from evalset_tui.shell.agent_runner import AgentRunner, wait_for
from evalset_tui.shell.session import Session


class Talk:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.chat = LiveChat()
        self.entry_point = ""
        self.unsent_text = ""  # the text that was in the box when the screen closed
        self.waiting_for = ""  # "the agent" or "the model"
        # For each case that was added, this has the state of the set just afterwards.
        self._recorded: dict[CaseKey | None, State] = {}
        self._work: Callable[[], Awaitable[None]] | None = None  # the latest that was started
        self._worker: Worker[None] | None = None
        self._run: Run | None = None
        session.cleanups.append(self._close_run)

    def _close_run(self) -> None:
        if self._run:
            self._run.close()

    @property
    def case_count(self) -> int:
        return sum(self._session.document.state.case(key) is not None for key in self._recorded)

    @property
    def reviewable(self) -> LiveExchange | None:
        """The current exchange, if it has its reply and nothing is running."""
        current = self.chat.current
        if current and current.answer and not self.waiting_for:
            return current
        return None

    def send(self, prompt: str) -> None:
        """Send a prompt. If the last prompt got no reply, this one replaces it."""
        if self.chat.current and self.chat.exchanges[-1].answer is None:
            self.chat.exchanges.pop()
        self.chat.exchanges.append(LiveExchange(prompt))
        self._ask_if_needed()

    def retry(self) -> None:
        assert self.chat.current is not None
        self.chat.forget_replies(self.chat.current)
        self._ask_if_needed()

    def review(self, *, accept: bool) -> None:
        exchange, document = self.reviewable, self._session.document
        assert exchange is not None
        losses = record(document, self.chat, exchange) if accept else []
        exchange.is_reviewed = True
        if accept:
            self._recorded[exchange.case] = document.state
        if losses:
            self._session.say(f"The case differs from the reply: {'; '.join(losses)}.", "warning")
        self._session.refresh()
        self._ask_if_needed()

    def take_back(self) -> str:
        """Undo the last step. Return the prompt that was removed, if there is one."""
        if self.chat.current:
            return self.chat.exchanges.pop().prompt
        last, document = self.chat.exchanges[-1], self._session.document
        if document.state is self._recorded.get(last.case):
            document.undo()
        elif last.case and document.state.case(last.case):
            with document.edit("Take back a recorded case") as transaction:
                transaction.remove(last.case)
                cases = transaction.state.cases
                transaction.select(cases[-1].key if cases else None)
        last.is_reviewed = False
        last.case = None
        self._session.refresh()
        return ""

    def play_user(self, endpoint: Endpoint, goal: str, turns: int) -> None:
        self._start("the model", partial(self._play_user, endpoint, goal, turns))

    def stop(self) -> None:
        if self._worker and self.waiting_for:
            self._worker.cancel()
        self._work = None
        self.waiting_for = ""

    def _start(self, waiting_for: str, work: Callable[[], Awaitable[None]]) -> None:
        async def finish() -> None:
            try:
                await work()
            finally:
                # If this work was stopped, other work may have begun since.
                if self._work is work:
                    self._set_waiting_for("")

        self._work = work
        self.waiting_for = waiting_for
        self._worker = self._session.app.jobs.start("talk", finish)

    def _set_waiting_for(self, whom: str) -> None:
        self.waiting_for = whom
        self._session.refresh()

    def _ask_if_needed(self) -> None:
        current = self.chat.current
        if current and current.answer is None:
            self._start("the agent", partial(self._ask_agent, current))

    async def _ask_agent(self, exchange: LiveExchange) -> None:
        session, runner = self._session, self._session.service(AgentRunner)
        try:
            for earlier in self.chat.sent_before(exchange):
                reply = await ask_results(session, earlier.reply)
                if reply is None:
                    raise EvalSetError("the chat cannot continue while a tool call has no result")
                earlier.reply = reply
            with make_reply_run(
                session.document,
                self.chat,
                exchange,
                self.entry_point,
                runner.warm,
                runner.judge_model,
            ) as run:
                self._run = run
                await wait_for(run)
                results = run.results()
            reply_field = session.document.context.reply_field()
            exchange.answer, exchange.reply = read_reply(results, reply_field)
        except EvalSetError as error:
            exchange.error = str(error)

    async def _play_user(self, endpoint: Endpoint, goal: str, turns: int) -> None:
        from evalset._features.llm.client import ModelClient
        from evalset._features.llm.errors import ModelError
        from evalset._features.talk.simulated_user import next_prompt

        client = ModelClient(endpoint)
        ending, style = f"The model stopped at the limit of {pluralize(turns, 'turn')}.", "plain"
        for _ in range(turns):
            self._set_waiting_for("the model")
            try:
                prompt = await next_prompt(client, goal, self.chat)
            except ModelError as error:
                ending, style = f"The model stopped: {error}.", "error"
                break
            if prompt is None:
                ending = "The model has nothing more to say."
                break
            exchange = LiveExchange(prompt, endpoint.model)
            self.chat.exchanges.append(exchange)
            self._set_waiting_for("the agent")
            await self._ask_agent(exchange)
            if exchange.error:
                ending, style = "The model stopped, because the agent gave no reply.", "error"
                break
        replies = sum(bool(exchange.answer) for exchange in self.chat.unreviewed)
        to_review = pluralize(replies, "turn")
        self._session.say(f"{ending} {to_review} to review. Used {client.usage}.", style)
