"""Why an answer got the score that it did, and what to do about it."""

from typing import Literal, NamedTuple, TypeAlias

from evalset._features.audit.trials import Trial
from evalset._features.audit.wrong_answers import misses_target
from evalset._json.values import ABSENT, get_at
from evalset._model.evaluator_kinds import SEARCH_TEXT

Cause: TypeAlias = Literal[
    "evaluator-error",
    "tool-criteria",
    "search-text",
    "contradiction",
    "missing-target",
    "unknown-target",
    "outvoted",
    "partial-credit",
    "unnoticed",
    "harsh-judge",
    "lenient-judge",
]


class Wording(NamedTuple):
    cause: str
    by_hand: str  # the remedy, where none can be applied for the user


_STRICTER = "Attach a stricter evaluator, or detach those that add nothing."
_OTHER_JUDGE = "Use a stronger model, or say in the judge's prompt what is right and wrong."
WORDINGS: dict[Cause, Wording] = {
    "evaluator-error": Wording(
        "An evaluator fails on the case's own answer.",
        "Correct the evaluator's criteria or its target key.",
    ),
    "tool-criteria": Wording(
        "The tool-call criteria do not fit the expected calls.",
        "Make the tool-call criteria agree with each other and with the expected response.",
    ),
    "search-text": Wording(
        'The expected answer does not satisfy a "contains" evaluator.',
        "Correct the search text, the expected answer or the evaluator's settings.",
    ),
    "contradiction": Wording(
        "The evaluators expect different answers.",
        "Give every evaluator of the case the same expected answer.",
    ),
    "missing-target": Wording(
        "Legacy exact match gives 100 to an answer that lacks its target key.",
        "Replace it with a v1 exact match or a JSON similarity, which give 0.",
    ),
    "unknown-target": Wording(
        "A legacy evaluator gives 100 to any answer if the expected one lacks its target key.",
        "Correct the evaluator's target key, or add that field to the expected output.",
    ),
    "outvoted": Wording("An evaluator notices, but the others lift the mean.", _STRICTER),
    "partial-credit": Wording("An answer that looks similar gets most of the credit.", _STRICTER),
    "harsh-judge": Wording("A judge gives the expected answer itself a low score.", _OTHER_JUDGE),
    "lenient-judge": Wording("A judge lets a wrong answer pass.", _OTHER_JUDGE),
    "unnoticed": Wording("No evaluator notices the difference.", _STRICTER),
}


def why_it_fails(right: Trial) -> Cause:
    if right.outcome.failed:
        return "evaluator-error"
    low = {score.evaluator for score in right.outcome.scores if (score.value or 0) < 100}
    if low <= right.subject.judges:
        return "harsh-judge"
    low -= right.subject.judges
    checks = [check for check in right.subject.checks if check.evaluator.id in low]
    if all(check.reads_calls for check in checks):
        return "tool-criteria"
    return "search-text" if all(check.key == SEARCH_TEXT for check in checks) else "contradiction"


def why_it_passes(wrong: Trial, pass_score: float) -> Cause:
    if blind_evaluators(wrong):
        return "missing-target"
    scores = [score.value or 0 for score in wrong.outcome.scores]
    if min(scores) < pass_score:
        return "outvoted"
    if wrong.subject.judges:
        return "lenient-judge"
    if min(scores) < 100:
        return "partial-credit"
    return "unknown-target" if any(map(misses_target, wrong.subject.checks)) else "unnoticed"


def blind_evaluators(wrong: Trial) -> list[str]:
    """The names of those that gave 100 because the answer lacks their target key."""
    full = {score.evaluator for score in wrong.outcome.scores if score.value == 100}
    return [
        check.evaluator.name
        for check in wrong.subject.checks
        if check.passes_without_target and check.evaluator.id in full and not misses_target(check)
        if get_at(wrong.attempt.answer.output, check.paths[0], ABSENT) is ABSENT
    ]
