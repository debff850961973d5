"""Finding cases by name or by what they say."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from evalset._document.state import Case, CaseKey
from evalset._formats.v1_messages import GENERATED_KEYS
from evalset._json.tree import Node
from evalset._json.values import Json

# Their values are in every case, so they would match everything.
_NOT_TEXT = GENERATED_KEYS | {"role", "mimeType", "evalSetId"}


def fuzzy_order(query: str, names: Sequence[str]) -> list[int]:
    """The names that hold every word of the query, then those that hold its letters in order."""
    words = query.casefold().split()
    letters = map(re.escape, "".join(words))
    scattered = re.compile("".join(f"[^{letter}]*+{letter}" for letter in letters)).match
    folded = list(map(str.casefold, names))
    whole: Sequence[int] = range(len(folded))
    for word in words:
        whole = [index for index in whole if word in folded[index]]
    taken = set(whole)
    return [*whole, *(i for i, name in enumerate(folded) if i not in taken and scattered(name))]


class CaseSearch:
    def __init__(self) -> None:
        self._texts: dict[CaseKey, tuple[Node, str]] = {}

    def index(self, cases: Sequence[Case]) -> Iterator[None]:
        """Read the text of new and changed cases, yielding after each."""
        for case in cases:
            if (known := self._texts.get(case.key)) is None or known[0] is not case.node:
                found: list[str] = []
                _collect(case.node.peek(), found)
                self._texts[case.key] = (case.node, "\n".join(dict.fromkeys(found)).casefold())
                yield

    def matches(self, query: str, cases: Sequence[Case]) -> list[Case]:
        """Matching names first, then indexed cases whose text holds every word."""
        by_name = fuzzy_order(query, [case.name for case in cases])
        taken, texts = set(by_name), self._texts
        by_text = [case for at, case in enumerate(cases) if at not in taken and case.key in texts]
        for word in query.casefold().split():
            by_text = [case for case in by_text if word in texts[case.key][1]]
        return [*(cases[index] for index in by_name), *by_text]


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
