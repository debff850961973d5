"""The screen for talking to the agent. It has the transcript above a box to type in."""

from collections.abc import Mapping
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content

from evalset._base.errors import EvalSetError
from evalset._base.text import one_line, pluralize
from evalset._features.talk.chat import LiveChat
from evalset_tui.editing.model_consent import configured_endpoint, confirm_request
from evalset_tui.features.talk.corrections import Correction, correction_options
from evalset_tui.features.talk.service import Talk
from evalset_tui.features.talk.transcript import Transcript
from evalset_tui.shell.action_screen import ActionScreen
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.text_area import DialogTextArea

_USUAL_TURNS = 5
_MOST_TURNS = 20


class TalkScreen(ActionScreen[None]):
    DEFAULT_CSS = """
    TalkScreen > Container {
        border: round $foreground 30%;
        border-title-color: $text-primary;
        border-title-style: bold;
        border-subtitle-color: $text-muted;
    }
    TalkScreen > #chat { height: 1fr; }
    TalkScreen > #box { height: auto; border: round $primary; }
    TalkScreen DialogTextArea, TalkScreen DialogTextArea:focus {
        height: auto; max-height: 30vh; border: none; padding: 0 1; background: $background;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
    ]
    FOOTER: ClassVar[Mapping[str, str]] = {
        "talk": "talk_enter close_page talk_correct run_cases talk_skip talk_new_chat undo "
        "talk_play_user help save palette"
    }
    HELP_INTRO = "Type a message to the agent. Page up and page down scroll the chat."

    def __init__(self, session: Session) -> None:
        super().__init__(session.app.keymap, session.app.jobs)
        self.session = session
        self.talk = session.service(Talk)
        self.correction: Correction | None = None  # what the box edits, if not the next message
        self.box = DialogTextArea(self.draw_footer)
        self._transcript = Transcript(session)
        self._chat_frame = Container(self._transcript, id="chat")
        self._box_frame = Container(self.box, id="box")

    def compose(self) -> ComposeResult:
        yield from (self._chat_frame, self.notice, self._box_frame, self.footer)

    def on_mount(self) -> None:
        self.box.show(self.talk.unsent_text)
        self.session.watchers.append(self.redraw)
        self.redraw()

    def on_unmount(self) -> None:
        watchers = self.session.watchers
        self.session.watchers = [watcher for watcher in watchers if watcher != self.redraw]
        self.talk.stop()
        if self.correction is None:
            self.talk.unsent_text = self.box.exact_text

    def redraw(self) -> None:
        talk = self.talk
        self._chat_frame.border_title = Content(one_line(f"Talk to the agent ({talk.entry_point})"))
        added = f"{pluralize(talk.case_count, 'case')} added"
        total = len(self.session.document.cases)
        self._chat_frame.border_subtitle = f"{added}, {total:,} in the set"
        self._box_frame.border_title = Content(one_line(self._box_title()))
        self._transcript.reflow()
        self.draw_footer()

    def _box_title(self) -> str:
        if self.correction:
            return self.correction.title
        if self.talk.waiting_for:
            return f"Waiting for {self.talk.waiting_for}…"
        return "Your message"

    def draw_footer(self, labels: tuple[tuple[str, str], ...] = ()) -> None:
        """Draw the footer, with labels that say what enter and escape do now."""
        enter = "Send"
        escape = "Stop" if self.talk.waiting_for else "Close"
        if self.correction:
            enter, escape = "Apply", "Cancel"
        elif self.talk.reviewable:
            enter = "Accept and send" if self._next_prompt() else "Accept"
        super().draw_footer((("talk_enter", enter), ("close_page", escape)))

    def action_page(self, direction: int) -> None:
        self._transcript.turn_page(direction)

    def _next_prompt(self) -> str:
        """Return what is typed. It is empty while earlier turns wait to be reviewed."""
        return self.box.exact_text.strip() if len(self.talk.chat.unreviewed) <= 1 else ""

    def enter(self) -> None:
        talk, prompt = self.talk, self._next_prompt()
        if talk.waiting_for:  # a reply that nobody has seen must not be accepted
            self.session.say(f"Still waiting for {talk.waiting_for}.")
        elif self.correction and talk.chat.current:
            corrected = self.correction.apply(self.box.exact_text)
            talk.chat.correct(talk.chat.current, self.correction.position, corrected)
            self._end_correction()
        else:
            if talk.reviewable:
                talk.review(accept=True)
            elif talk.chat.current and not prompt:
                talk.retry()
            if prompt:
                talk.send(prompt)
                self.box.show("")

    async def correct(self) -> None:
        assert self.talk.reviewable is not None
        options = correction_options(self.talk.reviewable.reply)
        chosen: Correction | None = options[0].value
        if len(options) > 1:
            chosen = await self.session.ask(Choose("Correct what?", options))
        if chosen:
            self.correction = chosen
            self.talk.unsent_text = self.box.exact_text
            self.box.show(chosen.text)

    def _end_correction(self) -> None:
        self.correction = None
        self.box.show(self.talk.unsent_text)

    def break_line(self) -> None:
        self.box.insert("\n")

    def take_back(self) -> None:
        prompt = self.talk.take_back()
        if not self.box.exact_text:
            self.box.show(prompt)

    async def new_chat(self) -> None:
        count = sum(bool(exchange.answer) for exchange in self.talk.chat.unreviewed)
        if count:
            discard = f"Discard {pluralize(count, 'reply', 'replies')} that you have not reviewed"
            options = [Option("Go back", False, "b"), Option(discard, True, "d")]
            if not await self.session.ask(Choose("Start a new chat?", options)):
                return
        self.talk.chat = LiveChat(self.talk.chat.inputs, has_history=self.talk.chat.has_history)

    async def play_user(self) -> None:
        from evalset._features.talk.simulated_user import SENT_DATA_DESCRIPTION

        session = self.session
        title = "Let a model play the user"
        if self.talk.chat.current:
            raise EvalSetError("Accept, skip or take back the marked turn first.")
        endpoint = await configured_endpoint(session)
        if endpoint is None:
            return
        goal = await session.ask(Ask(title, "What does the user want to achieve?"))
        if goal is None:
            return
        question = Ask(title, "How many turns at most?", str(_USUAL_TURNS), check=_check_turns)
        turns = await session.ask(question)
        if turns is None:
            return
        if await confirm_request(session, endpoint, f"{title}?", SENT_DATA_DESCRIPTION):
            self.talk.play_user(endpoint, goal, int(turns))

    def leave(self) -> None:
        """Cancel the correction, or else stop waiting, or else close the screen."""
        if self.correction:
            self._end_correction()
        elif self.talk.waiting_for:
            self.talk.stop()
        else:
            self.close()


def _check_turns(text: str) -> str | None:
    allowed = [str(number) for number in range(1, _MOST_TURNS + 1)]
    return None if text in allowed else f"Type a number from 1 to {_MOST_TURNS}."
