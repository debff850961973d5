"""A UiPath evaluator that scores 1 if the agent's answer has the case's key facts, and 0 if not.

`evalset` wrote this file. It needs only `uipath`, and calls no model. The first parts read the
answer of an agent on any framework and match the facts. The evaluator is at the end.

A case's criteria look like this, and every field is optional:

    {
      "say": ["30 days", ["free", "no charge"]],
      "notSay": ["refund"],
      "calls": [{"name": "start_return", "arguments": {"order_id": 1042}}],
      "notCall": ["cancel_order"]
    }
"""

from typing import Any

from pydantic import ConfigDict
from uipath.eval.evaluators import BaseEvaluationCriteria, BaseEvaluator, BaseEvaluatorConfig
from uipath.eval.models import EvaluationResult, NumericEvaluationResult

from evalset._model.answer_reader import read_execution
from evalset._model.key_facts import NO_FACTS, check_facts, read_facts


class KeyFactsCriteria(BaseEvaluationCriteria):
    """It accepts anything, because UiPath would fail the whole case without saying why."""

    model_config = ConfigDict(extra="allow")


class KeyFactsConfig(BaseEvaluatorConfig[KeyFactsCriteria]):
    name: str = "Key facts"
    not_call: list[str] | None = None


class KeyFactsEvaluator(BaseEvaluator[KeyFactsCriteria, KeyFactsConfig, str]):
    @classmethod
    def get_evaluator_id(cls) -> str:
        return "KeyFactsEvaluator"

    async def validate_and_evaluate_criteria(
        self, agent_execution: Any, evaluation_criteria: Any
    ) -> EvaluationResult:
        """Score a case with empty criteria too. UiPath would count it as a crash.

        Older versions of uipath pass these arguments by name.
        """
        default = self.evaluator_config.default_evaluation_criteria
        criteria = evaluation_criteria or default or KeyFactsCriteria()
        return await super().validate_and_evaluate_criteria(agent_execution, criteria)

    async def evaluate(self, execution: Any, criteria: KeyFactsCriteria) -> EvaluationResult:
        facts = read_facts(criteria.model_extra)  # UiPath reports an exception as an error
        if not facts:
            return NumericEvaluationResult(score=0, details=NO_FACTS)

        never_called = self.evaluator_config.not_call or []
        results = check_facts(facts, read_execution(execution), never_called, execution.agent_input)
        reasons = [result.reason for result in results if not result.is_met]
        if reasons:
            return NumericEvaluationResult(score=0, details="\n".join(reasons))
        return NumericEvaluationResult(score=1)
