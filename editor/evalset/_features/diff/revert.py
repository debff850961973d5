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
    key = case.after.key if case.after else transaction.insert(0, earlier)[0]
    if case.after is None or case.changed or case.losses:
        _restore_case(transaction, diff, case.before, key, earlier)
    if case.after is None or case.moved:
        transaction.move(key, _old_position(transaction, diff, case.before, key))
    transaction.select(key)


def revert_change(
    transaction: Transaction, diff: SetDiff, case: CaseDiff, change: Change, context: SetContext
) -> None:
    assert case.before is not None and case.after is not None
    key = case.after.key
    if change.kind == "moved":
        transaction.move(key, _old_position(transaction, diff, case.before, key))
    elif diff.is_across:
        earlier = diff.after.case_margin.write(_earlier_case(diff, case.before, context))
        rows = compare_case(earlier, diff.later, case.after.node, diff.later).rows
        value = _reverted(_counterpart(change, rows), case.after.node.value)
        if equal(value, case.after.node.value, INPUT):
            cannot_revert()
        transaction.set_value(key, value)
    elif len(case.changed) == 1:
        _restore_case(transaction, diff, case.before, key, case.before.node.value)
    else:
        transaction.set_value(key, _reverted(change, case.after.node.value))
    transaction.select(key, change.path)


def keep_id_unique(transaction: Transaction, diff: SetDiff, case: CaseDiff) -> DocumentCase | None:
    """Call after a revert. Returns the case that took this one's old id by renumbering, if any."""
    state = transaction.state
    reverted = state.case(transaction.selection.case)
    if case.before is None or reverted is None or (case.after and case.after.id == reverted.id):
        return None
    owners = (each for each in state.cases if loaded_id(each.id) == loaded_id(reverted.id))
    owner = next((each for each in owners if each.key != reverted.key), None)
    if owner is None or sum(each.id == reverted.id for each in diff.before.cases) > 1:
        return None
    if case.after and len(case.changed) == 1 and not case.moved:
        raise EvalSetError(f'Case "{owner.label}" has the id "{owner.id}" now. Revert it first.')
    id = case.after.id if case.after else new_id()
    transaction.set_value(reverted.key, set_at(reverted.node.value, ("id",), id))
    return owner


def return_to_saved(transaction: Transaction, saved: State) -> None:
    """Call after a revert. If the set is now as it was saved, it no longer counts as edited."""
    state = transaction.state
    shapes = [(each.frame.text, len(each.cases), each.is_recoded) for each in (state, saved)]
    if state.drafts or shapes[0] != shapes[1]:
        return
    pairs = zip(state.cases, saved.cases, strict=True)
    if all(now.has_same_text(old) for now, old in pairs):
        at = state.position(transaction.selection.case)
        transaction.state = replace(saved, drafts={})
        if at is not None:  # a case that was removed and restored has another key
            transaction.selection = transaction.selection._replace(case=saved.cases[at].key)


def revert_in_header(
    transaction: Transaction, diff: SetDiff, changes: Iterable[Change], context: SetContext
) -> None:
    rows = diff.changed
    if diff.is_across:
        earlier = convert_header(diff.before.header, diff.later.format, context).value
        rows = compare_headers(diff.after.with_header({**earlier, CASES_KEY: []}), diff.after).rows
    for change in changes:
        transaction.set_value(None, _reverted(_counterpart(change, rows), transaction.value(None)))


def _reverted(change: Change, value: Json) -> Json:
    assert change.revert is not None
    return change.revert(value)


def _counterpart(change: Change, rows: Iterable[Row]) -> Change:
    """The same change, after the earlier version is converted to the current format."""
    section, _, field, _ = change.place
    others = [row.change for row in rows if row.change and row.place.section == section]
    matches = [each for each in others if each.place[:3] == change.place[:3]]
    if not matches and section == "simulation":
        matches = [each for each in others if in_same_group(field, each.place.field)]
    if not matches:
        cannot_revert()
    owners = set(change.place.owners)
    return max(
        matches, key=lambda each: (each.kind == change.kind, len(owners & {*each.place.owners}))
    )


def _earlier_case(diff: SetDiff, case: DocumentCase, context: SetContext) -> Json:
    value, old, new = case.node.peek(), diff.earlier.format, diff.later.format
    if old == new:
        return value
    if problems := case_problems(value, old):
        raise EvalSetError(f"The earlier case cannot be converted to {new}: {problems[0].message}.")
    try:
        return convert_case(read_case(value, old), new, context).value
    except UnreadableError as error:
        raise EvalSetError(f"The earlier case cannot be converted to {new}: {error}.") from None


def _restore_case(
    transaction: Transaction, diff: SetDiff, old: DocumentCase, key: CaseKey, value: Json
) -> None:
    """Including its old `updatedAt` and, if the file's style is unchanged, its exact text."""
    transaction.set_value(key, value)
    state = transaction.state
    at = state.position(key)
    assert at is not None
    case = state.cases[at]._replace(origin=state.cases[at].node)
    if (diff.before.format, diff.before.case_margin) == (state.format, state.case_margin):
        case = old._replace(key=key)
    transaction.state = replace(state, cases=(*state.cases[:at], case, *state.cases[at + 1 :]))


def _old_position(transaction: Transaction, diff: SetDiff, old: DocumentCase, key: CaseKey) -> int:
    """After the nearest earlier case that has not moved."""
    stayed = {c.before.key: c.after.key for c in diff.cases if c.before and c.after and not c.moved}
    others = [case.key for case in transaction.state.cases if case.key != key]
    for earlier in reversed(diff.before.cases[: diff.before.position(old.key)]):
        if earlier.key in stayed:
            return others.index(stayed[earlier.key]) + 1
    return 0
