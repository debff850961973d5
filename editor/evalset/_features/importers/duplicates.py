"""Find the imported cases that the set has already."""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from evalset._base.notes import Notes, Place
from evalset._base.progress import track
from evalset._base.text import quoted_list
from evalset._document.document import Document
from evalset._json.values import JsonObject
from evalset._model.case_view import topic_of, try_read_case
from evalset._model.equivalence import CASE, EXACT, fingerprint


class ImportedCase(NamedTuple):
    value: JsonObject
    place: Place | int


class _Likeness(Enum):
    NEW = "new"
    SAME_INPUTS = "same inputs"
    DUPLICATE = "duplicate"


class DuplicateFinder:
    """Compares each imported case with the set's and the earlier ones, ignoring names and ids."""

    def __init__(self, target: Document, *, skip_duplicates: bool) -> None:
        self._format = target.format
        self._skip_duplicates = skip_duplicates
        self._first_cases: dict[str, JsonObject] = {}  # the first case with each input
        # Fingerprints of expectations are slow to make, so only repeated inputs have them.
        self._expected: dict[str, set[str]] = {}
        for case in track(target.cases, "comparing"):
            self._compare_and_remember(case.node.peek())

    def filter_cases(
        self, cases: Iterable[ImportedCase], notes: Notes
    ) -> tuple[list[JsonObject], int]:
        """Note the repeats. Return the cases to add, and the number of duplicates."""
        kept = []
        by_likeness: dict[_Likeness, list[ImportedCase]] = {likeness: [] for likeness in _Likeness}
        for case in cases:
            likeness = self._compare_and_remember(case.value)
            by_likeness[likeness].append(case)
            if not (self._skip_duplicates and likeness is _Likeness.DUPLICATE):
                kept.append(case.value)
        outcome = (
            "are left out"
            if self._skip_duplicates
            else "are added, unless you use --skip-duplicates"
        )
        _note(notes, by_likeness[_Likeness.DUPLICATE], f"duplicates of earlier cases {outcome}")
        variants = "these repeat an earlier case's input but differ otherwise, and are added"
        _note(notes, by_likeness[_Likeness.SAME_INPUTS], variants)
        return kept, len(by_likeness[_Likeness.DUPLICATE])

    def _compare_and_remember(self, case: JsonObject) -> _Likeness:
        view = try_read_case(case, self._format)
        if view is None:
            return _Likeness.NEW
        inputs = fingerprint([view.inputs, [turn.message for turn in view.input_turns]], EXACT)
        if inputs not in self._first_cases:
            self._first_cases[inputs] = case
            return _Likeness.NEW
        if inputs not in self._expected:
            self._expected[inputs] = {_expectations(self._first_cases[inputs])}
        expected = _expectations(case)
        if expected in self._expected[inputs]:
            return _Likeness.DUPLICATE
        self._expected[inputs].add(expected)
        return _Likeness.SAME_INPUTS


def _expectations(case: JsonObject) -> str:
    """Fingerprint everything except the inputs and details such as the name."""
    rest = {key: case[key] for key in case if topic_of(key) not in ("details", "inputs")}
    return fingerprint(rest, CASE, without_blanks=True)


def _note(notes: Notes, cases: list[ImportedCase], message: str) -> None:
    if cases:
        names = quoted_list([case.value["name"] for case in cases])
        notes.add(cases[0].place, f"{message}: {names}")
