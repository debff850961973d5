"""A new set that suits the project it is in."""

import os
from pathlib import Path

from evalset._base.errors import os_errors
from evalset._document.document import Document
from evalset._formats.blank import blank_set
from evalset._model.evaluator_kinds import CSV_MATCH, DETERMINISTIC
from evalset._model.evaluators import Evaluator
from evalset._model.keys import LEGACY_CRITERIA, RESPONSE_KEY
from evalset._model.messages import Format
from evalset._project.workspace import Workspace


def usual_format(path: Path | None) -> Format:
    """Low-code agents take only legacy sets."""
    agent = Workspace(path).agent()
    return "legacy" if agent and agent.is_low_code else "v1"


def new_set(path: Path | None, format: Format | None = None) -> Document:
    """An empty set for `path`, with the evaluators that fit. It is not written yet."""
    is_chat = (agent := Workspace(path).agent()) is not None and agent.is_conversational
    ids = [each.id for each in Workspace(path).evaluators.values() if _fits(each, is_chat)]
    file = path or Path("evaluation-set.json")
    value = blank_set(file.stem, format or usual_format(path), file.name, ids)
    return Document.from_value(value, path)


def save_new(document: Document) -> None:
    """Write a new set, making its folders. It never replaces a file."""
    path = document.path
    assert path is not None
    if os.path.lexists(path):
        raise document.error("it exists already")
    with os_errors("make the folder", path):
        path.parent.mkdir(parents=True, exist_ok=True)
    document.save()


def evaluators_text(document: Document) -> str:
    """A sentence on which evaluators a new set has."""
    if names := [document.evaluators[each].name for each in document.context.evaluator_ids]:
        return f"Attached evaluators: {', '.join(names)}."
    reason = ""
    if document.evaluators:
        reason = ": none of the project's can score a case by its expected output or behaviour"
    elif folder := document.workspace.evaluators_folder:
        reason = f": there is none in {os.path.abspath(folder)}"
    return f"No evaluator is attached{reason}."


def _fits(evaluator: Evaluator, is_chat: bool) -> bool:
    """Can it score any new case? One that needs criteria of its own would fail or be skipped."""
    if is_chat and evaluator.targets and RESPONSE_KEY not in str(evaluator.targets):
        return False
    kind = evaluator.kind
    if kind is None or kind.id == (DETERMINISTIC, CSV_MATCH):
        return False
    return kind.criterion.key in LEGACY_CRITERIA
