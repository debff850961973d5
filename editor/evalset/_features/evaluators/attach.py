"""Attaching and detaching an evaluator: the set's list, and in v1 the criteria of every case."""

from collections.abc import Mapping
from typing import NamedTuple

from evalset._base.progress import track
from evalset._document.document import Document
from evalset._document.state import CaseKey
from evalset._document.transaction import Transaction
from evalset._json.values import Json, JsonObject, set_at
from evalset._model import criteria_edits, evaluator_refs
from evalset._model.criteria import CaseCriteria
from evalset._model.evaluators import Evaluator


class Plan(NamedTuple):
    header: JsonObject
    cases: Mapping[CaseKey, Json]
    left: int  # cases that got no criteria (attach), or that keep theirs (detach)

    def apply(self, transaction: Transaction) -> None:
        transaction.set_value(None, self.header)
        transaction.set_values(self.cases)


def plan_attach(document: Document, *evaluators: Evaluator) -> Plan:
    header, context = document.state.header, document.context
    for evaluator in evaluators:
        if evaluator.id not in context.evaluator_ids:
            header = evaluator_refs.with_evaluator(header, evaluator.id)
    changed, skipping = {}, 0
    for case in track(document.cases if document.format == "v1" else (), "updating"):
        value = case.node.peek()
        criteria = CaseCriteria(value)
        for evaluator in evaluators if criteria.is_readable else ():
            is_new = evaluator.id not in criteria.entries
            if is_new and (found := criteria_edits.implied_criteria(value, evaluator, context)):
                changed[case.key] = value = set_at(value, criteria.path(evaluator.id), found.value)
        if any(each.id not in CaseCriteria(value).entries for each in evaluators):
            skipping += 1
    return Plan(header, changed, skipping)


def plan_detach(document: Document, evaluator_id: str) -> Plan:
    changed, keeping, context = {}, 0, document.context
    drafted = {key for key, path in document.state.drafts if path[1:2] == (evaluator_id,)}
    for case in track(document.cases if document.format == "v1" else (), "updating"):
        if evaluator_id in CaseCriteria(value := case.node.peek()).entries:
            rest = criteria_edits.without_criteria(value, evaluator_id, context)
            if rest is None or case.key in drafted:
                keeping += 1
            else:
                changed[case.key] = rest
    header = evaluator_refs.without_evaluator(document.state.header, evaluator_id)
    return Plan(header, changed, keeping)
