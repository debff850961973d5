"""A new set that suits the project it is in."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError, os_errors
from evalset._document.discovery import open_sets
from evalset._document.document import Document
from evalset._formats.blank import blank_set
from evalset._model.evaluators import Evaluator
from evalset._model.header import evaluator_ids
from evalset._model.keys import LEGACY_CRITERIA, RESPONSE_KEY
from evalset._model.messages import Format
from evalset._project.agent_output import AgentOutput
from evalset._project.set_files import may_be_a_set
from evalset._project.workspace import Workspace

_MAX_AUTO_ATTACHED = 4  # more evaluators than this are a collection to choose from
_MAX_SIBLINGS = 20


class Suggestion(NamedTuple):
    evaluators: list[Evaluator]
    sibling: Path | None = None  # the set that has them; without one, they are a guess

    @property
    def default_ids(self) -> list[str]:
        """What to attach without asking the user."""
        is_sure = self.sibling or len(self.evaluators) <= _MAX_AUTO_ATTACHED
        return [each.id for each in self.evaluators] if is_sure else []


def usual_format(path: Path | None) -> Format:
    """Low-code agents take only legacy sets."""
    agent = Workspace(path).agent()
    return "legacy" if agent and agent.is_low_code else "v1"


def new_set(
    path: Path | None, format: Format | None = None, ids: Sequence[str] | None = None
) -> Document:
    """An empty set for `path`, by default with the suggested evaluators. It is not written yet."""
    format = format or usual_format(path)
    ids = suggest_evaluators(path, format).default_ids if ids is None else ids
    file = path or Path("evaluation-set.json")
    return Document.from_value(blank_set(file.stem, format, file.name, ids), path)


def suggest_evaluators(path: Path | None, format: Format) -> Suggestion:
    """Those of a set in the same folder, or else all that can score any new case."""
    workspace = Workspace(path)
    agent = workspace.agent()
    output = AgentOutput(agent)
    is_chat = agent is not None and agent.is_conversational
    usable = {
        id: each
        for id, each in workspace.evaluators.items()
        if not each.why_unusable(format) and not (is_chat and output.hides_reply_from(each))
    }
    files = filter(may_be_a_set, sorted(path.parent.glob("*.json"))) if path and usable else ()
    siblings = [
        (file, sibling.format, ids)
        for file, sibling, _ in open_sets(list(files)[:_MAX_SIBLINGS])
        if sibling
        and (ids := [each for each in evaluator_ids(sibling.state.header) if each in usable])
    ]
    if not siblings:
        return Suggestion([each for each in usable.values() if _fits(each, is_chat)])
    counts = Counter(frozenset(ids) for _, _, ids in siblings)
    file, _, ids = max(
        siblings, key=lambda s: (s[1] == format, "default" in s[0].stem, counts[frozenset(s[2])])
    )
    return Suggestion([usable[each] for each in dict.fromkeys(ids)], file)


def require_new(path: Path) -> None:
    if os.path.lexists(path):
        raise EvalSetError("it exists already", file=str(path))


def save_new(document: Document) -> None:
    """Write a new set, making its folders. It never replaces a file."""
    path = document.path
    assert path is not None
    require_new(path)
    with os_errors("make the folder", path):
        path.parent.mkdir(parents=True, exist_ok=True)
    document.save()


def evaluators_text(document: Document, sibling: Path | None = None) -> str:
    """A sentence on which evaluators a new set has."""
    if names := [each.name for each in document.context.attached]:
        source = f", as in {sibling.name}" if sibling else ""
        return f"Attached evaluators: {', '.join(names)}{source}."
    if count := len(document.evaluators):
        return f"No evaluator is attached: choose among the project's {count} in the editor."
    folder = document.workspace.evaluators_folder
    reason = f": there is none in {os.path.abspath(folder)}" if folder else ""
    return f"No evaluator is attached{reason}."


def _fits(evaluator: Evaluator, is_chat: bool) -> bool:
    """Can it score any new case? One that needs criteria of its own would fail or be skipped."""
    if is_chat and evaluator.targets and RESPONSE_KEY not in str(evaluator.targets):
        return False
    if evaluator.kind is None or evaluator.csv_columns:
        return False
    return evaluator.reads in LEGACY_CRITERIA
