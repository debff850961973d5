"""Converts the three versions to one format, when a side has migrated the file."""

from __future__ import annotations

from typing import NamedTuple

from evalset._document.state import DocumentCase, State
from evalset._features.merge.key_styles import CASE_KEYS, SET_KEYS, unify_key_styles
from evalset._formats.conversion import convert_case, convert_header
from evalset._formats.validation import case_problems
from evalset._json.values import Json, get_at, without
from evalset._model.case_view import read_case
from evalset._model.equivalence import CASE, EXACT, equal, fingerprint
from evalset._model.evaluators import SetContext
from evalset._model.header import evaluator_ids
from evalset._model.keys import CRITERIA_KEY, OUTPUT, actual_key, both_spellings, get_field
from evalset._model.messages import Format, Remark, UnreadableError

_READ_IN_V1 = both_spellings("id", "name", "inputs", *CASE_KEYS, *SET_KEYS)


class MergeVersion(NamedTuple):
    """A case or a header of one side."""

    original: Json
    value: Json  # in the merged set's format
    losses: list[Remark]
    is_usable: bool = True  # False if it is too broken to convert

    def losses_since(self, base: MergeVersion | None) -> list[Remark]:
        """Return the new losses. Whoever migrated the file has accepted those of the base."""
        accepted = set()
        if base:
            accepted = {base._loss_key(loss) for loss in base.losses}
        return [loss for loss in self.losses if self._loss_key(loss) not in accepted]

    def _loss_key(self, loss: Remark) -> tuple[str, str]:
        return loss.message, fingerprint(get_at(self.original, loss.path))


class MergeSide:
    """The base, ours or theirs, converted to the format of `target`, as the result will be."""

    def __init__(self, state: State, target: State) -> None:
        self.state = state
        self.is_converted = state.format != target.format
        self.evaluators = evaluator_ids(state.header)
        self._target = target.format
        set_id = str(target.header.get("id"))
        file_name = str(get_field(target.header, "fileName", ""))
        self._context = SetContext(set_id, file_name, self.evaluators, evaluators={})
        header, losses = convert_header(state.header, target.format, self._context)
        self.header = MergeVersion(state.header, header, losses)

    def case(self, case: DocumentCase) -> MergeVersion:
        value, source = case.node.peek(), self.state.format
        if not self.is_converted:
            return MergeVersion(value, value, losses=[])
        try:
            converted = convert_case(read_case(value, source), self._target, self._context)
        except UnreadableError as error:
            return MergeVersion(value, value, losses=[Remark((), str(error))], is_usable=False)
        return MergeVersion(value, converted.value, converted.losses + case_problems(value, source))


def dropped_by_migration(base: Json, side: Json) -> set[str]:
    """Return the keys that our conversion to v1 keeps, but the SDK's migration of `side` drops."""
    if not (isinstance(base, dict) and isinstance(side, dict)):
        return set()
    dropped = base.keys() - side.keys() - _READ_IN_V1
    if get_field(base, CRITERIA_KEY) == {} and get_field(side, OUTPUT) is None:
        dropped.add(actual_key(base, OUTPUT))  # There is no evaluator to store it under.
    return dropped


def without_edited_drops(base: Json, ours: Json, theirs: Json) -> Json:
    """Remove from the base what one side's migration dropped and the other side edited.

    The edit then counts as an addition, and is kept.
    """
    edited = []
    for migrated, other in ((ours, theirs), (theirs, ours)):
        for key in dropped_by_migration(base, migrated):
            base_value = base.get(key)
            other_value = get_at(other, (key,), base_value)
            if not CASE.is_generated(key) and not equal(other_value, base_value, EXACT):
                edited.append(key)
    return without(base, *edited) if edited else base


def is_only_migrated(base: Json, side: Json, format: Format) -> bool:
    """Return whether `side` differs from our conversion of the base only in how it is written."""
    base, side = unify_key_styles(base, side)
    if isinstance(base, dict) and isinstance(side, dict):
        dropped = dropped_by_migration(base, side) if format == "v1" else ()
        base, side = without(base, "id", *dropped), without(side, "id")
    base_fingerprint = fingerprint(base, CASE, without_blanks=True)
    return base_fingerprint == fingerprint(side, CASE, without_blanks=True)
