"""Which top-level keys an agent's output is known to have or to lack, without running it."""

from functools import cached_property

from evalset._json.values import Json, JsonObject
from evalset._model.agent import Project
from evalset._model.evaluators import Evaluator
from evalset._model.keys import RESPONSE_KEY


class AgentOutput:
    def __init__(self, project: Project | None, entry_name: Json = None) -> None:
        self._project = project
        entry = project.entry_point(entry_name) if project else None
        schema = (entry and entry.output_schema) or {}
        fields, required = schema.get("properties"), schema.get("required")
        self.fields: JsonObject = fields if isinstance(fields, dict) else {}
        self.required = [k for k in self.fields if isinstance(required, list) and k in required]
        self._is_closed = bool(self.fields) and not schema.get("additionalProperties")

    def lacks(self, key: str) -> bool:
        """False where that is not known."""
        if self._project is None or key in self.fields:
            return False
        if key != RESPONSE_KEY:
            return self._is_closed
        is_suspect = self._is_closed or self._project.is_langgraph
        return is_suspect and not self._project.is_low_code and not self._may_write_reply

    def hides_reply_from(self, evaluator: Evaluator) -> bool:
        """Does the evaluator look for a reply only where the agent puts none?"""
        if evaluator.reads_any_reply:
            return self.lacks("messages") and self.lacks(RESPONSE_KEY)
        if targets := evaluator.targets:
            looks = any(target.startswith(RESPONSE_KEY) for target in targets)
        else:
            looks = evaluator.compares_json
        return looks and self.lacks(RESPONSE_KEY)

    @cached_property
    def _may_write_reply(self) -> bool:
        """Source that cannot be read might, unless a schema says otherwise."""
        from evalset._project.agent_source import read_modules

        assert self._project is not None
        modules = read_modules(self._project.root)
        return any(each.may_write_reply if each else not self._is_closed for each in modules)
