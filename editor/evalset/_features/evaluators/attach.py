"""Attaching and detaching an evaluator: the set's list, and in v1 the criteria of every case."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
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
    header: JsonObject
    cases: Mapping[CaseKey, Json]
    left: int  # cases that got no criteria (attach), or that keep theirs (detach)
    without_facts: Sequence[DocumentCase] = ()  # Key facts found nothing to require in these
    without_words: Sequence[DocumentCase] = ()  # it found only tool calls

    def apply(self, transaction: Transaction) -> None:
        transaction.set_value(None, self.header)
        transaction.set_values(self.cases)


def plan_attach(document: Document, *evaluators: Evaluator) -> AttachPlan:
    header, context = document.state.header, document.context
    for evaluator in evaluators:
        if evaluator.id not in context.evaluator_ids:
            header = evaluator_refs.with_evaluator(header, evaluator.id)

    changed, skipping = {}, 0
    gaps: dict[FactGap | None, list[DocumentCase]] = defaultdict(list)
    for case in track(document.cases if document.traits.has_criteria else (), "updating"):
        old = value = case.node.peek()
        for evaluator in evaluators:
            value = _with_criteria(value, evaluator, context)
            if evaluator.reads_facts:
                gaps[fact_gap(value, document.format, evaluator.id)].append(case)
        if value is not old:
            changed[case.key] = value
        if any(each.id not in CaseCriteria(value).entries for each in evaluators):
            skipping += 1
    return AttachPlan(header, changed, skipping, gaps[FactGap.NO_FACTS], gaps[FactGap.NO_WORDS])


def _with_criteria(case: Json, evaluator: Evaluator, context: SetContext) -> Json:
    """Add the criteria that the case implies, unless it has its own."""
    entry = CaseCriteria(case).entries.get(evaluator.id, ABSENT)
    if evaluator.reads_facts and isinstance(entry, dict) and entry.keys() == set(LEGACY_CRITERIA):
        # Migrating gives these to every evaluator of a legacy set.
        case = criteria_edits.without_criteria(case, evaluator.id, context) or case
    criteria = CaseCriteria(case)
    entry = criteria.entries.get(evaluator.id, ABSENT)
    has_own = entry is not ABSENT and not (evaluator.reads_facts and entry == {})
    if has_own or not criteria.is_readable:
        return case
    found = criteria_edits.implied_criteria(case, evaluator, context)
    if found is None or found.value == entry:
        return case
    return set_at(case, criteria.path(evaluator.id), found.value)


def plan_detach(document: Document, evaluator_id: str) -> AttachPlan:
    changed, keeping, context = {}, 0, document.context
    drafted = {key for key, path in document.state.drafts if path[1:2] == (evaluator_id,)}
    for case in track(document.cases if document.traits.has_criteria else (), "updating"):
        if evaluator_id in CaseCriteria(value := case.node.peek()).entries:
            rest = criteria_edits.without_criteria(value, evaluator_id, context)
            if rest is None or case.key in drafted:
                keeping += 1
            else:
                changed[case.key] = rest
    header = evaluator_refs.without_evaluator(document.state.header, evaluator_id)
    return AttachPlan(header, changed, keeping)
