"""Typing a conversation turn by turn: at the end of a case, or at some place in it.

A turn enters the case with its first character, so stopping never leaves an empty message.
"""

import re
from collections.abc import Callable, Collection, Sequence

from evalset._base.errors import EvalSetError
from evalset._document import conversation_edits as edits
from evalset._document.case_names import distinct_name, name_from
from evalset._document.fields import Field, Reader, read_json
from evalset._json.values import Json, JsonObject
from evalset._model.case_view import CaseView, Turn
from evalset._model.messages import AGENT, USER, ChatMessage, Part, Section

_NEXT_ARGUMENT = re.compile(r",\s*(?=[\w.$@-]+\s*=)")


class OpenTurn:
    """The turn that is being typed. The object is callable, and serves as its field's `write`."""

    def __init__(
        self,
        view: CaseView,
        add_turn: Callable[[CaseView], JsonObject] | None = None,
        taken_names: Collection[str] | None = None,
        place: tuple[Section, int] | None = None,
    ) -> None:
        """Open the turn at `place`, or else at the end. If it is missing, `add_turn` adds it.

        If `taken_names` is given, the turn's text also names the case.
        """
        self._add_turn = add_turn
        self._taken_names = taken_names
        self._place = place
        self._original_view = view
        # This view always has the turn, even before the case does.
        self.view = view.reread(add_turn(view)) if add_turn else view
        self.turn = self._turn_in(self.view)
        # For a turn with a `place`, this opens the reply that follows it.
        self.open_next: Callable[[CaseView], OpenTurn] | None = None

    @property
    def is_at_end(self) -> bool:
        """Whether the turn was opened at the end of the case, and not at a given `place`."""
        return self._place is None

    def _turn_in(self, view: CaseView) -> Turn:
        if self._place is None:
            return last_turn(view)
        section, position = self._place
        return view.turns(section)[position]

    @property
    def field(self) -> Field:
        title = "user message" if self.turn.message.role == USER else "agent message"
        return Field(title, "text", self.turn.path, value=self.turn.message.texts[0], write=self)

    def is_unused_case(self, view: CaseView) -> bool:
        """Whether the case was added for this turn, and has not changed since."""
        return self._taken_names is not None and view.raw is self._original_view.raw

    def is_in(self, view: CaseView) -> bool:
        """Whether the turn has entered the case."""
        return self._add_turn is None or _turn_counts(view) != _turn_counts(self._original_view)

    def __call__(self, case: Json, read: Reader, text: Json) -> Json:
        view = self.view if case is self._original_view.raw else read()
        if self._add_turn and not self.is_in(view):
            view = view.reread(self._add_turn(view))
        case = edits.write_part(view, self._turn_in(view), Part(), text)
        if self._taken_names is not None:
            case = case | {"name": distinct_name(name_from(text), self._taken_names)}
        return case


def _turn_counts(view: CaseView) -> tuple[int, bool, int]:
    return len(view.history), view.prompt is None, len(view.expected)


def last_turn(view: CaseView) -> Turn:
    return (view.expected or view.turns("prompt") or view.history)[-1]


def open_new_message(
    view: CaseView, section: Section, position: int, roles: Sequence[str]
) -> OpenTurn:
    """Open a new message with the first role. `open_next` then opens one for the next role."""
    message = ChatMessage(roles[0], ("",))
    turn = OpenTurn(
        view,
        lambda view: edits.insert_messages(view, section, position, [message]).case,
        place=(section, position),
    )
    if len(roles) > 1:
        turn.open_next = lambda view: open_new_message(view, section, position + 1, roles[1:])
    return turn


def open_agent_turn(view: CaseView) -> OpenTurn:
    return OpenTurn(view, lambda view: _with_reply(view, ChatMessage(AGENT, ("",))))


def open_user_turn(view: CaseView, response: Sequence[ChatMessage]) -> OpenTurn:
    """Open a new prompt. The old prompt and `response` become history.

    `response` is the expected response, with a result for each call.
    """

    def add_turn(view: CaseView) -> JsonObject:
        view = view.reread(edits.replace_messages(view, "expected", []).case)
        return edits.arrange_input(view, [*view.input_turns, *response], ChatMessage(USER, ("",)))

    return OpenTurn(view, add_turn)


def calling_turn(view: CaseView, turn: Turn) -> tuple[CaseView, Turn]:
    """Return the agent message for a new call: `turn` or its answer, which is added if missing."""
    if turn.message.role == AGENT:
        return view, turn
    section: Section = "history" if turn.section == "history" else "expected"
    position = turn.number + 1 if section == "history" else 0
    following = view.turns(section)[position : position + 1]
    if not following or following[0].message.role != AGENT:
        answer = ChatMessage(AGENT, ("",))
        view = view.reread(edits.insert_messages(view, section, position, [answer]).case)
    return view, view.turns(section)[position]


def _with_reply(view: CaseView, message: ChatMessage) -> JsonObject:
    return edits.insert_messages(view, "expected", len(view.expected), [message]).case


def parse_value(text: str) -> Json:
    """Parse the text as JSON, or else keep it as text. If it starts with "{", it must be JSON."""
    try:
        return read_json(text, old=None)
    except EvalSetError:
        if text.lstrip().startswith("{"):
            raise
        return text


def parse_arguments(text: str) -> JsonObject:
    """Parse a call's arguments, written as `city=Oslo, days=3` or as an object in JSON."""
    if text.startswith("{"):
        return dict(parse_value(text))
    arguments = {}
    for pair in _NEXT_ARGUMENT.split(text):
        name, equals, value = map(str.strip, pair.partition("="))
        if not (name and equals):
            raise EvalSetError("Write each one as name=value.")
        if name in arguments:
            raise EvalSetError(f'"{name}" is there twice.')
        arguments[name] = parse_value(value)
    return arguments
