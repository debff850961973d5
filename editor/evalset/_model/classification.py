"""A classification evaluator's score for a set, which is not the mean of its cases' scores."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from evalset._base.errors import EvalSetError
from evalset._model.evaluators import Evaluator
from evalset._model.keys import get_field

Labels: TypeAlias = tuple[str, str]  # the expected class and the predicted one, in lower case


class Metric(NamedTuple):
    name: str  # "precision", "recall" or "f-score"
    classes: tuple[str, ...]  # for a binary evaluator, only the positive class
    averaging: str  # "micro" or "macro"
    beta_squared: float

    @property
    def title(self) -> str:
        return f"{self.averaging} {self.name}" if len(self.classes) > 1 else self.name

    def score(self, labels: Iterable[Labels]) -> float:
        """From 0 to 1. As in the SDK, a ratio with nothing to count is 0."""
        pairs = list(labels)
        correct = Counter(expected for expected, predicted in pairs if expected == predicted)
        expected, predicted = (Counter(pair[side] for pair in pairs) for side in (0, 1))
        counts = [(correct[c], expected[c], predicted[c]) for c in dict.fromkeys(self.classes)]
        if self.averaging == "micro":
            return self._ratio(*map(sum, zip(*counts, strict=True)))
        return sum(self._ratio(*each) for each in counts) / len(self.classes)

    def _ratio(self, correct: int, expected: int, predicted: int) -> float:
        weighted = (self.beta_squared * expected + predicted) / (1 + self.beta_squared)
        total = {"precision": predicted, "recall": expected, "f-score": weighted}[self.name]
        return correct / total if correct else 0.0


def read_metric(evaluator: Evaluator) -> Metric | None:
    """None if the evaluator's score for a set is the mean."""
    if not (kind := evaluator.kind) or not kind.default_metric:
        return None
    config = evaluator.config
    name = get_field(config, "metricType", kind.default_metric)
    averaging = config.get("averaging", "macro") if "averaging" in kind.other_settings else "macro"
    classes = get_field(config, kind.required[0])
    try:
        beta_squared = float(get_field(config, "fValue", 1)) ** 2
        names = tuple(map(str.lower, [classes] if isinstance(classes, str) else classes))
        is_known = name in ("precision", "recall", "f-score") and averaging in ("micro", "macro")
        if is_known and names and beta_squared < float("inf"):
            return Metric(name, names, averaging, beta_squared)
    except (TypeError, ValueError, OverflowError):
        pass
    raise EvalSetError(
        f'cannot compute the score of "{evaluator.name}" for the set; check '
        f"{kind.required[0]}, metricType, averaging and fValue in {evaluator.path}"
    )
