"""Cases as JSON Lines of OpenAI chat messages, one chat a line."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

from evalset._features.exporters.export import AddNote, Export, note_extras
from evalset._json.style import INLINE
from evalset._json.values import Json, JsonObject, is_blank
from evalset._json.write import write
from evalset._model.case_view import CaseView, Turn
from evalset._model.messages import AGENT, USER, Call
from evalset._model.tool_names import sanitize_tool_name

# A message's role is in quotes if it is neither USER nor AGENT.
_ROLES = {USER: "user", AGENT: "assistant", '"system"': "system"}
# Some readers of JSON Lines treat these characters as line ends, so they are escaped.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def to_openai(export: Export) -> Iterator[str]:
    for _, view, note in export:
        if view.input_dialect is None:
            note((), "a case that is not a conversation is left out")
            continue
        _note_case(view, note)
        turns = [*view.input_turns, *view.expected]
        call_ids = (f"call_{number}" for number in count(1))
        messages: list[JsonObject] = []
        for turn in turns:
            is_last = turn is turns[-1]
            messages += _messages(turn, call_ids, is_last, partial(note, turn.path))
        if not messages:
            note((), "a case without messages is left out")
            continue
        line = write({"messages": messages}, INLINE)
        if not line.isascii():
            line = line.translate(_LINE_BREAKS)
        yield line + "\n"


def _note_case(view: CaseView, note: AddNote) -> None:
    note((), "a case's name, id, dates and evaluators are left out")
    note_extras(view, note)
    if view.inputs:
        note(("inputs",), "inputs other than the conversation are left out")
    if not is_blank(view.output.value):
        note(view.output.path, "expected output other than the response is left out")
    if not is_blank(view.behavior.value):
        note(view.behavior.path, "the expected behaviour is left out")
    if view.prompt is None:
        note((), "the input does not end with a prompt, so the start of the response is unmarked")


def _messages(
    turn: Turn, call_ids: Iterator[str], is_last: bool, note: Callable[[str], None]
) -> Iterator[JsonObject]:
    """Yield a turn's own message, and then a tool message for each of its calls."""
    message = turn.message
    if message.role not in _ROLES:
        note(f"a message with the role {message.role} is left out")
        return
    if message.attachments:
        note("an attachment is left out")
    calls = [(next(call_ids), call) for call in message.calls if message.role == AGENT]
    written: JsonObject = {"role": _ROLES[message.role], "content": message.text}
    if calls:
        written["content"] = message.text or None
        written["tool_calls"] = [_call(call_id, call, note) for call_id, call in calls]
    yield written
    for call_id, call in calls:
        if call.result is not None:
            content = _result_text(call.result.value, note)
            if call.result.is_error:
                note("a tool result's error flag is left out")
        elif is_last:
            continue  # A chat may end with calls that have no reply.
        else:
            content = ""
            which = "an expected call" if turn.section == "expected" else "a call in the history"
            note(f"{which} has no result, and gets the empty reply that OpenAI requires")
        yield {"role": "tool", "tool_call_id": call_id, "content": content}


def _call(call_id: str, call: Call, note: Callable[[str], None]) -> JsonObject:
    if sanitize_tool_name(call.name) != call.name:
        note(f'the tool name "{call.name}" is kept, though OpenAI\'s API would refuse it')
    arguments = write({} if call.arguments is None else call.arguments, INLINE)
    function = {"name": call.name, "arguments": arguments}
    return {"id": call_id, "type": "function", "function": function}


def _result_text(value: Json, note: Callable[[str], None]) -> str:
    if isinstance(value, str):
        return value
    note("a tool result that is not text becomes its JSON text")
    return write(value, INLINE)
