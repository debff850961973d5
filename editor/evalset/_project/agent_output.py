"""Which top-level keys an agent's output is known to have or to lack, without running it."""

from collections import deque
from collections.abc import Iterable, Iterator

from evalset._json.values import Json, JsonObject, get_at
from evalset._model.agent import Project
from evalset._model.evaluators import Evaluator
from evalset._model.frameworks import OPENAI_AGENTS
from evalset._model.keys import RESPONSE_KEY
from evalset._project.agent_source import read_modules

_REPLY_NAMES = ("response", "answer", "reply", "result", "message", "text", "output")


class AgentOutput:
    def __init__(self, project: Project | None, entry_name: Json = None) -> None:
        self._project = project
        entry = project.entry_point(entry_name) if project else None
        schema = (entry and entry.output_schema) or {}
        fields, required = schema.get("properties"), schema.get("required")
        self.fields: JsonObject = fields if isinstance(fields, dict) else {}
        self.required = [k for k in self.fields if isinstance(required, list) and k in required]
        self._is_closed = bool(self.fields) and not schema.get("additionalProperties")
        self._framework = project.framework if project else None
        self._reply_fields = self._framework.reply_fields if self._framework else ()
        # Under RESPONSE_KEY. None until the source is read, where that can show that it does not.
        self._may_write_reply: bool | None = True
        is_coded = project and not project.is_low_code and RESPONSE_KEY not in self.fields
        if is_coded and (self._is_closed or self._reply_fields):
            self._may_write_reply = None

    def read_source(self) -> Iterator[None]:
        """What `lacks` does when it first needs to, but a file at a time."""
        if self._project is None or self._may_write_reply is not None:
            return
        found = False
        for module in read_modules(self._project.root):
            # Source that cannot be read might write it, unless a schema says otherwise.
            if found := module.may_write_reply if module else not self._is_closed:
                break
            yield None
        self._may_write_reply = found

    def lacks(self, key: str) -> bool:
        """False where that is not known."""
        if self._project is None or key in self.fields:
            return False
        if key != RESPONSE_KEY:
            return self._is_closed
        deque(self.read_source(), 0)
        return not self._may_write_reply

    @property
    def reply_key(self) -> str:
        """The field in which the agent's framework returns a reply."""
        return self._reply_fields[0] if self._reply_fields else "messages"

    @property
    def lacks_reply(self) -> bool:
        """Is the output known to be plain fields, without a reply in any framework's shape?"""
        if self._reply_fields and self.fields.keys() == set(self._reply_fields):
            return False
        return self.lacks("messages") and self.lacks(RESPONSE_KEY)

    @property
    def replies_as_framework(self) -> bool:
        """Is the output known to be a reply in the framework's own shape?"""
        return bool(self._reply_fields) and self.lacks(RESPONSE_KEY) and not self.lacks_reply

    def reply_field(self, evaluators: Iterable[Evaluator]) -> str:
        """Name the field in which a case should expect the agent's words, in place of messages.

        The name is empty if expected messages work with these evaluators, or if no field fits.
        """
        if self._framework is None:
            return ""
        if self.lacks_reply:
            return self._text_field()
        compares_output = any(e.reads_output and not e.reads_any_reply for e in evaluators)
        if self._framework is OPENAI_AGENTS and compares_output:
            return self.reply_key
        return ""

    def _text_field(self) -> str:
        texts = [key for key in self.fields if get_at(self.fields, (key, "type")) == "string"]
        named = [key for key in texts if key.lower() in _REPLY_NAMES]
        if len(named) == 1:
            return named[0]
        return texts[0] if texts and len(self.fields) == 1 else ""

    def hides_reply_from(self, evaluator: Evaluator) -> bool:
        """Does the evaluator look for a reply only where the agent puts none?"""
        if evaluator.reads_any_reply:
            return self.lacks_reply
        if targets := evaluator.targets:
            looks = any(target.startswith(RESPONSE_KEY) for target in targets)
        else:
            looks = evaluator.compares_json
        return looks and self.lacks(RESPONSE_KEY)
