"""Reverting changes. The set keeps its current format."""

from collections.abc import Iterable
from dataclasses import replace

from evalset._base.errors import EvalSetError
from evalset._document.state import CaseKey, DocumentCase, State
from evalset._document.transaction import Transaction
from evalset._features.diff.cases import compare_case
from evalset._features.diff.changes import INPUT, Change, Row, cannot_revert
from evalset._features.diff.sets import CaseDiff, SetDiff, compare_headers
from evalset._features.diff.simulation import in_same_group
from evalset._formats.conversion import convert_case, convert_header
from evalset._formats.validation import case_problems
from evalset._json.values import Json, set_at
from evalset._model.case_view import read_case
from evalset._model.equivalence import equal
from evalset._model.evaluators import SetContext
from evalset._model.header import CASES_KEY, loaded_id
from evalset._model.messages import UnreadableError
from evalset._model.stamps import new_id


def revert_case(
    transaction: Transaction, diff: SetDiff, case: CaseDiff, context: SetContext
) -> None:
    """Restore a removed case, remove an added one, or restore content and position."""
    if case.before is None:
        transaction.remove(case.case.key)
        return
    earlier = _earlier_case(diff, case.before, context)
    if case.after:
        key = case.after.key
    else:
        key = transaction.insert(0, earlier)[0]
    if case.after is None or case.changed_rows or case.losses:
        _restore_case(transaction, diff, case.before, key, earlier)
    if case.after is None or case.moved:
        transaction.move(key, _old_position(transaction, diff, case.before, key))
    transaction.select(key)


def revert_change(
    transaction: Transaction, diff: SetDiff, case: CaseDiff, change: Change, context: SetContext
) -> None:
    """Revert one change of a case that both versions have."""
    assert case.before is not None and case.after is not None
    key = case.after.key
    if change.kind == "moved":
        transaction.move(key, _old_position(transaction, diff, case.before, key))
    elif diff.across_formats:
        earlier = diff.after.case_margin.write(_earlier_case(diff, case.before, context))
        rows = compare_case(earlier, diff.later, case.after.node, diff.later).rows
        value = _reverted(_matching_change(change, rows), case.after.node.value)
        if equal(value, case.after.node.value, INPUT):
            cannot_revert()
        transaction.set_value(key, value)
    elif len(case.changed_rows) == 1:  # This is the only change, so restore the exact old text.
        _restore_case(transaction, diff, case.before, key, case.before.node.value)
    else:
        transaction.set_value(key, _reverted(change, case.after.node.value))
    transaction.select(key, change.path)


def keep_id_unique(transaction: Transaction, diff: SetDiff, case: CaseDiff) -> DocumentCase | None:
    """After a revert, do not let the case take an id that another case has now.

    That can happen after the cases were renumbered. Return the other case, if there is one.
    """
    state = transaction.state
    reverted = state.case(transaction.selection.case)
    if case.before is None or reverted is None:
        return None
    if case.after and case.after.id == reverted.id:
        return None
    other = _other_case_with_id(state, reverted)
    if other is None:
        return None
    was_duplicate = sum(each.id == reverted.id for each in diff.before.cases) > 1
    if was_duplicate:
        return None
    if case.after and len(case.changed_rows) == 1 and not case.moved:  # Only the id had changed.
        raise EvalSetError(f'Case "{other.label}" has the id "{other.id}" now. Revert it first.')
    id = case.after.id if case.after else new_id()
    transaction.set_value(reverted.key, set_at(reverted.node.value, ("id",), id))
    return other


def _other_case_with_id(state: State, case: DocumentCase) -> DocumentCase | None:
    for other in state.cases:
        if loaded_id(other.id) == loaded_id(case.id) and other.key != case.key:
            return other
    return None


def return_to_saved(transaction: Transaction, saved: State) -> None:
    """After a revert, stop counting the set as edited if it is now as it was saved."""
    state = transaction.state
    if state.drafts or not _has_same_text(state, saved):
        return
    at = state.position(transaction.selection.case)
    transaction.state = replace(saved, drafts={})
    if at is not None:  # A case that was removed and restored has another key.
        transaction.selection = transaction.selection._replace(case=saved.cases[at].key)


def _has_same_text(state: State, saved: State) -> bool:
    return (
        state.frame.text == saved.frame.text
        and state.is_recoded == saved.is_recoded
        and len(state.cases) == len(saved.cases)
        and all(now.has_same_text(old) for now, old in zip(state.cases, saved.cases, strict=True))
    )


def revert_in_header(
    transaction: Transaction, diff: SetDiff, changes: Iterable[Change], context: SetContext
) -> None:
    rows = diff.changed_rows
    if diff.across_formats:
        header = convert_header(diff.before.header, diff.later.format, context).value
        earlier = diff.after.with_header({**header, CASES_KEY: []})
        rows = compare_headers(earlier, diff.after).rows
    for change in changes:
        reverted = _reverted(_matching_change(change, rows), transaction.value(None))
        transaction.set_value(None, reverted)


def _reverted(change: Change, value: Json) -> Json:
    assert change.revert is not None
    return change.revert(value)


def _matching_change(change: Change, rows: Iterable[Row]) -> Change:
    """Find the same change in `rows`, which compare the converted earlier version."""
    section, turn, field, owners = change.place
    others = [row.change for row in rows if row.change and row.place.section == section]
    matches = [other for other in others if (other.place.turn, other.place.field) == (turn, field)]
    if not matches and section == "simulation":
        matches = [other for other in others if in_same_group(field, other.place.field)]
    if not matches:
        cannot_revert()

    def likeness(other: Change) -> tuple[bool, int]:
        return other.kind == change.kind, len(set(owners) & set(other.place.owners))

    return max(matches, key=likeness)


def _earlier_case(diff: SetDiff, case: DocumentCase, context: SetContext) -> Json:
    """Return the earlier case's value in the set's current format."""
    value = case.node.peek()
    old, new = diff.earlier.format, diff.later.format
    if old == new:
        return value
    problems = case_problems(value, old)
    if problems:
        raise EvalSetError(f"The earlier case cannot be converted to {new}: {problems[0].message}.")
    try:
        return convert_case(read_case(value, old), new, context).value
    except UnreadableError as error:
        raise EvalSetError(f"The earlier case cannot be converted to {new}: {error}.") from None


def _restore_case(
    transaction: Transaction, diff: SetDiff, old: DocumentCase, key: CaseKey, value: Json
) -> None:
    """Restore a case with its old `updatedAt`, and its exact text if the style is the same."""
    transaction.set_value(key, value)
    state = transaction.state
    at = state.position(key)
    assert at is not None
    if (diff.before.format, diff.before.case_margin) == (state.format, state.case_margin):
        case = old._replace(key=key)
    else:
        case = state.cases[at]._replace(origin=state.cases[at].node)
    transaction.state = replace(state, cases=(*state.cases[:at], case, *state.cases[at + 1 :]))


def _old_position(transaction: Transaction, diff: SetDiff, old: DocumentCase, key: CaseKey) -> int:
    """Find the nearest unmoved case that was above this one, and return the position after it."""
    stayed = {
        case.before.key: case.after.key
        for case in diff.cases
        if case.before and case.after and not case.moved
    }
    others = [case.key for case in transaction.state.cases if case.key != key]
    for earlier in reversed(diff.before.cases[: diff.before.position(old.key)]):
        if earlier.key in stayed:
            return others.index(stayed[earlier.key]) + 1
    return 0
