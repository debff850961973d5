"""Which top-level keys an agent's output is known to have or to lack, without running it."""

from collections import deque
from collections.abc import Iterator

from evalset._json.values import Json, JsonObject
from evalset._model.agent import Project
from evalset._model.evaluators import Evaluator
from evalset._model.keys import RESPONSE_KEY
from evalset._project.agent_source import read_modules


class AgentOutput:
    def __init__(self, project: Project | None, entry_name: Json = None) -> None:
        self._project = project
        entry = project.entry_point(entry_name) if project else None
        schema = (entry and entry.output_schema) or {}
        fields, required = schema.get("properties"), schema.get("required")
        self.fields: JsonObject = fields if isinstance(fields, dict) else {}
        self.required = [k for k in self.fields if isinstance(required, list) and k in required]
        self._is_closed = bool(self.fields) and not schema.get("additionalProperties")
        # Under RESPONSE_KEY. None until the source is read, where that can show that it does not.
        self._may_write_reply: bool | None = True
        is_coded = project and not project.is_low_code and RESPONSE_KEY not in self.fields
        if project and is_coded and (self._is_closed or project.is_langgraph):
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

    def hides_reply_from(self, evaluator: Evaluator) -> bool:
        """Does the evaluator look for a reply only where the agent puts none?"""
        if evaluator.reads_any_reply:
            return self.lacks("messages") and self.lacks(RESPONSE_KEY)
        if targets := evaluator.targets:
            looks = any(target.startswith(RESPONSE_KEY) for target in targets)
        else:
            looks = evaluator.compares_json
        return looks and self.lacks(RESPONSE_KEY)
