"""The temporary folder of a run: copies of the set and its evaluators, for the runner to read."""

import json
import shutil
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from evalset._base.encoding import UTF8, decode_json
from evalset._base.errors import EvalSetError
from evalset._base.files import read_bytes
from evalset._document.document import Document
from evalset._document.set_conversion import convert_set
from evalset._document.state import DocumentCase, State
from evalset._features.runs.runner import IN_RUNNER
from evalset._json.parse import parse
from evalset._json.patch import patch
from evalset._json.tree import Node
from evalset._json.values import Json, JsonObject, get_at, without
from evalset._json.write import write
from evalset._model.case_view import conversation_key
from evalset._model.evaluator_refs import without_evaluator
from evalset._model.evaluators import CUSTOM_PREFIX
from evalset._model.header import evaluator_ids
from evalset._model.keys import both_spellings
from evalset._model.stamps import new_id
from evalset._project.evaluator_code import find_custom_code

REPLAY_ENTRY_POINT = "replay"
_INPUT_SIMULATION_KEYS = both_spellings("simulateInput", "inputMockingStrategy")


class GivenAnswer(NamedTuple):
    """An answer to replay in place of the agent's."""

    output: JsonObject
    spans: Sequence[JsonObject]  # as in the runner's results: see `tool_span`


class Replay(NamedTuple):
    """Answers for the runner to score without the agent: one for each case of the run."""

    answers: Sequence[GivenAnswer]
    uses_project: bool  # whether evaluators get the project's folder, `.env` and login


def tool_span(name: str, arguments: Json, output: Json, tool_id: str | None = None) -> JsonObject:
    """Make the span from which UiPath's evaluators read a tool call."""
    attributes = {"tool.name": name, "output.value": json.dumps(output, ensure_ascii=False)}
    if arguments is not None:
        attributes["input.value"] = json.dumps(arguments, ensure_ascii=False)
    if tool_id:
        attributes["tool.id"] = tool_id
    return {"name": name, "attributes": attributes}


class RunFolder:
    def __init__(self) -> None:
        # Resolved, as the runner may print it: on macOS, the temporary folder is behind a link.
        self.path = Path(tempfile.mkdtemp(prefix="evalset-run-")).resolve()
        self.set_file = self.path / "eval-sets" / "set.json"
        self.evaluators = self.path / "evaluators"
        self.log = self.path / "log"
        self.results = self.path / "results.json"
        self.journal = self.path / "results.json.journal"  # `sitecustomize.py` writes it
        self.accepted = self.path / "accepted"  # `launcher.py` creates it

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def forget_last_start(self) -> None:
        for file in (self.results, self.journal, self.accepted):
            file.unlink(missing_ok=True)

    def write_set(
        self, state: State, cases: Sequence[DocumentCase], evaluators: Collection[str]
    ) -> None:
        """Write a set with only these cases and evaluators."""
        for id in evaluator_ids(state.header):
            if id not in evaluators:
                state = state.with_header(without_evaluator(state.header, id))
        self.set_file.parent.mkdir(exist_ok=True)
        with open(self.set_file, "wb") as file:
            file.writelines(UTF8.encode(state.chunks([case.node for case in cases])))

    def migrate_legacy_chats(self) -> bool:
        """Convert the written set to v1 if it has legacy conversations. True if it had."""
        document = Document.open(self.set_file)
        if not document.traits.is_migrated_to_run:
            return False
        if not any(map(_has_legacy_chat, document.cases)):
            return False
        converted = convert_set(document, "v1").state
        self.set_file.write_bytes(b"".join(UTF8.encode(converted.chunks())))
        return True

    def write_evaluators(self, files: Sequence[Path], root: Path) -> None:
        self.evaluators.mkdir()
        for file in files:
            data = _with_absolute_code_path(read_bytes(file), root, file.parent)
            (self.evaluators / file.name).write_bytes(data)

    def write_stand_in(self, replay: Replay, root: Path) -> None:
        """Make this folder a project whose agent gives the replay's answers."""
        stand_in = shutil.copy(IN_RUNNER / "stand_in.py", self.path)
        config = {"functions": {REPLAY_ENTRY_POINT: f"{stand_in}:{REPLAY_ENTRY_POINT}"}}
        (self.path / "uipath.json").write_text(json.dumps(config), encoding="ascii")
        project = str(root) if replay.uses_project else None
        with open(self.path / "replay.jsonl", "w", encoding="ascii") as file:
            print(json.dumps({"project": project}), file=file)
            for answer in replay.answers:
                print(json.dumps(answer._asdict()), file=file)


def with_distinct_ids(state: State, cases: Sequence[DocumentCase]) -> list[DocumentCase]:
    """Replace repeated ids, because the runner mixes up the traces of cases that share an id."""
    staged = []
    seen = set()
    for case in cases:
        if case.id.lower() in seen and isinstance(get_at(case.node.value, ("id",)), str):
            value = {**case.node.value, "id": new_id()}
            case = case.with_node(patch(case.node, value, state.case_margin))
        seen.add(case.id.lower())
        staged.append(case)
    return staged


def for_replay(cases: Sequence[DocumentCase]) -> list[DocumentCase]:
    """Give each case its position as its id, by which the stand-in finds its answer.

    No input is generated either: that would call a model, for an agent that is not there.
    """
    staged = []
    for position, case in enumerate(cases):
        value = {**without(case.node.peek(), *_INPUT_SIMULATION_KEYS), "id": str(position)}
        staged.append(case._replace(node=Node(write(value)), id=str(position)))
    return staged


def _has_legacy_chat(case: DocumentCase) -> bool:
    value = case.node.peek()
    return isinstance(value, dict) and bool(value.get(conversation_key(value)))


def _with_absolute_code_path(data: bytes, root: Path, folder: Path) -> bytes:
    """Make the path of a custom evaluator's code absolute, so that its copy finds the code."""
    try:
        raw = parse(decode_json(data)[0])
    except EvalSetError:
        return data  # the runner reports the error
    source = find_custom_code(raw, root, folder)
    if source is None:
        return data
    class_name = raw["evaluatorSchema"].rpartition(":")[2]
    return write({**raw, "evaluatorSchema": f"{CUSTOM_PREFIX}{source}:{class_name}"}).encode()
