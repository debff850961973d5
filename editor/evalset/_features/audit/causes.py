"""Why an answer got the score that it did, and what to do about it."""

from enum import Enum

from evalset._features.audit.answer import has_reply
from evalset._features.audit.checks import Check
from evalset._features.audit.real_shape import ReplyShape
from evalset._features.audit.scoring import ScoredMutation
from evalset._features.audit.wrong_answers import has_unknown_target, texts_in
from evalset._json.values import ABSENT, get_at

_ADD_FACTS = "Require what is missing as a key fact, and detach evaluators that add nothing."
_USE_FACTS = "Score these cases with Key facts instead."
_OTHER_JUDGE = "Use a stronger model, or say in the judge's prompt what is right and wrong."


class Cause(Enum):
    """A cause has a name for the JSON report, an explanation, and a remedy to apply by hand."""

    EVALUATOR_ERROR = (
        "evaluator-error",
        "An evaluator fails on the case's own answer.",
        "Correct the evaluator's criteria or its target key.",
    )
    TOOL_CRITERIA = (
        "tool-criteria",
        "The tool-call criteria do not fit the expected calls.",
        "Make the tool-call criteria agree with each other and with the expected response.",
    )
    SEARCH_TEXT = (
        "search-text",
        'The expected answer does not satisfy a "contains" evaluator.',
        "Correct the search text, the expected answer or the evaluator's settings.",
    )
    UNMET_FACTS = (
        "unmet-facts",
        "The expected answer does not meet the case's key facts.",
        "Correct the facts or the expected answer.",
    )
    OTHER_SHAPE = (
        "other-shape",
        "An evaluator compares JSON, and the agent returns its reply in another shape.",
        _USE_FACTS,
    )
    CONTRADICTION = (
        "contradiction",
        "The evaluators expect different answers.",
        "Give every evaluator of the case the same expected answer.",
    )
    HARSH_JUDGE = ("harsh-judge", "A judge gives a right answer a low score.", _OTHER_JUDGE)

    FIXED_WORDING = (
        "fixed-wording",
        "An evaluator wants the same words, but in past runs the agent's wording varied.",
        _USE_FACTS,
    )
    NARROW_FACT = (
        "narrow-fact",
        "A key fact allows only one wording, but in past runs the agent's wording varied.",
        "Give the fact an alternative, or require fewer words.",
    )

    MISSING_TARGET = (
        "missing-target",
        "Legacy exact match gives 100 to an answer that lacks its target key.",
        "Replace it with a v1 exact match or a JSON similarity, which give 0.",
    )
    UNKNOWN_TARGET = (
        "unknown-target",
        "A legacy evaluator gives 100 to any answer if the expected one lacks its target key.",
        "Correct the evaluator's target key, or add that field to the expected output.",
    )
    FOUND_ELSEWHERE = (
        "found-elsewhere",
        'A "contains" evaluator finds its text in the history, a tool call or a tool\'s result.',
        _USE_FACTS,
    )
    FACTS_KEPT = (
        "facts-kept",
        "The wrong answer still has every key fact.",
        'Require the words that decide, forbid the opposite with "not say", or add a judge.',
    )
    OUTVOTED = ("outvoted", "An evaluator notices, but the others lift the mean.", _ADD_FACTS)
    PARTIAL_CREDIT = (
        "partial-credit",
        "An answer that looks similar gets most of the credit.",
        _ADD_FACTS,
    )
    LENIENT_JUDGE = ("lenient-judge", "A judge lets a wrong answer pass.", _OTHER_JUDGE)
    UNNOTICED = ("unnoticed", "No evaluator notices the difference.", _ADD_FACTS)

    def __init__(self, json_name: str, text: str, manual_remedy: str) -> None:
        self.json_name = json_name
        self.text = text
        self.manual_remedy = manual_remedy


def why_own_answer_fails(right: ScoredMutation) -> Cause:
    unsatisfied = right.unsatisfied
    if right.outcome.failed:
        return Cause.EVALUATOR_ERROR
    if not unsatisfied:
        return Cause.HARSH_JUDGE
    if checks_of_other_shape(right):
        return Cause.OTHER_SHAPE
    if all(check.reads_calls for check in unsatisfied):
        return Cause.TOOL_CRITERIA
    if all(check.reads_facts for check in unsatisfied):
        return Cause.UNMET_FACTS
    if all(check.evaluator.searches_text for check in unsatisfied):
        return Cause.SEARCH_TEXT
    return Cause.CONTRADICTION


def why_rewording_fails(reworded: ScoredMutation) -> Cause:
    if not reworded.unsatisfied:
        return Cause.HARSH_JUDGE
    if all(check.reads_facts for check in reworded.unsatisfied):
        return Cause.NARROW_FACT
    return Cause.FIXED_WORDING


def why_wrong_answer_passes(wrong: ScoredMutation, pass_score: float) -> Cause:
    checks = wrong.audited.checks
    lowest = min(wrong.score_from(check) for check in checks)
    if evaluators_passing_without_target(wrong):
        return Cause.MISSING_TARGET
    if checks_that_found_it_elsewhere(wrong):
        return Cause.FOUND_ELSEWHERE
    if lowest < pass_score:
        return Cause.OUTVOTED
    if wrong.audited.judges:
        return Cause.LENIENT_JUDGE
    if any(check.reads_facts for check in checks):
        return Cause.FACTS_KEPT
    if lowest < 100:
        return Cause.PARTIAL_CREDIT
    if any(map(has_unknown_target, checks)):
        return Cause.UNKNOWN_TARGET
    return Cause.UNNOTICED


def checks_of_other_shape(right: ScoredMutation) -> list[Check]:
    """Find the evaluators that expect UiPath's messages from an agent that returns none."""
    if right.audited.output_context.shape is ReplyShape.UIPATH:
        return []
    comparing = [check for check in right.unsatisfied if check.evaluator.compares_json]
    return [check for check in comparing if has_reply(check.expected_output)]


def checks_that_found_it_elsewhere(wrong: ScoredMutation) -> list[Check]:
    """Find the "contains" evaluators that gave 100, though the agent did not say their text."""
    texts = texts_in(wrong.answer.output)
    tools = {call.name.lower() for call in wrong.answer.calls}
    found = []
    for check in wrong.audited.checks:
        # A search for a tool's name is meant to match the call, and not the agent's words.
        if not check.search_text or check.search_text.lower() in tools:
            continue
        if wrong.score_from(check) == 100 and not check.finds_words_in(texts):
            found.append(check)
    return found


def evaluators_passing_without_target(wrong: ScoredMutation) -> list[str]:
    """Name the evaluators that gave 100 because the answer lacks their target key."""
    names = []
    for check in wrong.audited.checks:
        if not check.passes_without_target or has_unknown_target(check):
            continue
        lacks_target = get_at(wrong.answer.output, check.paths[0], ABSENT) is ABSENT
        if lacks_target and wrong.score_from(check) == 100:
            names.append(check.evaluator.name)
    return names
