"""Copying cases to another set's file, in that file's format."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.progress import track
from evalset._document.case_adapter import CaseAdapter
from evalset._document.document import Document
from evalset._document.state import DocumentCase
from evalset._formats.blank import blank_set
from evalset._json.duplicate_keys import find_duplicate_keys
from evalset._json.values import JsonObject, path_text
from evalset._model.messages import Format


class Transfer(NamedTuple):
    target: Document
    path: Path
    cases: list[JsonObject]
    losses: list[str]
    renamed: int  # how many cases got a new name, because the target already used their name

    def write(self) -> None:
        """Append the cases to the target's file, unless that has changed since it was read."""
        if self.target.on_disk is None and os.path.lexists(self.path):
            raise EvalSetError(
                "another program just created it; nothing was written", file=str(self.path)
            )
        with self.target.edit("Add cases") as transaction:
            transaction.insert(len(self.target.cases), *self.cases)
        self.target.save(self.path)


def new_target(source: Document, path: Path, format: Format) -> Document:
    """Make an empty set with the source's evaluators. It is not on disk yet."""
    header = blank_set(path.stem, format, path.name, source.context.evaluator_ids)
    return Document.from_value(header, path)


def plan_transfer(source: Document, cases: Sequence[DocumentCase], target: Document) -> Transfer:
    """Adapt cases to the target. Raises for a case that would make the SDK refuse that set."""
    assert target.path is not None
    if source.on_disk and source.on_disk.is_at(target.path):
        raise EvalSetError("That is the set which is open. Choose another.")
    adapter = CaseAdapter(target)
    keys_with_drafts = {key for key, _ in source.state.drafts}
    values = []
    losses = []
    renamed = 0
    for case in track(cases, "copying"):
        value, remarks = adapter.fit(source, case)
        values.append(value)
        if value["name"] != case.name:
            renamed += 1
        label = f'case "{case.label}"'
        losses += [f"{label}, {path_text(path)}: {message}" for path, message in remarks]
        losses += [
            f"{label}, {path_text(repeat.path)}: only the last of its two values is kept"
            for repeat in find_duplicate_keys(case.node.text)
        ]
        if case.key in keys_with_drafts:
            losses.append(f"{label}: its draft is not valid yet, so it is not copied")
    return Transfer(target, target.path, values, losses, renamed)
