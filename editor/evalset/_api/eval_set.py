"""An open set, for programs."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from evalset._api.arguments import checked, checked_path, checked_text
from evalset._api.case import Case
from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._document.set_conversion import Conversion, Loss, convert_set
from evalset._document.state import read_state
from evalset._formats.blank import blank_case
from evalset._json.values import put_after
from evalset._json.write import escape_surrogates
from evalset._model.messages import FORMATS


class LossError(EvalSetError):
    """A conversion would lose something, and that was not allowed."""

    def __init__(self, losses: Sequence[Loss]) -> None:
        super().__init__("converting would lose: " + "; ".join(map(str, losses)))
        self.losses = tuple(losses)
        self.args = (self.losses,)  # Unpickling passes these to `__init__`.


class EvalSet:
    """An evaluation set in either format. What is not edited keeps its bytes."""

    __slots__ = ("_document",)  # With slots, assigning to a misspelt name fails.

    def __init__(self, document: Document) -> None:
        """Do not call this. Use `load` or `loads`."""
        self._document = document

    def __repr__(self) -> str:
        return f"<EvalSet {self.name!r}, {self.format}, {len(self._document.cases)} cases>"

    @property
    def path(self) -> Path | None:
        return self._document.path

    @property
    def format(self) -> Literal["legacy", "v1"]:
        return self._document.format

    @property
    def name(self) -> str:
        return self._header_text("name")

    @name.setter
    def name(self, name: str) -> None:
        self._set_header_text("name", name)

    @property
    def description(self) -> str:
        return self._header_text("description")

    @description.setter
    def description(self, description: str) -> None:
        self._set_header_text("description", description)

    @property
    def cases(self) -> tuple[Case, ...]:
        return tuple(Case(self._document, case.key) for case in self._document.cases)

    def case(self, name_or_id: str) -> Case:
        """Find the case with this id, or else the only one with this name."""
        return Case(self._document, self._document.find(checked_text(name_or_id)).key)

    def add_case(self, name: str) -> Case:
        """Append an empty case. Giving it a prompt makes it a conversation."""
        document = self._document
        value = blank_case(checked_text(name), self.format, document.context, conversation=False)
        with document.edit("Add case") as transaction:
            [key] = transaction.insert(len(document.cases), value)
        return Case(document, key)

    def remove_case(self, case: Case) -> None:
        if checked(case, Case)._document is not self._document:
            raise EvalSetError("that case belongs to another set")
        with self._document.edit("Delete case") as transaction:
            transaction.remove(case._document_case.key)

    def losses(self, to: Literal["legacy", "v1"]) -> tuple[Loss, ...]:
        """List what converting to that format would lose."""
        return tuple(self._convert(to).losses)

    def convert(self, to: Literal["legacy", "v1"], *, allow_loss: bool = False) -> EvalSet:
        """Return a new set in that format, with no path yet.

        Raises `LossError` if something would be lost, unless `allow_loss` is set.
        """
        conversion = self._convert(to)
        if conversion.losses and not allow_loss:
            raise LossError(conversion.losses)
        if to == self.format:
            return loads(self.dumps())  # Unlike the state below, this updates `updatedAt`.
        return loads("".join(conversion.state.chunks()))

    def dumps(self) -> str:
        """Return the text that `save` would write."""
        return "".join(self._document.chunks())

    def save(self, path: str | os.PathLike[str] | None = None) -> None:
        """Write the set atomically. If `path` is given, it becomes the set's path."""
        self._document.save(None if path is None else checked_path(path))

    def _convert(self, to: Literal["legacy", "v1"]) -> Conversion:
        if to not in FORMATS:
            raise EvalSetError(f'a format is "legacy" or "v1", not "{to}"')
        return convert_set(self._document, to)

    def _header_text(self, key: str) -> str:
        value = self._document.state.header.get(key)
        return value if isinstance(value, str) else ""

    def _set_header_text(self, key: str, text: str) -> None:
        text = checked_text(text)
        if text == self._header_text(key):
            return  # An absent text is read as an empty one, and stays absent.
        with self._document.edit("Edit") as transaction:
            header = put_after(transaction.state.header, "name", key, text)
            transaction.set_value(key=None, value=header)


def load(path: str | os.PathLike[str]) -> EvalSet:
    """Open the set in a file. Raises `EvalSetError` if the file is not a set."""
    return EvalSet(Document.open(checked_path(path)))


def loads(text: str) -> EvalSet:
    """Open a set from JSON text."""
    text = escape_surrogates(checked_text(text).removeprefix("\ufeff"))
    return EvalSet(Document(read_state(text)))
