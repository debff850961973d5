"""Searches one state of the set for one query. It works case by case, so that it can pause."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import NamedTuple

from evalset._document.state import DocumentCase, State
from evalset_tui.features.find.passages import Passage


class MatchPlace(NamedTuple):
    """Where a match is. Places compare in the order of reading."""

    case: int  # the position in the set
    passage: int = 0
    number: int = 0  # among the passage's matches


class Search:
    def __init__(
        self,
        query: str,
        state: State,
        passages: Callable[[int], Sequence[Passage]],
        raw_answer: Callable[[DocumentCase], str],
    ) -> None:
        self.query = query
        self.state = state
        self.pattern = re.compile(re.escape(query), re.IGNORECASE)
        self._passages = passages
        self._raw_answer = raw_answer
        self._longest_word = max(re.findall(r"\w+", query), key=len, default="").casefold()
        self._counts: dict[int, int] = {}  # by the position of the case
        # The editor shows a draft in place of the text that the case has.
        self._with_drafts = {key for key, _ in state.drafts}

    def narrow_from(self, earlier: "Search") -> None:
        """If this query contains the earlier one, skip the cases in which that had no match."""
        if earlier.state is self.state and earlier.query in self.query:
            self._counts = {case: 0 for case, count in earlier._counts.items() if count == 0}

    def seek(self, start: MatchPlace, direction: int) -> Generator[None, None, MatchPlace | None]:
        """Find the nearest match from `start`. At one end of the set, continue from the other."""
        case_count = len(self.state.cases)
        # The last step visits the first case again, for the matches on the other side of `start`.
        for step in range(case_count + 1):
            places = self._places((start.case + step * direction) % case_count)
            if step == 0 and direction > 0:
                places = [place for place in places if place >= start]
            elif step == 0:
                places = [place for place in places if place <= start]
            if places:
                return places[0] if direction > 0 else places[-1]
            yield
        return None

    def count_all(self) -> Iterator[None]:
        for case in range(len(self.state.cases)):
            if case not in self._counts:
                self._counts[case] = sum(self.passage_counts(case))
                yield

    def rank(self, place: MatchPlace) -> tuple[int, int]:
        """Return the number of this match, from 1, and the total. Call `count_all` first."""
        before = sum(count for case, count in self._counts.items() if case < place.case)
        before += sum(self.passage_counts(place.case)[: place.passage])
        return before + place.number + 1, sum(self._counts.values())

    def passage_counts(self, case: int) -> list[int]:
        if self._counts.get(case) == 0 or not self._may_match(case):
            return []
        return [len(self.pattern.findall(passage.text)) for passage in self._passages(case)]

    def _places(self, case: int) -> list[MatchPlace]:
        places: list[MatchPlace] = []
        for passage, count in enumerate(self.passage_counts(case)):
            places += [MatchPlace(case, passage, number) for number in range(count)]
        self._counts[case] = len(places)
        return places

    def _may_match(self, position: int) -> bool:
        """Tell quickly whether a case may match, by looking for one word in its unparsed text."""
        case = self.state.cases[position]
        text = case.node.text + self._raw_answer(case)
        may_be_escaped = not self._longest_word.isascii() and "\\u" in text
        return (
            may_be_escaped or case.key in self._with_drafts or self._longest_word in text.casefold()
        )
