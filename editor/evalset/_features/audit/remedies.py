"""The remedies that can be applied for the user: when each one fits, and its edit."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from evalset._base.text import quoted_list
from evalset._document.document import Document
from evalset._document.state import CaseKey
from evalset._document.transaction import Transaction
from evalset._features.audit.answer import MadeUpAnswer, call_paths, content_of
from evalset._features.audit.audited_case import lists_all_calls
from evalset._features.audit.causes import checks_of_other_shape, checks_that_found_it_elsewhere
from evalset._features.audit.checks import Check
from evalset._features.audit.mutation import MutationKind
from evalset._features.audit.scoring import ScoredCase, ScoredMutation
from evalset._json.values import JsonObject, remove_at
from evalset._model.case_facts import distinct_facts, with_facts, without_each
from evalset._model.case_view import read_case
from evalset._model.criteria import CaseCriteria
from evalset._model.criteria_edits import without_criteria
from evalset._model.evaluator_kinds import ARGUMENTS, COUNT, DERIVED_KEYS
from evalset._model.evaluator_refs import with_evaluator, without_evaluator
from evalset._model.evaluators import Evaluator, SetContext
from evalset._model.fact_derivation import derive_facts
from evalset._model.key_facts import Fact, MakeCall, NotSay, Say, check_facts
from evalset._model.phrase_search import tokenize
from evalset._model.tool_criteria import derived_key, with_derived_criteria


class RemedyKind(Enum):
    DERIVE_CRITERIA = auto()
    KEY_FACTS = auto()


class CaseRemedy(NamedTuple):
    """An edit of one case."""

    kind: RemedyKind
    case_key: CaseKey
    evaluators: Sequence[Evaluator]  # those whose criteria are derived, or that Key facts replaces
    facts: Sequence[Fact] = ()


def remedy_title(remedies: Sequence[CaseRemedy]) -> str:
    """Describe remedies of one kind."""
    if remedies[0].kind is RemedyKind.DERIVE_CRITERIA:
        return "Derive the tool-call criteria from the expected response"
    title = "Score with Key facts from the expected answer"
    replaced: list[str] = []
    for remedy in remedies:
        for evaluator in remedy.evaluators:
            if evaluator.name not in replaced:
                replaced.append(evaluator.name)
    return f"{title}, in place of {quoted_list(replaced)}" if replaced else title


# Deriving tool-call criteria

# For each kind of faulty answer, these are the criteria that can correct its verdict.
_HELPFUL_KEYS = {
    MutationKind.NONE: set(DERIVED_KEYS),
    MutationKind.DROPPED_CALL: set(DERIVED_KEYS),
    MutationKind.EXTRA_CALL: {COUNT},
    MutationKind.WRONG_ARGUMENT: {ARGUMENTS},
}


def criteria_remedy(
    document: Document, right: ScoredMutation, faulty: ScoredMutation, pass_score: float
) -> CaseRemedy | None:
    """Plan to derive tool-call criteria, or return None if that would not help.

    If the right answer fails, the criteria that it fails are derived again. If a wrong answer
    passes, criteria are added for the attached evaluators that the case skips.
    """
    audited, context = faulty.audited, document.context
    if faulty is right:
        is_derivable = lists_all_calls(right.answer.output, audited.checks)
        evaluators = [check.evaluator for check in right.unsatisfied]
    else:
        # This is the mean with one more evaluator, which gives 0.
        would_fail = faulty.total / (audited.evaluator_count + 1) < pass_score
        is_derivable = would_fail and bool(call_paths(right.answer.output))
        used = audited.view.criteria.entries
        evaluators = [each for each in context.attached if each.id not in used]

    evaluators = [each for each in evaluators if derived_key(each)]
    helpful_keys = _HELPFUL_KEYS.get(faulty.kind, set())
    would_help = any(derived_key(each) in helpful_keys for each in evaluators)
    if not document.traits.has_criteria or not is_derivable or not would_help:
        return None
    return CaseRemedy(RemedyKind.DERIVE_CRITERIA, audited.case.key, evaluators)


# Key facts


def facts_remedy(scored: ScoredCase, faulty: Sequence[ScoredMutation]) -> CaseRemedy:
    """Plan a case's key facts, and the evaluators that they replace.

    `facts_would_help` tells whether the plan corrects a verdict.
    """
    audited = scored.right.audited
    replaced = _checks_to_replace(scored.right, faulty)
    existing = next((check.criterion for check in audited.checks if check.reads_facts), None)
    facts: list[Fact] = list(existing or ())
    derived = derive_facts(audited.view)
    if facts:
        # The user may have removed a derived fact on purpose, so add only those that are needed.
        wrong = [each.answer for each in faulty if each.kind.is_wrong]
        missing = [fact for fact in without_each(derived, facts) if not isinstance(fact, MakeCall)]
        for fact in missing:
            catches_wrong_answer = any(not _meets(answer, [fact]) for answer in wrong)
            if catches_wrong_answer:
                facts.append(fact)
    else:
        facts = derived

    # The search text of a replaced evaluator becomes a fact, if every right answer meets it.
    right_answers = [each.answer for each in (scored.right, *scored.reworded)]
    for check in replaced:
        if check.evaluator.searches_text and tokenize(str(check.criterion)):
            phrases = (str(check.criterion),)
            fact = NotSay(phrases) if check.is_negated else Say(phrases)
            if all(_meets(answer, [fact]) for answer in right_answers):
                facts.append(fact)
    evaluators = [check.evaluator for check in replaced]
    return CaseRemedy(RemedyKind.KEY_FACTS, audited.case.key, evaluators, distinct_facts(facts))


def _checks_to_replace(right: ScoredMutation, faulty: Sequence[ScoredMutation]) -> list[Check]:
    content = content_of(right.answer.output)
    if content.texts and content.fields:
        return []  # Key facts would not read the fields beside the reply.
    at_fault = checks_of_other_shape(right)
    for mutation in faulty:
        if mutation.kind.is_rewording:
            at_fault += mutation.unsatisfied
        elif mutation.kind.is_wrong:
            at_fault += checks_that_found_it_elsewhere(mutation)
    return [check for check in right.audited.checks if check in at_fault and not check.reads_facts]


def facts_would_help(remedy: CaseRemedy, faulty: ScoredMutation, pass_score: float) -> bool:
    """Tell whether, after the remedy, a wrong answer would fail or a right answer would pass."""
    audited = faulty.audited
    kept = [
        check
        for check in audited.checks
        if not check.reads_facts and check.evaluator not in remedy.evaluators
    ]
    scores = [faulty.score_from(check) for check in kept]
    if remedy.facts:
        scores.append(100 if _meets(faulty.answer, remedy.facts) else 0)

    if not faulty.kind.is_wrong:
        return bool(remedy.evaluators) and all(score == 100 for score in scores)
    scores += [0] * len(audited.left_out)  # Evaluators that did not run count as 0.
    return bool(remedy.facts) and sum(scores) / len(scores) < pass_score


def _meets(answer: MadeUpAnswer, facts: Sequence[Fact]) -> bool:
    return all(result.is_met for result in check_facts(facts, answer.as_reply()))


# The edits


def derive_criteria(transaction: Transaction, remedies: Iterable[CaseRemedy]) -> None:
    values: dict[CaseKey, JsonObject] = {}
    for remedy in remedies:
        value = values.get(remedy.case_key) or transaction.value(remedy.case_key)
        values[remedy.case_key] = with_derived_criteria(read_case(value, "v1"), remedy.evaluators)
    transaction.set_values(values)


def use_key_facts(
    transaction: Transaction, remedies: Iterable[CaseRemedy], key_facts_id: str, context: SetContext
) -> None:
    """Write the key facts, and detach each replaced evaluator that no case uses any more."""
    values, replaced = {}, set()
    for remedy in remedies:
        value = transaction.value(remedy.case_key)
        for evaluator in remedy.evaluators:
            value = _without_evaluator(value, evaluator, context)
            replaced.add(evaluator.id)
        # An empty list of facts scores 0, so write it only if the case has no other evaluator.
        if remedy.facts or not CaseCriteria(value).running_evaluators(context.evaluator_ids):
            value = with_facts(value, remedy.facts, key_facts_id)
        values[remedy.case_key] = value
    transaction.set_values(values)

    header = transaction.value(None)
    if key_facts_id not in context.evaluator_ids:
        header = with_evaluator(header, key_facts_id)
    for case in transaction.state.cases:
        replaced -= CaseCriteria(case.node.peek()).entries.keys()
    for id in replaced:
        header = without_evaluator(header, id)
    transaction.set_value(None, header)


def _without_evaluator(case: JsonObject, evaluator: Evaluator, context: SetContext) -> JsonObject:
    if evaluator.searches_text:  # The facts replace its text, so the text need not be kept.
        rest: JsonObject = remove_at(case, CaseCriteria(case).path(evaluator.id))
        return rest
    return without_criteria(case, evaluator.id, context) or case
