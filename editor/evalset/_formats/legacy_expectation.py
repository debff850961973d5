"""A legacy case has one expectation for all its evaluators: choose it and report the losses."""

from evalset._formats.rewrite import Rewrite
from evalset._json.values import Json, JsonObject, is_blank
from evalset._model.criteria import holds_facts
from evalset._model.equivalence import equal
from evalset._model.evaluators import SetContext
from evalset._model.expectations import CASE_ITSELF, Copy, stored_copies
from evalset._model.keys import (
    LEGACY_CRITERIA,
    actual_key,
    both_spellings,
    get_field,
    is_overridden,
)
from evalset._model.messages import Remark

_KEPT_KEYS = both_spellings(*LEGACY_CRITERIA)


def single_expectation(rewrite: Rewrite, context: SetContext) -> tuple[Copy | None, str]:
    """Remove the criteria from a v1 case. Returns the expected output and behaviour to keep."""
    case = rewrite.original
    criteria = rewrite.take("evaluationCriterias")
    criteria = criteria if isinstance(criteria, dict) else {}
    key = actual_key(case, "evaluationCriterias")
    for evaluator in dict.fromkeys([*context.evaluator_ids, *criteria]):
        for message in _evaluator_losses(case, criteria, evaluator, context):
            rewrite.losses.append(Remark((key, evaluator), message))
    output = _choose(rewrite, context, "expectedOutput", dict)
    behavior = _choose(rewrite, context, "expectedAgentBehavior", str)
    return output, behavior.value if behavior else ""


def _evaluator_losses(
    case: JsonObject, all_criteria: JsonObject, evaluator: str, context: SetContext
) -> list[str]:
    if evaluator not in context.evaluator_ids:
        unused = f'the criteria for "{evaluator}", which the set does not use, are dropped'
        return [] if is_blank(all_criteria[evaluator]) else [unused]
    if evaluator not in all_criteria:
        return [f'the case skips "{evaluator}", which will now run for it']
    criteria: Json = all_criteria[evaluator]
    if holds_facts(evaluator, criteria):
        return [f'a legacy case has no place for key facts, so "{evaluator}" cannot score it']
    if not criteria or not isinstance(criteria, dict):
        known = context.evaluators.get(evaluator)
        takes_output = known is None or known.criteria_keys == ("expectedOutput",)
        if takes_output and get_field(case, "expectedOutput") is not None:
            return []
        return [f'"{evaluator}" will no longer use its default criteria']
    return [
        f'"{key}" of "{evaluator}" cannot be stored in a legacy set and is dropped'
        for key, value in criteria.items()
        if key not in _KEPT_KEYS or value is None or is_overridden(criteria, key)
    ]


def _choose(rewrite: Rewrite, context: SetContext, key: str, kind: type) -> Copy | None:
    case = rewrite.original
    copies = stored_copies(case, "v1", key)
    has_own = key == "expectedOutput" and get_field(case, key) is not None

    def rank(copy: Copy) -> int:
        if copy.owner == CASE_ITSELF:
            return 1
        if copy.owner not in context.evaluator_ids:
            return 3
        # The SDK prefers the case's own output to a snake-case one in the criteria.
        return 2 if has_own and copy.path[-1] != key else 0

    copies.sort(key=lambda copy: (kind is str and not copy.value, rank(copy)))
    chosen = next((copy for copy in copies if isinstance(copy.value, kind)), None)
    for copy in copies:
        is_unset = kind is str and copy.owner == CASE_ITSELF and not copy.value
        if rank(copy) == 3 or is_unset:
            continue
        if not isinstance(copy.value, kind):
            wanted = "an object" if kind is dict else "text"
            rewrite.losses.append(Remark(copy.path, f'"{key}" must be {wanted} in a legacy set'))
        elif chosen and not equal(copy.value, chosen.value):
            kept = f'the one for "{chosen.owner}"' if chosen.owner else "the case's own"
            message = f'a legacy case has one "{key}": {kept} is kept, and this one differs'
            rewrite.losses.append(Remark(copy.path, message))
    return chosen
