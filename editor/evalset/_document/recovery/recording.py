"""What differs between a set in the editor and its file."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from json import JSONEncoder

from evalset._document.disk import OnDisk
from evalset._document.recovery.record import VERSION, Base, Draft, Entry, Record
from evalset._document.stamping import with_saved_stamp
from evalset._document.state import CaseKey, State
from evalset._formats.stamps import now
from evalset._json.tree import Node


def digest(node: Node) -> str:
    return hashlib.sha256(node.text.encode("utf-8", "surrogatepass")).hexdigest()


def record_of(state: State, on_disk: OnDisk) -> Record:
    """Reads only what is immutable, so it may run on any thread."""
    saved = on_disk.state.cases
    saved_at = {case.key: at for at, case in enumerate(saved)}
    drafts: dict[CaseKey | None, list[Draft]] = {}
    for (key, path), text in state.drafts.items():
        drafts.setdefault(key, []).append({"path": list(path), "text": text})

    def base(at: int) -> Base:
        return {"position": at, "id": saved[at].id, "sha256": digest(on_disk.nodes[at])}

    entries: list[Entry] = []
    staying: list[int] = []
    for position, case in enumerate(state.cases):
        node, origin = case.node, None
        if (at := saved_at.pop(case.key, None)) is not None:
            staying.append(at)
            if node is saved[at].node and case.key not in drafts:
                continue
            node = with_saved_stamp(node, saved[at].node, on_disk.nodes[at], state.style)
            origin = base(at)
        unfinished = drafts.get(case.key, [])
        entries.append(Entry(position=position, base=origin, text=node.text, drafts=unfinished))
    record: Record = {
        "version": VERSION,
        "path": str(on_disk.path),
        "time": now(),
        "sha256": on_disk.sha256,
        "header": {
            "base": on_disk.state.frame.text,
            "text": state.frame.text,
            "drafts": drafts.get(None, []),
        },
        "cases": entries,
        "removed": [base(at) for at in saved_at.values()],
    }
    if staying != sorted(staying):
        record["order"] = [{"position": at, "id": saved[at].id} for at in staying]
    return record


def encoded(record: Record) -> Iterator[bytes]:
    """In small pieces: one long call into the encoder would hold up typing."""
    return map(str.encode, JSONEncoder(indent=1).iterencode(record))
