"""An open set with its undo history."""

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

_SIMULATION_SAMPLE = 20  # The usual simulation is taken from this many of the last cases.


class UndoStep(NamedTuple):
    title: str
    before: State
    after: State
    selection_before: Selection
    selection_after: Selection


class Document:
    """An open set. Each edit replaces `state`, and `saved` is the state that its file has."""

    def __init__(self, state: State, path: Path | None = None, encoding: Encoding = UTF8) -> None:
        self.state = state
        self.saved = state
        self.path = path
        self.encoding = encoding
        self.read_only = False  # If set, edits, undo and saving raise. Reloading still works.
        self.on_disk: OnDisk | None = None
        self.selection = Selection(state.cases[0].key if state.cases else None)
        self.stamper = Stamper()
        self._done: list[UndoStep] = []
        self._undone: list[UndoStep] = []
        self._open_undo_group: object = None  # Edits in this group still join the last step.
        self._workspace = Workspace(path)
        self._cached_simulation: tuple[State, JsonObject] | None = None

    @classmethod
    def open(cls, path: Path) -> Document:
        with errors_in(str(path)):
            on_disk = OnDisk.read(path)
        document = cls(on_disk.state, path, on_disk.encoding)
        document.on_disk = on_disk
        return document

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> Document:
        """Open a set that has no file. Error messages call it `name`."""
        with errors_in(name):
            text, encoding = decode_json(data)
            return cls(read_state(text), encoding=encoding)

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
        """The encoding that saving will use."""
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
        return SetContext(
            set_id=str(header.get("id")),
            file_name=file_name,
            evaluator_ids=evaluator_ids(header),
            evaluators=self.evaluators,
            usual_simulation=self._usual_simulation,
            input_form=self.workspace.input_form,
            reply_field=cache(partial(self.workspace.reply_field, header)),
        )

    def read_case(self, case: Json, owner: str | None = None, memo: Memo | None = None) -> CaseView:
        """Read a case of this set as its agent would. Raises `UnreadableError`."""
        return read_case(case, self.format, owner, memo, self.workspace.input_form)

    def _usual_simulation(self) -> JsonObject:
        """Find the usual simulation. It is cached, since an import asks once for each new case."""
        if self._cached_simulation is None or self._cached_simulation[0] is not self.state:
            latest = [case.node.peek() for case in self.cases[-_SIMULATION_SAMPLE:]]
            self._cached_simulation = self.state, usual_simulation(latest, self.format)
        return self._cached_simulation[1]

    @property
    def dirty(self) -> bool:
        """Whether closing would lose anything. A draft counts, since it is never in the file."""
        state, saved = self.state, self.saved
        if state.is_recoded != saved.is_recoded:
            return True
        return bool(state.drafts) or state.cases is not saved.cases or state.frame != saved.frame

    def is_changed(self, case: DocumentCase) -> bool:
        saved = self.saved.case(case.key)
        return saved is None or saved.node is not case.node

    def find(self, name_or_id: str) -> DocumentCase:
        """Find the case with this id, or else this name. If there is none, ignore letter case."""
        for case in self.cases:
            if case.id == name_or_id:
                return case
        found = [case for case in self.cases if case.name == name_or_id]
        if not found:
            folded = name_or_id.casefold()
            found = [
                case for case in self.cases if folded in (case.id.casefold(), case.name.casefold())
            ]
        if not found:
            raise self.error(f'no case has the name or id "{name_or_id}"')
        if len(found) > 1:
            ids = ", ".join(case.id for case in found)
            raise self.error(f'several cases are named "{name_or_id}"; give an id: {ids}')
        return found[0]

    def find_all(self, names_or_ids: Iterable[str] | None) -> list[DocumentCase]:
        """Find the named cases, in the set's order. Without names, return all cases."""
        keys = {self.find(name).key for name in names_or_ids or ()}
        return [case for case in self.cases if case.key in keys or not keys]

    def error(self, message: str, line: int | None = None) -> EvalSetError:
        return EvalSetError(message, file=str(self.path) if self.path else None, line=line)

    def require_writable(self) -> None:
        if self.read_only:
            raise EvalSetError("This set was opened with --read-only.")

    def edit(self, title: str, undo_group: object = None) -> AbstractContextManager[Transaction]:
        """Make the block's changes as one undo step. Nothing changes if the block raises.

        Consecutive edits with the same `undo_group` are one step, and each starts again from the
        state before the first. So if a field gets its old text back, the set is unchanged.
        """
        self.require_writable()
        return self._step(title, undo_group)

    @contextmanager
    def _step(self, title: str, undo_group: object = None) -> Iterator[Transaction]:
        is_resumed = self.continues(undo_group)
        if is_resumed:
            before, selection_before = self._done[-1].before, self._done[-1].selection_before
        else:
            before, selection_before = self.state, self.selection
        transaction = Transaction(before, self.selection)
        yield transaction

        if is_resumed:
            self._done.pop()
        self._switch_to(transaction.state, transaction.selection)
        if self.state is not before:
            self._done.append(UndoStep(title, before, self.state, selection_before, self.selection))
            self._undone.clear()
            self._open_undo_group = undo_group

    def _switch_to(self, state: State, selection: Selection) -> None:
        self.state = state
        self.selection = selection
        self._open_undo_group = None

    @contextmanager
    def joining_steps(self) -> Iterator[None]:
        """Make the block's edits one undo step, with the title of the first.

        If the set is saved or reloaded meanwhile, they stay separate, so undo can stop there.
        """
        start, saved = len(self._done), self.saved
        yield
        steps = self._done[start:]
        if steps and self.saved is saved:
            joined = steps[0]._replace(after=self.state, selection_after=self.selection)
            self._done[start:] = [joined]
            self._open_undo_group = None

    @property
    def is_typing(self) -> bool:
        """Whether the last change was made by typing in a field."""
        return self._open_undo_group is not None

    def continues(self, undo_group: object) -> bool:
        """Whether an edit in this group would join the last step. Saving also closes a group."""
        return undo_group is not None and undo_group is self._open_undo_group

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
        step = self._done.pop()
        self._undone.append(step)
        self._switch_to(step.before, step.selection_before)
        return step

    def redo(self) -> UndoStep | None:
        self.require_writable()
        if not self._undone:
            return None
        step = self._undone.pop()
        self._done.append(step)
        self._switch_to(step.after, step.selection_after)
        return step

    def chunks(self) -> Iterator[str]:
        """Yield the text that saving would write."""
        return self.state.chunks(self.stamper.stamp(self.state))

    def save(self, path: Path | None = None, *, overwrite: bool = False) -> None:
        """Write the set. If `path` is given, it becomes the set's path.

        Raises `ChangedOnDiskError` if another program changed the file, unless `overwrite` is set.
        """
        self.require_writable()
        path = path or self.path
        if path is None:
            raise EvalSetError("this set has no file yet: give a path")
        state = self.state
        nodes = self.stamper.stamp(state)
        with errors_in(str(path)), os_errors("write it", path):
            absolute = path.absolute()
            check_state(state, self.saved)
            if not overwrite and not os.path.exists(path):
                self.require_unchanged(path)  # Its folder may be gone too, and writing would fail.
            status = write_atomically(
                path,
                within_size(self.encoding.encode(state.chunks(nodes))),
                last_check=None if overwrite else partial(self.require_unchanged, path),
            )
        self.on_disk = OnDisk(absolute, state, nodes, self.encoding, signature_of(status))
        self.path = path
        self.saved = state
        self._open_undo_group = None

    def require_unchanged(self, path: Path) -> None:
        """Raise if `path` is the set's own file, and changed since we last read or wrote it."""
        if self.on_disk is None or not self.on_disk.is_at(path):
            return
        change = self.on_disk.change()
        if change:
            raise ChangedOnDiskError(path, change)

    def reload(self, on_disk: OnDisk) -> None:
        """Switch to a newer version of the file. Undo restores the previous state."""
        on_disk = on_disk.with_keys_from(self.state)
        state = on_disk.state
        position = self.state.position(self.selection.case) or 0
        self._keep_redo_steps()
        with self._step("Reload from disk") as transaction:
            transaction.state = state
            if state.case(self.selection.case) is None:
                # Select the case that is now at the same position, or else the last one.
                position = min(position, len(state.cases) - 1)
                transaction.select(state.cases[position].key if state.cases else None)
        self.on_disk = on_disk
        self.saved = state
        self.encoding = on_disk.encoding
        self.reload_workspace()

    def _keep_redo_steps(self) -> None:
        """Make the redo steps reachable through undo, since the next step would discard them."""
        if not self._undone:
            return
        latest = self._undone[0]
        # Record the steps as done again, followed by one step that takes them all back.
        back = UndoStep("Undo", latest.after, self.state, latest.selection_after, self.selection)
        self._done += [*reversed(self._undone), back]
