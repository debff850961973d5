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
    """Remembers the cases of a set, and each case that it is shown. Names and ids do not count."""

    def __init__(self, target: Document, *, skips: bool) -> None:
        self._format = target.format
        self._skips = skips
        self._first: dict[str, JsonObject] = {}  # the first case with each input
        # Fingerprints of expectations are slow to make, so only repeated inputs have them.
        self._expected: dict[str, set[str]] = {}
        for case in track(target.cases, "comparing"):
            self._compare(case.node.peek())

    def sift(self, cases: Iterable[ImportedCase], notes: Notes) -> tuple[list[JsonObject], int]:
        """Note the repeats. Return the cases to add, and the number of duplicates."""
        kept = []
        alike: dict[_Likeness, list[ImportedCase]] = {likeness: [] for likeness in _Likeness}
        for case in cases:
            likeness = self._compare(case.value)
            alike[likeness].append(case)
            if not (self._skips and likeness is _Likeness.DUPLICATE):
                kept.append(case.value)
        fate = "are left out" if self._skips else "are added, unless you use --skip-duplicates"
        _note(notes, alike[_Likeness.DUPLICATE], f"duplicates of earlier cases {fate}")
        variants = "these repeat an earlier case's input but differ otherwise, and are added"
        _note(notes, alike[_Likeness.SAME_INPUTS], variants)
        return kept, len(alike[_Likeness.DUPLICATE])

    def _compare(self, case: JsonObject) -> _Likeness:
        view = try_read_case(case, self._format)
        if view is None:
            return _Likeness.NEW
        inputs = fingerprint([view.inputs, [turn.message for turn in view.input_turns]], EXACT)
        if inputs not in self._first:
            self._first[inputs] = case
            return _Likeness.NEW
        if inputs not in self._expected:
            self._expected[inputs] = {_expectations(self._first[inputs])}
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
