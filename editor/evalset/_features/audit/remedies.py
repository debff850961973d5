"""The remedies that can be applied for the user: when each one fits, and its edit."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

from evalset._document.case_names import distinct_name
from evalset._document.document import Document
from evalset._document.state import CaseKey
from evalset._document.transaction import Transaction
from evalset._features.audit.answer import call_paths
from evalset._features.audit.subject import lists_all_calls
from evalset._features.audit.trials import Trial
from evalset._features.audit.value_changes import NUMBER
from evalset._features.audit.wrong_answers import CALL_CHANGES, Change
from evalset._features.evaluators.attach import plan_attach
from evalset._features.evaluators.settings import create, first_settings
from evalset._features.evaluators.starter import create_starter, starter_kind
from evalset._json.values import Json, get_at, set_at
from evalset._model.case_view import read_case
from evalset._model.criteria import CaseCriteria
from evalset._model.evaluator_kinds import SEARCH_TEXT, V1_KINDS
from evalset._model.evaluator_refs import with_evaluator
from evalset._model.evaluators import Evaluator
from evalset._model.expectations import stored_copies
from evalset._model.keys import OUTPUT
from evalset._model.tool_criteria import (
    ARGUMENTS,
    COUNT,
    DERIVED_KEYS,
    derived_key,
    with_derived_criteria,
)

Remedy: TypeAlias = Literal["derive-criteria", "key-fact", "stricter-evaluator"]
_CONTAINS = V1_KINDS["uipath-contains"]
_KEY_FACT = "Key fact"
_NOTICED_BY: dict[Change, set[str]] = {
    "none": set(DERIVED_KEYS),
    "dropped-call": set(DERIVED_KEYS),
    "extra-call": {COUNT},
    "wrong-argument": {ARGUMENTS},
}


class Remedies:
    def __init__(self, document: Document) -> None:
        self._document, self._context = document, document.context
        self._strict_kind = starter_kind(document.workspace)

    def title(self, remedy: Remedy) -> str:
        return {
            "derive-criteria": "Derive the tool-call criteria from the expected response",
            "key-fact": 'Require the number as a key fact, with a "contains" evaluator',
            "stricter-evaluator": f'Attach the stricter evaluator "{self._strict_kind.title}"',
        }[remedy]

    def for_right_answer(self, right: Trial) -> Remedy | None:
        output = right.attempt.answer.output
        is_derivable = lists_all_calls(output, right.subject.checks) and self._to_derive(right)
        return "derive-criteria" if is_derivable else None

    def for_wrong_answer(self, right: Trial, wrong: Trial, pass_score: float) -> Remedy | None:
        """Only one whose score of 0 would bring the mean under the pass score."""
        subject, output = wrong.subject, right.attempt.answer.output
        if wrong.total / (subject.evaluator_count + 1) >= pass_score:
            return None
        if call_paths(output) and self._to_derive(wrong):
            return "derive-criteria"
        if self._document.format == "v1" and key_fact(right, wrong):
            existing = self._contains_evaluator()
            if not (existing and existing.id in CaseCriteria(subject.value).entries):
                return "key-fact"
        return "stricter-evaluator" if self._can_be_stricter(right, wrong) else None

    def _to_derive(self, trial: Trial) -> list[Evaluator]:
        """The tool-call evaluators that a right answer fails, or that a wrong one never met."""
        if self._document.format != "v1":
            return []
        scores = {score.evaluator: score.value for score in trial.outcome.scores}
        if trial.attempt.change == "none":
            ids = [id for id, value in scores.items() if value != 100]
        else:
            ids = [id for id in self._context.evaluator_ids if id not in scores]
        known = self._context.evaluators
        keys = {id: key for id in ids if (key := derived_key(known.get(id)))}
        would_help = set(keys.values()) & _NOTICED_BY.get(trial.attempt.change, set())
        return [known[id] for id in keys] if would_help else []

    def _can_be_stricter(self, right: Trial, wrong: Trial) -> bool:
        """It needs one whole expected answer, in which the wrong answer's fault shows."""
        checks, answer = wrong.subject.checks, right.attempt.answer
        if any(c.evaluator.kind == self._strict_kind and c.paths == [()] for c in checks):
            return False
        is_call_unlisted = wrong.attempt.change in CALL_CHANGES and not call_paths(answer.output)
        copies = [copy.value for copy in stored_copies(wrong.subject.value, "v1", OUTPUT)]
        is_agreed = bool(copies) and all(copy == answer.output for copy in copies)
        return is_agreed and isinstance(answer.output, dict) and not is_call_unlisted

    def _contains_evaluator(self) -> Evaluator | None:
        for each in self._context.evaluators.values():
            is_plain = not (each.targets or each.is_by_line or each.is_on("negated"))
            if each.kind == _CONTAINS and is_plain and each.name.startswith(_KEY_FACT):
                return each
        return None

    def create_files(self, remedy: Remedy) -> Evaluator | None:
        """The evaluator that the remedy attaches. Its file is written if there is none yet."""
        workspace = self._document.workspace
        if remedy == "stricter-evaluator":
            return create_starter(workspace)[0]
        if remedy != "key-fact":
            return None
        assert workspace.evaluators_folder is not None
        name = distinct_name(_KEY_FACT, {each.name for each in workspace.evaluators.values()})
        taken = {*workspace.evaluators, *self._context.evaluator_ids}
        settings = first_settings(_CONTAINS, name, "")
        return self._contains_evaluator() or create(
            workspace.evaluators_folder, _CONTAINS, settings, taken
        )

    def apply(
        self,
        transaction: Transaction,
        evaluator: Evaluator | None,
        trials: Sequence[tuple[Trial, Trial]],
    ) -> None:
        """`evaluator` is from `create_files`. Each pair is a right answer and a faulted one."""
        if evaluator and evaluator.kind != _CONTAINS:
            plan_attach(self._document, evaluator).apply(transaction)
            return
        if evaluator and evaluator.id not in self._context.evaluator_ids:
            transaction.set_value(None, with_evaluator(transaction.value(None), evaluator.id))
        values: dict[CaseKey, Json] = {}
        for right, trial in trials:
            case = trial.subject.case
            value = values.get(case.key, trial.subject.value)
            if evaluator:
                path = CaseCriteria(value).path(evaluator.id)
                values[case.key] = set_at(value, path, {SEARCH_TEXT: key_fact(right, trial)})
            else:
                view = read_case(value, "v1")
                values[case.key] = with_derived_criteria(view, self._to_derive(trial))
        transaction.set_values(values)


def key_fact(right: Trial, wrong: Trial) -> str | None:
    """The number that the wrong answer changed, with a word beside it if it occurs elsewhere."""
    text = get_at(right.attempt.answer.output, wrong.attempt.path)
    if wrong.attempt.change != "number" or not isinstance(text, str):
        return None
    number, elsewhere = NUMBER.search(text), str(wrong.attempt.answer.output).lower()
    assert number is not None
    escaped = re.escape(number[0])
    found = (re.search(each, text) for each in (escaped, rf"{escaped} \w+", rf"\w+ {escaped}"))
    return next((each[0] for each in found if each and each[0].lower() not in elsewhere), None)
