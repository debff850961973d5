"""Finding cases by name or by content."""

import re
from collections.abc import Iterator, Sequence

from evalset._document.state import CaseKey, DocumentCase
from evalset._json.tree import Node
from evalset._json.values import Json
from evalset._model.equivalence import GENERATED_KEYS

# Their values are in every case, so they would match everything.
_NOT_TEXT = GENERATED_KEYS | {"role", "mimeType", "evalSetId", "call_id"}


def fuzzy_order(query: str, names: Sequence[str]) -> list[int]:
    """Indexes of names with every word of the query, then of those with its letters in order."""
    return _order(query, list(map(str.casefold, names)), range(len(names)))


def _order(query: str, folded: Sequence[str], among: Sequence[int]) -> list[int]:
    words = query.casefold().split()
    letters = map(re.escape, "".join(words))
    scattered = re.compile("".join(f"[^{letter}]*+{letter}" for letter in letters)).match
    whole = among
    for word in words:
        whole = [index for index in whole if word in folded[index]]
    taken = set(whole)
    return [*whole, *(index for index in among if index not in taken and scattered(folded[index]))]


class CaseSearch:
    def __init__(self) -> None:
        self._texts: dict[CaseKey, tuple[Node, str]] = {}
        self._cases: Sequence[DocumentCase] = ()
        self._names: list[str] = []
        self._last: tuple[str, Sequence[int]] = ("", ())

    def by_name(self, query: str, cases: Sequence[DocumentCase]) -> list[CaseKey]:
        if cases is not self._cases:
            self._cases, self._names = cases, [case.name.casefold() for case in cases]
            self._last = ("", range(len(cases)))
        last_query, last_found = self._last
        among = sorted(last_found) if query.startswith(last_query) else range(len(cases))
        self._last = (query, _order(query, self._names, among))
        return [cases[index].key for index in self._last[1]]

    def by_text(
        self, query: str, cases: Sequence[DocumentCase], found: list[CaseKey]
    ) -> Iterator[None]:
        """Add to `found` the other cases that contain every word, yielding after each case."""
        words, taken = query.casefold().split(), set(found)
        for case in cases:
            if case.key not in taken and all(map(self._text(case).__contains__, words)):
                found.append(case.key)
            yield

    def _text(self, case: DocumentCase) -> str:
        if (known := self._texts.get(case.key)) is None or known[0] is not case.node:
            found: list[str] = []
            _collect(case.node.peek(), found)
            known = self._texts[case.key] = (case.node, "\n".join(dict.fromkeys(found)).casefold())
        return known[1]


def _collect(value: Json, found: list[str]) -> None:
    if isinstance(value, dict):
        for key, item in value.items():
            if key not in _NOT_TEXT:
                _collect(item, found)
    elif isinstance(value, list):
        for item in value:
            _collect(item, found)
    elif value is not None and not isinstance(value, bool):
        found.append(str(value))
