"""Lists the sets below a folder, with their agents and problems. Threads do the work."""

import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.settings import load_settings
from evalset._document.discovery import FoundSet, find_sets
from evalset._document.document import Document
from evalset._model.messages import Format
from evalset._project.set_files import is_in_sets_folder
from evalset._project.workspace import Workspace


class SetGroup(NamedTuple):
    """An agent, or a folder of sets that have none."""

    folder: Path
    name: str
    kind: str


@dataclass(eq=False)
class ListedSet:
    path: Path
    group: SetGroup
    name: str = ""
    format: Format | None = None
    cases: int = 0
    counts: tuple[int, int] | None = None  # errors and warnings, once it is checked
    is_readable: bool = True
    has_unchecked_evaluators: bool = False

    @property
    def label(self) -> str:
        return self.name or self.path.stem


class ProjectListing:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sets: list[ListedSet] = []
        self.is_complete = threading.Event()  # every set is listed, perhaps not yet checked
        self.stop = threading.Event()
        self._groups: dict[Path, SetGroup] = {}

    def search(self) -> None:
        try:
            for found in find_sets(self.folder, self.stop.is_set):
                self.sets.append(self._describe_set(found))
        finally:
            self.is_complete.set()

    def count_problems(self) -> None:
        """Count each set's errors and warnings. Only one set is in memory at a time."""
        self.is_complete.wait()
        if self.stop.is_set() or not self.sets:
            return
        from evalset._features.check.checker import (
            Checker,
            ignored_codes,
            unchecked_evaluators_note,
        )

        ignored: tuple[str, ...] = ()
        with suppress(EvalSetError):  # the editor reports a mistake in the settings
            ignored = ignored_codes(load_settings())
        for listed in self.sets:
            if not listed.format:
                continue
            try:
                checker = Checker(ignored)
                document = Document.open(listed.path)
                for _ in checker.steps(document, document.state):
                    if self.stop.is_set():
                        return
                assert checker.report is not None
                listed.has_unchecked_evaluators = bool(unchecked_evaluators_note(document))
                listed.counts = checker.report.errors, checker.report.warnings
            except EvalSetError:  # it changed since it was listed
                listed.is_readable = False

    def _describe_set(self, found: FoundSet) -> ListedSet:
        path, document, _ = found
        if path.parent not in self._groups:
            self._groups[path.parent] = self._group_of(path)
        group = self._groups[path.parent]
        if document is None:
            return ListedSet(path, group, is_readable=False)
        name = document.state.header.get("name")
        name = name if isinstance(name, str) else ""
        return ListedSet(path, group, name, document.format, len(document.cases))

    def _group_of(self, path: Path) -> SetGroup:
        if agent := Workspace(path).agent():
            kind = "low-code agent" if agent.is_low_code else "coded agent"
            return SetGroup(agent.root, agent.name, kind)
        folder = path.parent.parent if is_in_sets_folder(path) else path.parent
        name = os.path.relpath(folder, self.folder)
        return SetGroup(folder, folder.name if name.startswith(".") else name, "no agent found")
