"""Recording what differs between a set in the editor and its file."""

import hashlib
import json
from collections.abc import Iterable, Iterator

from evalset._base.memo import replaced_positions
from evalset._document.disk import OnDisk
from evalset._document.recovery.record import VERSION, Base, Draft, Record, RecoveredCase
from evalset._document.state import CaseKey, DocumentCase, State
from evalset._document.timestamps import with_saved_stamp
from evalset._json.tree import Node
from evalset._model.stamps import now


def digest(node: Node) -> str:
    return hashlib.sha256(node.text.encode("utf-8", "surrogatepass")).hexdigest()


class Recorder:
    """Makes the content of recovery files. Any thread can use it: it reads immutable values.

    It remembers each case's bytes, so typing stays cheap after an edit to thousands of cases.
    """

    def __init__(self, on_disk: OnDisk) -> None:
        self.on_disk = on_disk
        self._saved_positions = {
            case.key: position for position, case in enumerate(on_disk.state.cases)
        }
        self._bases: dict[int, Base] = {}
        self._entries: dict[CaseKey, tuple[object, bytes]] = {}  # the inputs, and their bytes

    def chunks(self, state: State) -> Iterator[bytes]:
        """Yield the recovery file for `state`, with one case on each line."""
        drafts: dict[CaseKey | None, list[Draft]] = {}
        for (key, path), text in state.drafts.items():
            drafts.setdefault(key, []).append({"path": list(path), "text": text})
        edited = self._edited_in_place(state)
        record = self._record_without_cases(
            state, drafts.get(None, []), is_in_place=edited is not None
        )
        yield json.dumps(record).removesuffix("]}").encode()  # The cases follow inside "[".

        positions: Iterable[int] = range(len(state.cases))
        if edited is not None:
            drafted = (self._saved_positions[key] for key in drafts if key is not None)
            positions = sorted({*edited, *drafted})
        saved_cases = self.on_disk.state.cases
        separator = b"\n"
        for position in positions:
            case = state.cases[position]
            saved_position = self._saved_positions.get(case.key)
            is_saved = saved_position is not None and case.node is saved_cases[saved_position].node
            if not is_saved or case.key in drafts:
                yield separator
                yield self._entry(position, case, drafts.get(case.key, []))
                separator = b",\n"
        yield b"]}\n"

    def _edited_in_place(self, state: State) -> list[int] | None:
        """List the positions of edited cases. Return None if any was added, removed or moved."""
        cases, saved = state.cases, self.on_disk.state.cases
        if len(cases) != len(saved):
            return None
        edited = list(replaced_positions(saved, cases))
        if any(cases[position].key != saved[position].key for position in edited):
            return None
        return edited

    def _record_without_cases(self, state: State, drafts: list[Draft], is_in_place: bool) -> Record:
        saved = self.on_disk.state
        moved: list[int] = []
        removed: list[int] = []
        if not is_in_place:
            positions = self._saved_positions
            staying = [positions[case.key] for case in state.cases if case.key in positions]
            if staying != sorted(staying):
                moved = staying
            removed = sorted(set(positions.values()) - set(staying))
        return {
            "version": VERSION,
            "path": str(self.on_disk.path),
            "time": now(),
            "sha256": self.on_disk.sha256,
            "header": {"base": saved.frame.text, "text": state.frame.text, "drafts": drafts},
            "removed": list(map(self._base, removed)),
            "order": [{"position": position, "id": saved.cases[position].id} for position in moved],
            "cases": [],  # This must come last, since `chunks` fills it.
        }

    def _base(self, position: int) -> Base:
        if position not in self._bases:
            case, node = self.on_disk.state.cases[position], self.on_disk.nodes[position]
            self._bases[position] = {"position": position, "id": case.id, "sha256": digest(node)}
        return self._bases[position]

    def _entry(self, position: int, case: DocumentCase, drafts: list[Draft]) -> bytes:
        inputs = (position, case.node, drafts)
        cached_inputs, data = self._entries.get(case.key, (None, b""))
        if cached_inputs != inputs:
            data = json.dumps(self._recovered_case(position, case, drafts)).encode()
            self._entries[case.key] = (inputs, data)
        return data

    def _recovered_case(
        self, position: int, case: DocumentCase, drafts: list[Draft]
    ) -> RecoveredCase:
        node = case.node
        base = None
        saved_position = self._saved_positions.get(case.key)
        if saved_position is not None:
            saved = self.on_disk.state
            stamped = self.on_disk.nodes[saved_position]
            node = with_saved_stamp(node, saved.cases[saved_position].node, stamped, saved.style)
            base = self._base(saved_position)
        return RecoveredCase(position=position, base=base, text=node.text, drafts=drafts)
