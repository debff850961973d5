"""What differs between a set in the editor and its file."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator

from evalset._document.disk import OnDisk
from evalset._document.recovery.record import VERSION, Base, Draft, Entry, Record
from evalset._document.stamping import with_saved_stamp
from evalset._document.state import Case, CaseKey, State
from evalset._formats.stamps import now
from evalset._json.tree import Node


def digest(node: Node) -> str:
    return hashlib.sha256(node.text.encode("utf-8", "surrogatepass")).hexdigest()


class Recorder:
    """Reads only what is immutable, so it may run on any thread.

    It remembers each case's bytes, so typing stays cheap after an edit to thousands of cases.
    """

    def __init__(self, on_disk: OnDisk) -> None:
        self.on_disk = on_disk
        self._saved_at = {case.key: at for at, case in enumerate(on_disk.state.cases)}
        self._bases: dict[int, Base] = {}
        self._entries: dict[CaseKey, tuple[object, bytes]] = {}

    def chunks(self, state: State) -> Iterator[bytes]:
        """The recovery file for `state`, with one case a line."""
        drafts: dict[CaseKey | None, list[Draft]] = {}
        for (key, path), text in state.drafts.items():
            drafts.setdefault(key, []).append({"path": list(path), "text": text})
        start = json.dumps(self._without_cases(state, drafts.get(None, [])))
        yield start.removesuffix("]}").encode()
        saved, comma = self.on_disk.state.cases, b"\n"
        for position, case in enumerate(state.cases):
            at = self._saved_at.get(case.key)
            if at is None or case.node is not saved[at].node or case.key in drafts:
                yield comma
                yield self._entry(position, case, drafts.get(case.key, []))
                comma = b",\n"
        yield b"]}\n"

    def _without_cases(self, state: State, drafts: list[Draft]) -> Record:
        saved = self.on_disk.state
        staying = [at for case in state.cases if (at := self._saved_at.get(case.key)) is not None]
        moved = staying if staying != sorted(staying) else []
        return {
            "version": VERSION,
            "path": str(self.on_disk.path),
            "time": now(),
            "sha256": self.on_disk.sha256,
            "header": {"base": saved.frame.text, "text": state.frame.text, "drafts": drafts},
            "removed": list(map(self._base, sorted({*self._saved_at.values()} - {*staying}))),
            "order": [{"position": at, "id": saved.cases[at].id} for at in moved],
            "cases": [],  # last, for `chunks` to fill
        }

    def _base(self, at: int) -> Base:
        if at not in self._bases:
            case, node = self.on_disk.state.cases[at], self.on_disk.nodes[at]
            self._bases[at] = {"position": at, "id": case.id, "sha256": digest(node)}
        return self._bases[at]

    def _entry(self, position: int, case: Case, drafts: list[Draft]) -> bytes:
        source, known = (position, case.node, drafts), self._entries.get(case.key)
        if known is None or known[0] != source:
            node, base, saved = case.node, None, self.on_disk.state
            if (at := self._saved_at.get(case.key)) is not None:
                stamped, base = self.on_disk.nodes[at], self._base(at)
                node = with_saved_stamp(node, saved.cases[at].node, stamped, saved.style)
            entry = Entry(position=position, base=base, text=node.text, drafts=drafts)
            self._entries[case.key] = known = (source, json.dumps(entry).encode())
        return known[1]
