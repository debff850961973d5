"""Registers "Talk to the agent", and the keys of its screen."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset._base.text import pluralize
from evalset_tui.files.save import save
from evalset_tui.shell.actions import Action
from evalset_tui.shell.agent_runner import AgentRunner
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Session

if TYPE_CHECKING:
    from evalset_tui.features.talk.screen import TalkScreen

TALK = frozenset({"talk"})


async def _talk(session: Session) -> None:
    from evalset._features.talk.replies import require_chat_agent, sees_history
    from evalset_tui.features.talk.screen import TalkScreen
    from evalset_tui.features.talk.service import Talk

    session.close_field()
    runner = session.service(AgentRunner)
    talk = session.service(Talk)
    require_chat_agent(session.document)
    entry_point = await runner.entry_point()
    if entry_point is None:
        return
    require_chat_agent(session.document, entry_point)
    runner.prepare()
    talk.entry_point = entry_point
    cases_before = talk.case_count
    talk.chat.has_history = sees_history(session.document)
    if not talk.chat.exchanges and session.view and session.view.is_conversation:
        talk.chat.inputs = session.view.inputs
    await session.ask(TalkScreen(session))
    added = talk.case_count - cases_before
    if added > 0:
        session.cases.clear_filter()
        session.say(f"Added {pluralize(added, 'case')} at the end of the set.", "good")


def _is_idle(screen: TalkScreen) -> bool:
    return not (screen.talk.waiting_for or screen.correction)


def _can_review(screen: TalkScreen) -> bool:
    return _is_idle(screen) and screen.talk.reviewable is not None


def _has_turns(screen: TalkScreen) -> bool:
    return _is_idle(screen) and bool(screen.talk.chat.exchanges)


SCREEN_ACTIONS: tuple[Action[TalkScreen], ...] = (
    Action(
        "talk_enter",
        "enter",
        "Accept the marked reply as a case, and send what is typed",
        lambda screen: screen.enter(),
        scopes=TALK,
        hint="Send",
        useful=lambda screen: not screen.talk.waiting_for,
        meaning="open",
    ),
    Action(
        "talk_correct",
        "ctrl+e",
        "Correct the reply",
        lambda screen: screen.correct(),
        scopes=TALK,
        hint="Correct",
        available=_can_review,
        words="edit, fix",
        meaning="correct",
    ),
    Action(
        "run_cases",
        None,
        "Retry: ask the agent again",
        lambda screen: screen.talk.retry(),
        scopes=TALK,
        hint="Retry",
        available=lambda screen: _is_idle(screen) and screen.talk.chat.current,
    ),
    Action(
        "talk_skip",
        "ctrl+k",
        "Skip the reply: keep it in the history, but make no case",
        lambda screen: screen.talk.review(accept=False),
        scopes=TALK,
        hint="Skip",
        available=_can_review,
        words="reject",
    ),
    Action(
        "undo",
        None,
        "Take back the last turn, or its case",
        lambda screen: screen.take_back(),
        scopes=TALK,
        hint="Take back",
        available=_has_turns,
    ),
    Action(
        "talk_new_chat",
        "ctrl+n",
        "Start a new chat",
        lambda screen: screen.new_chat(),
        scopes=TALK,
        hint="New chat",
        available=_has_turns,
        words="clear, restart",
        meaning="new",
    ),
    Action(
        "talk_play_user",
        "",
        "Let a model play the user…",
        lambda screen: screen.play_user(),
        scopes=TALK,
        hint="Let a model play the user",
        available=_is_idle,
        useful=lambda screen: not screen.talk.chat.current,
        words="llm, ai, simulate, goal",
    ),
    Action("break_line", None, "New line", lambda screen: screen.break_line(), scopes=TALK),
    Action(
        "save",
        None,
        "Save",
        lambda screen: save(screen.session),
        scopes=TALK,
        hint="Save",
        useful=lambda screen: screen.session.document.dirty,
    ),
    Action(
        "close_page",
        None,
        "Cancel a correction, stop waiting, or close the chat",
        lambda screen: screen.leave(),
        scopes=TALK,
        hint="Close",
        meaning="close",
    ),
)
FEATURE = Feature(
    "Running",
    [
        Action(
            "talk",
            "",
            "Talk to the agent",
            _talk,
            words="record, chat, conversation, live, try",
            is_edit=True,
        ),
        *SCREEN_ACTIONS,
    ],
)
