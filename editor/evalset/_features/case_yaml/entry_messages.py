"""Reading the messages of a YAML entry, with their tool calls and attachments."""

from evalset._base.text import quoted
from evalset._features.case_yaml.describe import describe_call, describe_message
from evalset._features.case_yaml.syntax import YamlValue
from evalset._model.case_view import CaseView, chat_dialect
from evalset._model.equivalence import EXACT, fingerprint
from evalset._model.messages import AGENT, USER, AttachedFile, Call, ChatMessage, Result, Section
from evalset._model.openai_messages import OPENAI_MESSAGES

_MESSAGE_KEYS = (USER, AGENT, "calls", "attachments", "role", "text")
_CALL_KEYS = ("name", "arguments", "result", "error")
_FILE_KEYS = ("id", "name", "type")


class MessageReader:
    """Reads one section. Messages and calls that the case already has are not checked again."""

    def __init__(self, view: CaseView, section: Section) -> None:
        self._section = section
        dialect = view.input_dialect or chat_dialect(view.format, view.input_form)
        self._has_error_flag = dialect is not OPENAI_MESSAGES
        self._messages: dict[str, ChatMessage] = {}
        self._calls: dict[str, Call] = {}
        for turn in view.turns(section):
            self._messages[fingerprint(describe_message(turn.message), EXACT)] = turn.message
            for call in turn.message.calls:
                self._calls[fingerprint(describe_call(call), EXACT)] = call

    def read(self, messages: YamlValue) -> list[ChatMessage]:
        if isinstance(messages.content, str) and not messages.is_empty:
            example = 'a line such as "- agent: TEXT"'
            raise messages.error(
                f'"{self._section}" must be a list, with {example} for each message'
            )
        return [self._read_message(item) for item in messages.items(f'"{self._section}"')]

    def _read_message(self, message: YamlValue) -> ChatMessage:
        known = self._messages.get(fingerprint(message.as_json(), EXACT))
        if known is not None:
            return known
        if isinstance(message.content, str):
            raise message.error('a message must start with "user: " or "agent: "')
        members = message.members("a message", _MESSAGE_KEYS)
        role, text = self._read_speaker(message, members)

        calls, files = [], []
        if "calls" in members:
            calls = [self._read_call(call) for call in members["calls"].items('"calls"')]
        if "attachments" in members:
            files = list(read_attachments(members["attachments"]))
        if calls and role != AGENT:
            raise members["calls"].error("only the agent's messages can have calls")
        if files and role != USER:
            raise members["attachments"].error("only the user's messages can have attachments")
        return ChatMessage(role, (text,), tuple(calls), tuple(files))

    def _read_speaker(self, message: YamlValue, members: dict[str, YamlValue]) -> tuple[str, str]:
        keys = members.keys() - {"calls", "attachments"}
        if keys == {USER} and self._section == "expected":
            raise message.error('"expected" is the answer, so it takes only "agent" messages')
        if keys in ({USER}, {AGENT}):
            role = keys.pop()
            return role, members[role].text("a message")
        if not keys and "calls" in members:
            return AGENT, ""
        if keys == {"role", "text"}:  # only for the text of a stored message with another role
            role = f'"{members["role"].text("a role")}"'  # `ChatMessage` has such roles in quotes
            if any(known.role == role for known in self._messages.values()):
                return role, members["text"].text("a message")
        raise message.error('a message must have one "user" or one "agent", and start with "- "')

    def _read_call(self, call: YamlValue) -> Call:
        known = self._calls.get(fingerprint(call.as_json(), EXACT))
        if known is not None:
            return known
        members = call.members("a call", _CALL_KEYS)
        name = members["name"].text('"name"') if "name" in members else ""
        if not name:
            raise call.error('a call needs the "name" of its tool')
        arguments = members["arguments"].as_object('"arguments"') if "arguments" in members else {}

        if self._section == "expected":
            if members.keys() & {"result", "error"}:
                raise call.error('an expected call has no result; remove "result" and "error"')
            return Call(name, arguments)
        if "result" not in members:
            cause = "the agent would see it as failed"
            raise call.error(f'the call of {quoted(name)} needs a "result", or {cause}')
        is_error = "error" in members and members["error"].flag('"error"')
        if is_error and not self._has_error_flag:
            raise members["error"].error("OpenAI Agents has no error flag; say it in the result")
        # With None, the result is stored without an error flag.
        result = Result(members["result"].as_json(), is_error=is_error or None)
        return Call(name, arguments, result)


def read_attachments(attachments: YamlValue) -> tuple[AttachedFile, ...]:
    files = []
    for file in attachments.items('"attachments"'):
        members = file.members("an attachment", _FILE_KEYS)
        if len(members) < len(_FILE_KEYS):
            raise file.error('an attachment needs an "id", a "name" and a "type"')
        id, name, mime_type = (members[key].text(f'"{key}"') for key in _FILE_KEYS)
        files.append(AttachedFile(id, name, mime_type))
    return tuple(files)
