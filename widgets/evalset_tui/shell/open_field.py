"""The field that is being typed in. Every key goes into the document, as a value or a draft."""

from evalset._base.memo import Memo
from evalset._document.compose import OpenTurn
from evalset._document.document import Document
from evalset._document.fields import Field, checking_held_json, problem_with, type_into
from evalset_tui.ui.completion import NameCompletion


class OpenField:
    def __init__(self, document: Document, field: Field, memo: Memo, return_to: str) -> None:
        if not isinstance(field.write, OpenTurn):  # a turn that is being composed is plain text
            field = checking_held_json(field)
        draft = document.state.drafts.get(field.draft_key(document))
        self.field = field
        self.text = field.text if draft is None else draft
        self.problem = None if draft is None else problem_with(document, field, draft)
        self.selection = (len(self.text), len(self.text))  # offsets; the cursor is at the second
        self.completion: NameCompletion | None = None
        self.was_typed_in = False
        self.return_to = return_to  # the pane that gets the focus afterwards
        self._document = document
        self._memo = memo.copy()  # It describes the case as it was when the typing began.
        self._undo_group = object()  # It joins all the keys into one undo step.

    @property
    def is_json(self) -> bool:
        return self.field.kind == "json"

    def current(self) -> Field:
        """Return the field with the value that it has in the document now."""
        return self.field if self.problem else self.field.with_text(self.text)

    def type(self, text: str) -> None:
        if not self._document.continues(self._undo_group):
            # A new undo step begins, for example after a save. It starts from the current value.
            self.field = self.current()
        self.problem = type_into(self._document, self.field, text, self._undo_group, self._memo)
        self.text = text
        self.was_typed_in = True
        if self.completion:
            self.completion.update(text)

    def insert(self, text: str) -> None:
        """Type in place of the selection."""
        start, end = sorted(self.selection)
        self.type(self.text[:start] + text + self.text[end:])
        self.selection = (start + len(text), start + len(text))

    def line_break(self, offset: int) -> str:
        """Return the text that starts a new line at `offset`. In JSON, the line is indented."""
        if not self.is_json:
            return "\n"
        line = self.text[:offset].rpartition("\n")[2]
        indent = " " * (len(line) - len(line.lstrip()))
        if line.rstrip().endswith(("{", "[")):
            indent += "  "
        return f"\n{indent}"

    def accept_completion(self) -> None:
        offer = self.completion.offer if self.completion else None
        if offer is not None:
            self.selection = (0, len(self.text))
            self.insert(offer)
