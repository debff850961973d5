"""Computes a classifier's score for a set, which is not the mean of its cases' scores."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from evalset._base.errors import EvalSetError
from evalset._model.evaluators import Evaluator
from evalset._model.keys import get_field

Labels: TypeAlias = tuple[str, str]  # the expected class and the predicted one, in lower case


class _ClassCounts(NamedTuple):
    """How often a class was predicted correctly, was expected, and was predicted at all."""

    correct: int
    expected: int
    predicted: int


class Metric(NamedTuple):
    name: str  # "precision", "recall" or "f-score"
    classes: tuple[str, ...]  # for a binary evaluator, only the positive class
    averaging: str  # "micro" or "macro"
    beta_squared: float

    @property
    def title(self) -> str:
        return f"{self.averaging} {self.name}" if len(self.classes) > 1 else self.name

    def score(self, labels: Iterable[Labels]) -> float:
        """Return the score from 0 to 1. As in the SDK, a ratio with nothing to count is 0."""
        correct: Counter[str] = Counter()
        expected: Counter[str] = Counter()
        predicted: Counter[str] = Counter()
        for expected_class, predicted_class in labels:
            expected[expected_class] += 1
            predicted[predicted_class] += 1
            if expected_class == predicted_class:
                correct[expected_class] += 1

        names = dict.fromkeys(self.classes)  # This drops repeated names.
        per_class = [_ClassCounts(correct[name], expected[name], predicted[name]) for name in names]
        if self.averaging == "micro":
            total = _ClassCounts(
                correct=sum(counts.correct for counts in per_class),
                expected=sum(counts.expected for counts in per_class),
                predicted=sum(counts.predicted for counts in per_class),
            )
            return self._ratio(total)
        return sum(map(self._ratio, per_class)) / len(self.classes)

    def _ratio(self, counts: _ClassCounts) -> float:
        if not counts.correct:
            return 0.0
        if self.name == "precision":
            return counts.correct / counts.predicted
        if self.name == "recall":
            return counts.correct / counts.expected
        weighted_sum = self.beta_squared * counts.expected + counts.predicted
        weighted_mean = weighted_sum / (1 + self.beta_squared)
        return counts.correct / weighted_mean


def read_metric(evaluator: Evaluator) -> Metric | None:
    """Read a classifier's metric. Return None if the evaluator's score for a set is the mean."""
    kind = evaluator.kind
    if kind is None or not kind.default_metric:
        return None
    config = evaluator.config
    name = get_field(config, "metricType", kind.default_metric)
    averaging = "macro"
    if "averaging" in kind.other_settings:
        averaging = config.get("averaging", averaging)
    classes_setting = kind.required[0]  # "positiveClass" or "classes"
    classes = get_field(config, classes_setting)
    if isinstance(classes, str):
        classes = [classes]
    try:
        beta_squared = float(get_field(config, "fValue", default=1)) ** 2
        names = tuple(map(str.lower, classes))
        is_known = name in ("precision", "recall", "f-score") and averaging in ("micro", "macro")
        if is_known and names and beta_squared < float("inf"):
            return Metric(name, names, averaging, beta_squared)
    except (TypeError, ValueError, OverflowError):
        pass  # A setting has the wrong type, which the error below also covers.
    raise EvalSetError(
        f'cannot compute the score of "{evaluator.name}" for the set; check '
        f"{classes_setting}, metricType, averaging and fValue in {evaluator.path}"
    )
