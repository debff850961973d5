"""Drives the find box. It goes to a match as the user types, and from match to match."""

from collections.abc import Iterator
from itertools import chain

from evalset._base.text import one_line, shorten
from evalset._document.transaction import Selection
from evalset_tui.features.find.passages import Passage, case_passages
from evalset_tui.features.find.search import MatchPlace, Search
from evalset_tui.shell.find_box import Highlight
from evalset_tui.shell.jobs import advance
from evalset_tui.shell.session import Session

_SMALL_SET = 300  # cases
# How long a key may wait for the search. The rest is done while the user pauses.
_SECONDS_IN_SMALL_SET = 0.25
_SECONDS_IN_LARGE_SET = 0.01
# Going to the next match may take longer, because the following keys are meant for that match.
_SECONDS_TO_STEP = 1.0


class Finder:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._box = session.find
        self._search: Search | None = None
        self._passages: dict[int, list[Passage]] = {}  # by the position of their case
        self._place = MatchPlace(0)  # the current match, or else where the search starts
        self._work: Iterator[object] = iter(())  # the steps that the search has left
        # These describe the field that was open when the box opened.
        self._field_selection: Selection | None = None
        self._field_cursor = 0

    def open(self) -> None:
        """Open the box with the last query, or with the text that is selected in a field."""
        session, box = self._session, self._box
        if box.is_open:
            box.times_opened += 1  # the box then selects its text, as if it had just opened
            return
        selected, earlier_matches = self._selected_text()
        self._open_box()
        self._clear_match()
        if selected:
            box.query = selected
            start = self._selected_place()._replace(number=earlier_matches)
            self._go_to_match(start, direction=1, seconds=self._seconds_for_a_key())
            return
        self._place = MatchPlace(self._case_position())
        if box.query:
            box.status = (f"{session.key('find_down')} finds it again", "muted")

    def set_query(self, query: str) -> None:
        self._box.query = query
        self._go_to_match(
            self._place._replace(number=0), direction=1, seconds=self._seconds_for_a_key()
        )

    def step(self, direction: int) -> None:
        box = self._box
        if not box.is_open:
            self._open_box()
            start = self._selected_place()
        else:
            start = self._place
        if box.highlight and box.state is self._session.document.state:
            start = self._place._replace(number=self._place.number + direction)
        self._go_to_match(start, direction, _SECONDS_TO_STEP)

    def close(self) -> None:
        """Go back to the field that the box was opened from, if its row is still selected."""
        session = self._session
        self._box.is_open = False
        is_same_row = self._field_selection == session.document.selection
        if is_same_row and session.row and session.row.field:
            # Without a cursor, the field opens with the match selected.
            cursor = None if self._box.highlight else self._field_cursor
            session.open_field(session.row.field(), cursor=cursor)

    def _clear_match(self) -> None:
        self._box.status = ("", "muted")
        self._box.highlight = None

    def _open_box(self) -> None:
        session = self._session
        field = session.field
        # Forget the last search, because a run may have brought new answers.
        self._search = None
        self._passages = {}
        self._field_selection = None
        if field and session.row and session.row.path == field.field.path:
            self._field_selection = session.document.selection
            self._field_cursor = field.selection[1]
        session.enter(session.pane, keep_drawer=True)
        self._box.is_open = True
        self._box.times_opened += 1

    def _selected_text(self) -> tuple[str, int]:
        """Return the text that is selected in a field, and how often it occurs before that."""
        field = self._session.field
        if field is None:
            return "", 0
        start, end = sorted(field.selection)
        text = field.text[start:end]
        if not text or "\n" in text:
            return "", 0
        return text, field.text[:start].lower().count(text.lower())

    def _case_position(self) -> int:
        document = self._session.document
        return document.state.position(document.selection.case) or 0

    def _selected_place(self) -> MatchPlace:
        """Return the start of the selected row if it is searched, or else of its case."""
        if self._session.case is None:
            return MatchPlace(0)
        position, selection = self._case_position(), self._session.document.selection
        for index, passage in enumerate(case_passages(self._session, self._session.case)):
            if (passage.tab, passage.path) == (selection.tab, selection.path):
                return MatchPlace(position, index)
        return MatchPlace(position)

    def _seconds_for_a_key(self) -> float:
        is_small = len(self._session.document.cases) <= _SMALL_SET
        return _SECONDS_IN_SMALL_SET if is_small else _SECONDS_IN_LARGE_SET

    def _go_to_match(self, start: MatchPlace, direction: int, seconds: float) -> None:
        """Go to the nearest match, and then count them all."""
        session, box = self._session, self._box
        self._clear_match()
        self._work = iter(())  # this stops the previous search
        if not (box.query and session.document.cases):
            return
        search = self._current_search()
        box.status = ("Searching…", "muted")
        seeking = self._seek(search, start, direction)
        counting = self._count(search)
        if advance(seeking, seconds) and advance(counting, self._seconds_for_a_key()):
            return
        work = chain(seeking, counting)
        self._work = work

        def steps() -> Iterator[None]:
            while box.is_open and self._work is work and search.state is session.document.state:
                if advance(work, seconds=0):
                    return
                yield

        async def finish() -> None:
            await session.app.jobs.when_idle(steps())
            session.refresh()

        session.start("find", finish)

    def _current_search(self) -> Search:
        earlier = self._search
        state = self._session.document.state
        if earlier and earlier.query == self._box.query and earlier.state is state:
            return earlier
        if earlier and earlier.state is not state:
            self._passages = {}
        self._search = Search(
            self._box.query, state, self._passages_at, self._session.answer_search_text
        )
        if earlier:
            self._search.narrow_from(earlier)
        return self._search

    def _passages_at(self, position: int) -> list[Passage]:
        if position not in self._passages:
            case = self._session.document.cases[position]
            self._passages[position] = case_passages(self._session, case)
        return self._passages[position]

    def _seek(self, search: Search, start: MatchPlace, direction: int) -> Iterator[None]:
        session, box = self._session, self._box
        place = yield from search.seek(start, direction)
        if place is None:
            box.status = ("No results", "error")
            return
        case = search.state.cases[place.case]
        passage = self._passages_at(place.case)[place.passage]
        total = search.passage_counts(place.case)[place.passage]
        self._place = place
        box.state = search.state
        box.highlight = Highlight(search.pattern, case.key, passage.path, place.number, total)
        box.status = (f"Counting… · {self._place_text()}", "muted")
        session.pane = "outline"
        session.document.selection = Selection(case.key, passage.path, passage.owner, passage.tab)
        session.refresh()

    def _count(self, search: Search) -> Iterator[None]:
        if self._box.highlight is None:
            return
        yield from search.count_all()
        number, total = search.rank(self._place)
        self._box.status = (f"{number:,} of {total:,} · {self._place_text()}", "plain")

    def _place_text(self) -> str:
        case = self._session.document.cases[self._place.case]
        place = f"case {self._place.case + 1:,}: {one_line(shorten(case.label))}"
        is_in_name = self._place.passage == 0
        return f"in the name of {place}" if is_in_name else f"in {place}"
