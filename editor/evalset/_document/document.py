"""An open set with its history."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from evalset._base.atomic_write import write_atomically
from evalset._base.encoding import UTF8, Encoding, decode_json
from evalset._base.errors import EvalSetError, errors_in, os_errors
from evalset._base.memo import Memo
from evalset._document.disk import ChangedOnDiskError, OnDisk, signature_of
from evalset._document.save_limits import check_state, within_size
from evalset._document.state import DocumentCase, State, read_state
from evalset._document.timestamps import Stamper
from evalset._document.transaction import Selection, Transaction
from evalset._json.values import Json, JsonObject
from evalset._json.write import write
from evalset._model.case_view import CaseView, read_case
from evalset._model.evaluators import Evaluator, SetContext
from evalset._model.format_traits import SET_TRAITS, SetTraits
from evalset._model.header import evaluator_ids
from evalset._model.messages import Format
from evalset._model.simulation import usual_simulation
from evalset._project.workspace import Workspace

_SIMULATION_SAMPLE = 20


class UndoStep(NamedTuple):
    title: str
    before: State
    after: State
    selection_before: Selection
    selection_after: Selection


class Document:
    def __init__(self, state: State, path: Path | None = None, encoding: Encoding = UTF8) -> None:
        self.state = state
        self.saved = state
        self.path = path
        self.encoding = encoding
        self.read_only = False  # edits, undo and saving then raise; reloading still works
        self.on_disk: OnDisk | None = None
        self.selection = Selection(state.cases[0].key if state.cases else None)
        self.stamper = Stamper()
        self._done: list[UndoStep] = []
        self._undone: list[UndoStep] = []
        self._open_run: object = None
        self._workspace = Workspace(path)
        self._simulation: tuple[State, JsonObject] | None = None

    @classmethod
    def open(cls, path: Path) -> Document:
        with errors_in(str(path)):
            on_disk = OnDisk.read(path)
        document = cls(on_disk.state, path, on_disk.encoding)
        document.on_disk = on_disk
        return document

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> Document:
        """A set that has no file. Errors call it `name`."""
        with errors_in(name):
            text, encoding = decode_json(data)
            return cls(read_state(text), None, encoding)

    @classmethod
    def from_value(cls, value: JsonObject, path: Path | None = None) -> Document:
        return cls(read_state(write(value) + "\n"), path)

    @property
    def cases(self) -> tuple[DocumentCase, ...]:
        return self.state.cases

    @property
    def format(self) -> Format:
        return self.state.format

    @property
    def traits(self) -> SetTraits:
        return SET_TRAITS[self.format]

    @property
    def encoding(self) -> Encoding:
        """How it will be saved."""
        return UTF8 if self.state.is_recoded else self._encoding

    @encoding.setter
    def encoding(self, encoding: Encoding) -> None:
        self._encoding = encoding

    @property
    def workspace(self) -> Workspace:
        if self._workspace.set_path != self.path:
            self.reload_workspace()
        return self._workspace

    def reload_workspace(self) -> None:
        """Read the evaluator files again when they are next needed."""
        self._workspace = Workspace(self.path)

    @property
    def evaluators(self) -> dict[str, Evaluator]:
        return self.workspace.evaluators

    @property
    def context(self) -> SetContext:
        header = self.state.header
        file_name = self.path.name if self.path else "evaluation-set.json"
        set_id, ids = str(header.get("id")), evaluator_ids(header)
        return SetContext(
            set_id,
            file_name,
            ids,
            self.evaluators,
            self._usual_simulation,
            self.workspace.input_form,
            cache(partial(self.workspace.reply_field, header)),
        )

    def read_case(self, case: Json, owner: str | None = None, memo: Memo | None = None) -> CaseView:
        """Read a case of this set as its agent would. Raises `UnreadableError`."""
        return read_case(case, self.format, owner, memo, self.workspace.input_form)

    def _usual_simulation(self) -> JsonObject:
        """Kept for the last state, since an import asks once for each new case."""
        if self._simulation is None or self._simulation[0] is not self.state:
            latest = [case.node.peek() for case in self.cases[-_SIMULATION_SAMPLE:]]
            self._simulation = self.state, usual_simulation(latest, self.format)
        return self._simulation[1]

    @property
    def dirty(self) -> bool:
        """Would closing lose anything? A draft is never in the file."""
        state, saved = self.state, self.saved
        if state.is_recoded != saved.is_recoded:
            return True
        return bool(state.drafts) or state.cases is not saved.cases or state.frame != saved.frame

    def is_changed(self, case: DocumentCase) -> bool:
        saved = self.saved.case(case.key)
        return saved is None or saved.node is not case.node

    def find(self, name_or_id: str) -> DocumentCase:
        """The case with this id, else this name; letter case matters only to break a tie."""
        folded = name_or_id.casefold()
        for found in (
            [case for case in self.cases if case.id == name_or_id],
            [case for case in self.cases if case.name == name_or_id],
            [case for case in self.cases if folded in (case.id.casefold(), case.name.casefold())],
        ):
            if len(found) == 1 or (found and found[0].id == name_or_id):
                return found[0]
            if found:
                ids = ", ".join(case.id for case in found)
                raise self.error(f'several cases are named "{name_or_id}"; give an id: {ids}')
        raise self.error(f'no case has the name or id "{name_or_id}"')

    def find_all(self, names_or_ids: Iterable[str] | None) -> list[DocumentCase]:
        """Find the named cases, in the set's order. With no name, all cases."""
        keys = {self.find(name).key for name in names_or_ids or ()}
        return [case for case in self.cases if case.key in keys or not keys]

    def error(self, message: str, line: int | None = None) -> EvalSetError:
        return EvalSetError(message, file=str(self.path) if self.path else None, line=line)

    def require_writable(self) -> None:
        if self.read_only:
            raise EvalSetError("This set was opened with --read-only.")

    def edit(self, title: str, run: object = None) -> AbstractContextManager[Transaction]:
        """One undo step; nothing changes if the block raises.

        Edits in a row with the same `run` are one step, and each starts again from the state
        before the first. So a field that is typed back to what it was leaves no trace.
        """
        self.require_writable()
        return self._step(title, run)

    @contextmanager
    def _step(self, title: str, run: object = None) -> Iterator[Transaction]:
        resumed = self._done[-1] if self.continues(run) else None
        before = resumed.before if resumed else self.state
        selection = resumed.selection_before if resumed else self.selection
        transaction = Transaction(before, self.selection)
        yield transaction
        if resumed:
            self._done.pop()
        self.state, self.selection = transaction.state, transaction.selection
        self._open_run = None
        if self.state is not before:
            self._done.append(UndoStep(title, before, self.state, selection, self.selection))
            self._undone.clear()
            self._open_run = run

    @contextmanager
    def joining_steps(self) -> Iterator[None]:
        """Make the block's edits one undo step, with the title of the first.

        If the set is saved or reloaded meanwhile, they stay apart, so that undo can stop there.
        """
        start, saved = len(self._done), self.saved
        yield
        steps = self._done[start:]
        if steps and self.saved is saved:
            joined = steps[0]._replace(after=self.state, selection_after=self.selection)
            self._done[start:] = [joined]
            self._open_run = None

    @property
    def is_typing(self) -> bool:
        """Was the last change made by typing in a field?"""
        return self._open_run is not None

    def continues(self, run: object) -> bool:
        """Would an edit of this run join the last step? A save or any other step ends a run."""
        return run is not None and run is self._open_run

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def last_step(self) -> UndoStep | None:
        """The step that `undo` would take back."""
        return self._done[-1] if self._done else None

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def undo(self) -> UndoStep | None:
        self.require_writable()
        if not self._done:
            return None
        self._undone.append(step := self._done.pop())
        self.state, self.selection, self._open_run = step.before, step.selection_before, None
        return step

    def redo(self) -> UndoStep | None:
        self.require_writable()
        if not self._undone:
            return None
        self._done.append(step := self._undone.pop())
        self.state, self.selection, self._open_run = step.after, step.selection_after, None
        return step

    def chunks(self) -> Iterator[str]:
        """The text that saving would write."""
        return self.state.chunks(self.stamper.stamp(self.state))

    def save(self, path: Path | None = None, *, overwrite: bool = False) -> None:
        """Write the set, to `path` from now on if one is given.

        Raises `ChangedOnDiskError` rather than lose another program's change, unless `overwrite`.
        """
        self.require_writable()
        if (path := path or self.path) is None:
            raise EvalSetError("this set has no file yet: give a path")
        state, nodes = self.state, self.stamper.stamp(self.state)
        with errors_in(str(path)), os_errors("write it", path):
            absolute = path.absolute()
            check_state(state, self.saved)
            if not (overwrite or os.path.exists(path)):
                self.require_unchanged(path)  # its folder may be gone too, and writing would fail
            status = write_atomically(
                path,
                within_size(self.encoding.encode(state.chunks(nodes))),
                last_check=None if overwrite else partial(self.require_unchanged, path),
            )
        self.on_disk = OnDisk(absolute, state, nodes, self.encoding, signature_of(status))
        self.path, self.saved, self._open_run = path, state, None

    def require_unchanged(self, path: Path) -> None:
        """If `path` is the set's own file, it must still match what we last read or wrote."""
        if self.on_disk and self.on_disk.is_at(path) and (change := self.on_disk.change()):
            raise ChangedOnDiskError(path, change)

    def reload(self, on_disk: OnDisk) -> None:
        """Switch to a newer version of the file. Undo restores the previous state."""
        on_disk = on_disk.with_keys_from(self.state)
        position = self.state.position(self.selection.case) or 0
        if self._undone:  # keep the redo steps reachable through undo
            latest = self._undone[0]
            back = UndoStep(
                "Undo", latest.after, self.state, latest.selection_after, self.selection
            )
            self._done += [*reversed(self._undone), back]
        with self._step("Reload from disk") as transaction:
            transaction.state = state = on_disk.state
            if state.case(self.selection.case) is None:
                nearest = state.cases[: position + 1]
                transaction.select(nearest[-1].key if nearest else None)
        self.on_disk, self.saved, self.encoding = on_disk, state, on_disk.encoding
        self.reload_workspace()
