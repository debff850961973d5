"""What all exports share: reading each case, and noting what a chat cannot contain."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

from evalset._base.notes import Notes
from evalset._document.document import Document
from evalset._document.line_finder import LineFinder
from evalset._document.state import DocumentCase
from evalset._formats.message_extras import message_extras
from evalset._json.values import JsonPath, is_blank
from evalset._model.case_view import CaseView, topic_of
from evalset._model.messages import UnreadableError

AddNote: TypeAlias = Callable[[JsonPath, str], None]


class Export:
    """The readable cases of a set. Iterating over them fills `notes` and `skipped`."""

    def __init__(self, document: Document, cases: Sequence[DocumentCase] | None = None) -> None:
        """Export these cases, or by default all of them."""
        self.document = document
        self._cases = document.cases if cases is None else cases
        self.notes = Notes()
        self.skipped = 0
        self._lines = LineFinder(document.state)

    def __iter__(self) -> Iterator[tuple[DocumentCase, CaseView, AddNote]]:
        for case in self._cases:
            note = partial(self._note, case)
            try:
                view = self.document.read_case(case.node.peek())
            except UnreadableError as error:
                self.skipped += 1
                note((), f"a case that cannot be read is left out: {error}")
            else:
                yield case, view, note

    def _note(self, case: DocumentCase, path: JsonPath, message: str) -> None:
        self.notes.add(partial(self._lines.line, case.key, path), message)


def note_extras(view: CaseView, note: AddNote) -> None:
    """Note the content that the OpenAI and Markdown exports leave out."""
    for turn in (*view.input_turns, *view.expected):
        for detail in message_extras(turn.dialect, turn.raw, turn.section, turn.message):
            note(turn.path, f"{detail} is left out")
    for copies in (view.response, view.output, view.behavior):
        if copies.differ:
            first_different = copies.groups[1][0]
            note(first_different.path, "evaluators expect different things; the first is kept")
    for path in view.simulation.active_paths():
        note(path, "the simulation is left out")
    for path, _ in view.criteria.besides_output_and_behavior():
        note(path, f'the criterion "{path[-1]}" is left out')
    for key, value in view.raw.items():
        is_left_out = key == "description" or topic_of(key) is None
        if is_left_out and value is not False and not is_blank(value):
            note((key,), f'"{key}" is left out')
