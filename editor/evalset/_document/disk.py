"""A set's file as we last read or wrote it, and detecting changes to it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias

from evalset._base.encoding import Encoding, decode_json
from evalset._base.errors import EvalSetError, os_errors
from evalset._base.files import read_bytes
from evalset._base.text import numbered_names
from evalset._document.state import DocumentCase, State, read_state
from evalset._json.tree import Node

Signature: TypeAlias = tuple[int, int, int]  # a file's modification time, size and inode
DiskChange: TypeAlias = Literal["changed", "deleted"]


class ChangedOnDiskError(EvalSetError):
    def __init__(self, path: Path, change: DiskChange) -> None:
        message = f"it was {change} on disk after it was read, so nothing was written"
        super().__init__(message, file=str(path))
        self.change = change


@dataclass(eq=False)
class OnDisk:
    path: Path  # It is absolute but not resolved, since a link may get another target later.
    state: State
    nodes: Sequence[Node]  # the cases as they are in the file, with their stamps
    encoding: Encoding
    signature: Signature | None

    @classmethod
    def read(cls, path: Path) -> OnDisk:
        with os_errors("read it", path):
            absolute = path.absolute()
        signature = signature_at(path)  # Take it first, so that a change while reading shows later.
        text, encoding = decode_json(read_bytes(path))
        state = read_state(text)
        return cls(absolute, state, state.case_list.children, encoding, signature)

    def with_keys_from(self, earlier: State) -> OnDisk:
        """Give the cases the keys that their ids had in `earlier`, and share unchanged text."""
        by_id: dict[str, list[DocumentCase]] = {}
        for case in reversed(earlier.cases):  # They are reversed so that `pop` gives the first.
            by_id.setdefault(case.id, []).append(case)
        cases = []
        for case in self.state.cases:
            if same_id := by_id.get(case.id):
                old = same_id.pop()
                is_same = old.node is old.origin and old.has_same_text(case)
                case = old if is_same else case._replace(key=old.key)
            cases.append(case)
        nodes = tuple(case.node for case in cases)
        state = replace(self.state, case_list=self.state.case_list._replace(children=nodes))
        return replace(self, state=state.with_cases(cases), nodes=nodes)

    def chunks(self) -> Iterator[bytes]:
        return self.encoding.encode(self.state.chunks(self.nodes))

    @cached_property
    def sha256(self) -> str:
        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return digest.hexdigest()

    def is_at(self, path: Path) -> bool:
        try:
            return os.path.samefile(path, self.path)
        except OSError:
            return os.path.realpath(path) == os.path.realpath(self.path)

    def change(self) -> DiskChange | None:
        """Tell whether the file was changed or deleted.

        It compares content, because dates can be imprecise, and `touch` changes only the date.
        """
        with os_errors("read it", self.path):
            if not self.path.is_file():
                return None if self.path.exists() else "deleted"  # A pipe cannot be read again.
            with open(self.path, "rb", buffering=1 << 20) as file:
                for chunk in self.chunks():
                    if file.read(len(chunk)) != chunk:
                        return "changed"
                return "changed" if file.read(1) else None


def signature_of(status: os.stat_result) -> Signature:
    return status.st_mtime_ns, status.st_size, status.st_ino


def signature_at(path: Path) -> Signature | None:
    """Return a cheap value that nearly always differs after a change, or None without a file."""
    try:
        return signature_of(os.stat(path))
    except OSError:
        return None


def unused_path(path: Path, word: str) -> Path:
    """Find a free path beside `set.json`: `set-word.json`, or else `set-word-2.json` and so on."""
    candidates = map(path.with_stem, numbered_names(f"{path.stem}-{word}", "-"))
    return next(each for each in candidates if not os.path.lexists(each))
