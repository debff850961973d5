"""What each evaluator of a case looks at, and which evaluators an audit may run."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from evalset._json.parse import parse_if_json
from evalset._json.values import Json, JsonPath
from evalset._model.evaluators import Evaluator, target_path
from evalset._model.key_facts import Fact, MakeCall, Say, is_said
from evalset._model.keys import RESPONSE_KEY
from evalset._project.evaluator_code import has_original_code


class Check(NamedTuple):
    """One evaluator, with what one case gives it to compare with."""

    evaluator: Evaluator
    criterion: Json  # None if the case gives it nothing
    facts: Sequence[Fact] = ()  # for Key facts, with the tools that its settings forbid
    targets_reply: bool = False  # its target key is the field that holds the framework's reply

    @property
    def criterion_key(self) -> str | None:
        return self.evaluator.criterion_key

    @property
    def reads_calls(self) -> bool:
        return self.evaluator.reads_calls

    @property
    def reads_facts(self) -> bool:
        return self.evaluator.reads_facts

    @property
    def search_text(self) -> str:
        """The text that a "contains" evaluator requires. It is empty for any other."""
        is_required = self.evaluator.searches_text and not self.is_negated
        if not is_required or not isinstance(self.criterion, str):
            return ""
        return self.criterion

    @property
    def required_words(self) -> list[Say]:
        return [fact for fact in self.facts if isinstance(fact, Say)]

    @property
    def required_calls(self) -> list[MakeCall]:
        return [fact for fact in self.facts if isinstance(fact, MakeCall)]

    def finds_words_in(self, texts: Sequence[str]) -> bool:
        """Tell whether the texts have all the words that it requires. True if it requires none."""
        if self.search_text:
            return any(self.search_text.lower() in text.lower() for text in texts)
        for fact in self.required_words:
            if not any(is_said(phrase, texts) for phrase in fact.phrases):
                return False
        return True

    @property
    def is_negated(self) -> bool:
        return self.evaluator.is_on("negated")

    @property
    def expected_output(self) -> Json:
        """The output that it wants the answer to be like, or None."""
        if not self.evaluator.reads_output or self.is_negated:
            return None
        return parse_if_json(self.criterion) if self.evaluator.targets else self.criterion

    @property
    def paths(self) -> list[JsonPath]:
        """The parts of the output that it reads. The whole output is the empty path."""
        if self.reads_calls:
            return []
        if self.targets_reply:
            return [(RESPONSE_KEY,)]
        return list(map(target_path, self.evaluator.targets)) or [()]

    @property
    def reads_whole_output(self) -> bool:
        return self.paths == [()]

    @property
    def is_exact(self) -> bool:
        return self.evaluator.is_exact and not self.is_negated

    @property
    def passes_without_target(self) -> bool:
        """Whether an answer that lacks the target key gets 100, as with legacy exact match."""
        is_lenient = not self.evaluator.traits.fails_on_missing_target
        return self.is_exact and is_lenient and not self.reads_whole_output


def why_not_run(evaluator: Evaluator | None, root: Path, with_judges: bool = False) -> str | None:
    """Say why an audit must not run this evaluator, or return None if it may.

    An audit runs nothing that may need a model or a network, except judges if `with_judges` is set.
    """
    if evaluator is None:
        return "an evaluator's file was not found"
    if evaluator.is_judge and not with_judges:
        return "an LLM judge needs a model"
    if evaluator.is_judge and not evaluator.reads_output:
        return "a trajectory judge needs the steps of a real run"
    if evaluator.is_custom and not has_original_code(evaluator, root):
        return "custom code may call a model or a service"
    return evaluator.why_unusable("v1")
