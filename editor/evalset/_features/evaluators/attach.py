"""Attaches and detaches evaluators. This changes the set's list, and in v1 each case's criteria."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from evalset._base.progress import track
from evalset._document.document import Document
from evalset._document.state import CaseKey, DocumentCase
from evalset._document.transaction import Transaction
from evalset._json.values import ABSENT, Json, JsonObject, set_at
from evalset._model import criteria_edits, evaluator_refs
from evalset._model.case_facts import FactGap, fact_gap
from evalset._model.criteria import CaseCriteria
from evalset._model.evaluators import Evaluator, SetContext
from evalset._model.keys import LEGACY_CRITERIA


class AttachPlan(NamedTuple):
    """The changes that attach or detach evaluators."""

    header: JsonObject
    cases: Mapping[CaseKey, Json]  # the new value of each changed case
    count_without_criteria: int = 0  # the cases that will skip an attached evaluator
    count_keeping_criteria: int = 0  # the cases that keep their criteria for a detached evaluator
    without_facts: Sequence[DocumentCase] = ()  # Key facts found nothing to require in these.
    without_words: Sequence[DocumentCase] = ()  # Key facts found only tool calls in these.

    def apply(self, transaction: Transaction) -> None:
        transaction.set_value(None, self.header)
        transaction.set_values(self.cases)


def plan_attach(document: Document, *evaluators: Evaluator) -> AttachPlan:
    header = document.state.header
    context = document.context
    for evaluator in evaluators:
        if evaluator.id not in context.evaluator_ids:
            header = evaluator_refs.with_evaluator(header, evaluator.id)

    changed = {}
    skipping = 0
    gaps: dict[FactGap | None, list[DocumentCase]] = defaultdict(list)
    for case in _cases_to_update(document):
        original = case.node.peek()
        value = original
        for evaluator in evaluators:
            value = _with_criteria(value, evaluator, context)
            if evaluator.reads_facts:
                gaps[fact_gap(value, document.format, evaluator.id)].append(case)
        if value is not original:
            changed[case.key] = value
        entries = CaseCriteria(value).entries
        if any(evaluator.id not in entries for evaluator in evaluators):
            skipping += 1
    return AttachPlan(
        header,
        changed,
        count_without_criteria=skipping,
        without_facts=gaps[FactGap.NO_FACTS],
        without_words=gaps[FactGap.NO_WORDS],
    )


def plan_detach(document: Document, evaluator_id: str) -> AttachPlan:
    context = document.context
    # These cases have a draft in the evaluator's criteria. The id is the second step of its path.
    drafted = {key for key, path in document.state.drafts if path[1:2] == (evaluator_id,)}
    changed = {}
    keeping = 0
    for case in _cases_to_update(document):
        value = case.node.peek()
        if evaluator_id not in CaseCriteria(value).entries:
            continue
        new_value = criteria_edits.without_criteria(value, evaluator_id, context)
        if new_value is None or case.key in drafted:
            keeping += 1
        else:
            changed[case.key] = new_value
    header = evaluator_refs.without_evaluator(document.state.header, evaluator_id)
    return AttachPlan(header, changed, count_keeping_criteria=keeping)


def _cases_to_update(document: Document) -> Iterable[DocumentCase]:
    cases = document.cases if document.traits.has_criteria else ()
    return track(cases, "updating")


def _with_criteria(case: Json, evaluator: Evaluator, context: SetContext) -> Json:
    """Add the criteria that the case implies, unless it has its own."""
    entry = CaseCriteria(case).entries.get(evaluator.id, ABSENT)
    if evaluator.reads_facts and isinstance(entry, dict) and entry.keys() == set(LEGACY_CRITERIA):
        # Migration gives these criteria to every evaluator of a legacy set. They are not facts.
        case = criteria_edits.without_criteria(case, evaluator.id, context) or case
    criteria = CaseCriteria(case)
    entry = criteria.entries.get(evaluator.id, ABSENT)
    has_empty_facts = evaluator.reads_facts and entry == {}
    has_own = entry is not ABSENT and not has_empty_facts
    if has_own or not criteria.is_readable:
        return case
    implied = criteria_edits.implied_criteria(case, evaluator, context)
    if implied is None or implied.value == entry:
        return case
    return set_at(case, criteria.path(evaluator.id), implied.value)
