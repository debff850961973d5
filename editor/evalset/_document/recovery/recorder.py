"""What differs between a set in the editor and its file."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from itertools import compress, count
from operator import is_not

from evalset._document.disk import OnDisk
from evalset._document.recovery.record import VERSION, Base, Draft, Record, RecoveredCase
from evalset._document.state import CaseKey, DocumentCase, State
from evalset._document.timestamps import with_saved_stamp
from evalset._json.tree import Node
from evalset._model.stamps import now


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
        edited = self._edited_in_place(state)
        start = json.dumps(self._without_cases(state, drafts.get(None, []), edited is not None))
        yield start.removesuffix("]}").encode()
        saved, comma = self.on_disk.state.cases, b"\n"
        positions: Iterable[int] = range(len(state.cases))
        if edited is not None:
            drafted = (self._saved_at[key] for key in drafts if key is not None)
            positions = sorted({*edited, *drafted})
        for position in positions:
            case = state.cases[position]
            at = self._saved_at.get(case.key)
            if at is None or case.node is not saved[at].node or case.key in drafts:
                yield comma
                yield self._entry(position, case, drafts.get(case.key, []))
                comma = b",\n"
        yield b"]}\n"

    def _edited_in_place(self, state: State) -> list[int] | None:
        """The positions of the edited cases, or None if any was added, removed or moved."""
        cases, saved = state.cases, self.on_disk.state.cases
        if len(cases) != len(saved):
            return None
        edited = list(compress(count(), map(is_not, cases, saved)))
        return edited if all(cases[at].key == saved[at].key for at in edited) else None

    def _without_cases(self, state: State, drafts: list[Draft], is_in_place: bool) -> Record:
        saved, moved, removed = self.on_disk.state, list[int](), list[int]()
        if not is_in_place:
            places = (self._saved_at.get(case.key) for case in state.cases)
            staying = [at for at in places if at is not None]
            moved = staying if staying != sorted(staying) else []
            removed = sorted({*self._saved_at.values()} - {*staying})
        return {
            "version": VERSION,
            "path": str(self.on_disk.path),
            "time": now(),
            "sha256": self.on_disk.sha256,
            "header": {"base": saved.frame.text, "text": state.frame.text, "drafts": drafts},
            "removed": list(map(self._base, removed)),
            "order": [{"position": at, "id": saved.cases[at].id} for at in moved],
            "cases": [],  # last, for `chunks` to fill
        }

    def _base(self, at: int) -> Base:
        if at not in self._bases:
            case, node = self.on_disk.state.cases[at], self.on_disk.nodes[at]
            self._bases[at] = {"position": at, "id": case.id, "sha256": digest(node)}
        return self._bases[at]

    def _entry(self, position: int, case: DocumentCase, drafts: list[Draft]) -> bytes:
        source, known = (position, case.node, drafts), self._entries.get(case.key)
        if known is None or known[0] != source:
            node, base, saved = case.node, None, self.on_disk.state
            if (at := self._saved_at.get(case.key)) is not None:
                stamped, base = self.on_disk.nodes[at], self._base(at)
                node = with_saved_stamp(node, saved.cases[at].node, stamped, saved.style)
            entry = RecoveredCase(position=position, base=base, text=node.text, drafts=drafts)
            self._entries[case.key] = known = (source, json.dumps(entry).encode())
        return known[1]
