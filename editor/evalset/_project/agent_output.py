"""Tell which top-level keys an agent's output has or lacks, without running the agent."""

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
        schema: JsonObject = {}
        if entry and entry.output_schema:
            schema = entry.output_schema
        fields = schema.get("properties")
        self.fields: JsonObject = fields if isinstance(fields, dict) else {}
        required = schema.get("required")
        self.required: list[str] = []
        if isinstance(required, list):
            self.required = [key for key in self.fields if key in required]
        # A closed schema allows no fields other than its own.
        self._is_closed = bool(self.fields) and not schema.get("additionalProperties")
        self._framework = project.framework if project else None
        self._reply_fields = self._framework.reply_fields if self._framework else ()
        # Whether the agent may write its reply under RESPONSE_KEY. None means that the answer
        # depends on the agent's source, which has not been read yet.
        self._may_write_reply: bool | None = True
        is_coded = project and not project.is_low_code and RESPONSE_KEY not in self.fields
        if is_coded and (self._is_closed or self._reply_fields):
            self._may_write_reply = None

    def read_source(self) -> Iterator[None]:
        """Read the agent's source, and yield after each file.

        Calling this is optional: `lacks` reads the source if that has not been done.
        """
        if self._project is None or self._may_write_reply is not None:
            return
        may_write_reply = False
        for module in read_modules(self._project.root):
            if module:
                may_write_reply = module.may_write_reply
            else:
                # Source that cannot be read might write the reply, unless a schema forbids it.
                may_write_reply = not self._is_closed
            if may_write_reply:
                break
            yield None
        self._may_write_reply = may_write_reply

    def lacks(self, key: str) -> bool:
        """Whether the output is known to lack this key."""
        if self._project is None or key in self.fields:
            return False
        if key != RESPONSE_KEY:
            return self._is_closed
        for _ in self.read_source():  # run all its steps now
            pass
        return not self._may_write_reply

    @property
    def reply_key(self) -> str:
        """The field in which the agent's framework returns a reply."""
        return self._reply_fields[0] if self._reply_fields else "messages"

    @property
    def lacks_reply(self) -> bool:
        """Whether the output is known to be plain fields, with no reply in a framework's shape."""
        if self._reply_fields and self.fields.keys() == set(self._reply_fields):
            return False
        return self.lacks("messages") and self.lacks(RESPONSE_KEY)

    @property
    def replies_as_framework(self) -> bool:
        """Whether the output is known to be a reply in the framework's own shape."""
        return bool(self._reply_fields) and self.lacks(RESPONSE_KEY) and not self.lacks_reply

    def reply_field(self, evaluators: Iterable[Evaluator]) -> str:
        """Name the field in which a case should expect the agent's words, in place of messages.

        The name is empty if expected messages work with these evaluators, or if no field fits.
        """
        if self._framework is None:
            return ""
        if self.lacks_reply:
            return self._text_field()
        compares_output = any(
            evaluator.reads_output and not evaluator.is_same_answer for evaluator in evaluators
        )
        if self._framework is OPENAI_AGENTS and compares_output:
            return self.reply_key
        return ""

    def _text_field(self) -> str:
        """Name the one text field that most likely holds the reply, or return ""."""
        text_keys = [key for key in self.fields if get_at(self.fields, (key, "type")) == "string"]
        reply_keys = [key for key in text_keys if key.lower() in _REPLY_NAMES]
        if len(reply_keys) == 1:
            return reply_keys[0]
        if text_keys and len(self.fields) == 1:
            return text_keys[0]
        return ""

    def hides_reply_from(self, evaluator: Evaluator) -> bool:
        """Whether the evaluator looks for a reply only where the agent puts none."""
        if evaluator.is_same_answer:
            return self.lacks_reply
        targets = evaluator.targets
        if targets:
            reads_response_key = any(target.startswith(RESPONSE_KEY) for target in targets)
        else:
            reads_response_key = evaluator.compares_json
        return reads_response_key and self.lacks(RESPONSE_KEY)
