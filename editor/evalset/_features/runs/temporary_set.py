"""The temporary copy of a set and its evaluators that the runner reads."""

from collections.abc import Collection, Sequence
from pathlib import Path

from evalset._base.encoding import UTF8, decode_json
from evalset._base.errors import EvalSetError
from evalset._base.files import read_bytes
from evalset._document.state import Case, State
from evalset._json.parse import parse
from evalset._json.patch import patch
from evalset._json.values import get_at
from evalset._json.write import write
from evalset._model.evaluator_refs import without_evaluator
from evalset._model.evaluators import CUSTOM_PREFIX
from evalset._model.header import evaluator_ids
from evalset._model.stamps import new_id
from evalset._project.evaluator_code import custom_source
from evalset._project.workspace import Workspace


def stage_set(
    state: State, cases: Sequence[Case], path: Path, evaluators: Collection[str] | None = None
) -> None:
    """The runner mixes up the traces of cases that share an id, so duplicates get new ids."""
    for id in evaluator_ids(state.header):
        if evaluators is not None and id not in evaluators:
            state = state.with_header(without_evaluator(state.header, id))
    nodes, seen = [], set()
    for case in cases:
        node = case.node
        if case.id.lower() in seen and isinstance(get_at(node.value, ("id",)), str):
            node = patch(node, {**node.value, "id": new_id()}, state.case_margin)
        seen.add(case.id.lower())
        nodes.append(node)
    path.parent.mkdir()
    with open(path, "wb") as file:
        file.writelines(UTF8.encode(state.chunks(nodes)))


def stage_evaluators(workspace: Workspace, root: Path, folder: Path) -> None:
    folder.mkdir()
    for source in workspace.evaluator_files():
        (folder / source.name).write_bytes(
            _with_absolute_path(read_bytes(source), root, source.parent)
        )


def _with_absolute_path(data: bytes, root: Path, folder: Path) -> bytes:
    """A custom evaluator names its Python file by a relative path, which the copy cannot use."""
    try:
        raw = parse(decode_json(data)[0])
    except EvalSetError:
        return data  # the runner reports the error
    if source := custom_source(raw, root, folder):
        name = raw["evaluatorSchema"].rpartition(":")[2]
        return write({**raw, "evaluatorSchema": f"{CUSTOM_PREFIX}{source}:{name}"}).encode()
    return data
