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
    """List the indexes of the names that match the query.

    Names that have all its words come first, and then those that only have its letters in order.
    """
    return _order(query, list(map(str.casefold, names)), range(len(names)))


def _order(query: str, names: Sequence[str], candidates: Sequence[int]) -> list[int]:
    """Order the candidates that match. The names must be case-folded."""
    words = query.casefold().split()
    with_words = candidates
    for word in words:
        with_words = [index for index in with_words if word in names[index]]

    letters = map(re.escape, "".join(words))
    # For each letter, the pattern skips other characters until it finds that letter.
    pattern = "".join(f"[^{letter}]*+{letter}" for letter in letters)
    has_letters_in_order = re.compile(pattern).match
    taken = set(with_words)
    with_letters = [
        index for index in candidates if index not in taken and has_letters_in_order(names[index])
    ]
    return [*with_words, *with_letters]


class CaseSearch:
    """Searches while the user types, and reuses what it can from the previous search."""

    def __init__(self) -> None:
        self._texts: dict[CaseKey, tuple[Node, str]] = {}
        self._cases: Sequence[DocumentCase] = ()
        self._names: list[str] = []
        self._last_query = ""
        self._last_found: Sequence[int] = ()

    def by_name(self, query: str, cases: Sequence[DocumentCase]) -> list[CaseKey]:
        if cases is not self._cases:
            self._cases = cases
            self._names = [case.name.casefold() for case in cases]
            self._last_query = ""
            self._last_found = range(len(cases))
        candidates: Sequence[int] = range(len(cases))
        if query.startswith(self._last_query):  # A longer query can only match fewer names.
            candidates = sorted(self._last_found)
        self._last_found = _order(query, self._names, candidates)
        self._last_query = query
        return [cases[index].key for index in self._last_found]

    def by_text(
        self, query: str, cases: Sequence[DocumentCase], found: list[CaseKey]
    ) -> Iterator[None]:
        """Append the cases that contain every word to `found`, unless they are in it already.

        It yields after each case, so that the caller can pause the search.
        """
        words = query.casefold().split()
        taken = set(found)
        for case in cases:
            if case.key not in taken:
                text = self._text(case)
                if all(word in text for word in words):
                    found.append(case.key)
            yield

    def _text(self, case: DocumentCase) -> str:
        """Return all the text in a case, case-folded and without repeats."""
        node, text = self._texts.get(case.key, (None, ""))
        if node is not case.node:
            texts: list[str] = []
            _collect_texts(case.node.peek(), texts)
            text = "\n".join(dict.fromkeys(texts)).casefold()
            self._texts[case.key] = (case.node, text)
        return text


def _collect_texts(value: Json, found: list[str]) -> None:
    if isinstance(value, dict):
        for key, item in value.items():
            if key not in _NOT_TEXT:
                _collect_texts(item, found)
    elif isinstance(value, list):
        for item in value:
            _collect_texts(item, found)
    elif value is not None and not isinstance(value, bool):
        found.append(str(value))
