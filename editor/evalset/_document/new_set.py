"""A new set that suits the project it is in."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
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

_MAX_AUTO_ATTACHED = 4  # If a project has more evaluators than this, the user must choose.
_MAX_SIBLINGS = 20


class EvaluatorSuggestion(NamedTuple):
    evaluators: list[Evaluator]
    sibling: Path | None = None  # This set has the same evaluators. Without one, they are a guess.

    @property
    def default_ids(self) -> list[str]:
        """The evaluators to attach without asking the user."""
        is_sure = self.sibling or len(self.evaluators) <= _MAX_AUTO_ATTACHED
        return [each.id for each in self.evaluators] if is_sure else []


class _SiblingSet(NamedTuple):
    """Another set in the same folder."""

    path: Path
    format: Format
    evaluator_ids: list[str]  # only those that the new set can use


def usual_format(path: Path | None) -> Format:
    """Choose the format for a new set. Low-code agents take only legacy sets."""
    agent = Workspace(path).agent()
    return "legacy" if agent and agent.is_low_code else "v1"


def new_set(
    path: Path | None, format: Format | None = None, ids: Sequence[str] | None = None
) -> Document:
    """Make an empty, unsaved set for `path`. By default it has the suggested evaluators."""
    format = format or usual_format(path)
    if ids is None:
        ids = suggest_evaluators(path, format).default_ids
    file = path or Path("evaluation-set.json")
    return Document.from_value(blank_set(file.stem, format, file.name, ids), path)


def suggest_evaluators(path: Path | None, format: Format) -> EvaluatorSuggestion:
    """Suggest the evaluators of a set in the same folder, or else all that can score any case."""
    workspace = Workspace(path)
    agent = workspace.agent()
    output = AgentOutput(agent)
    is_chat = agent is not None and agent.is_conversational
    usable = {}
    for evaluator_id, evaluator in workspace.evaluators.items():
        if evaluator.why_unusable(format):
            continue
        if is_chat and output.hides_reply_from(evaluator):
            continue
        usable[evaluator_id] = evaluator

    siblings = _sibling_sets(path, usable) if path and usable else []
    if not siblings:
        return EvaluatorSuggestion(
            [each for each in usable.values() if _can_score_any_case(each, is_chat)]
        )
    best = _most_typical(siblings, format)
    ids_without_repeats = dict.fromkeys(best.evaluator_ids)
    return EvaluatorSuggestion([usable[each] for each in ids_without_repeats], best.path)


def _sibling_sets(path: Path, usable_ids: Collection[str]) -> list[_SiblingSet]:
    """Find the sets beside `path` that have any of these evaluators."""
    files = [file for file in sorted(path.parent.glob("*.json")) if may_be_a_set(file)]
    siblings = []
    for file, document, _ in open_sets(files[:_MAX_SIBLINGS]):
        if document is None:
            continue
        ids = [each for each in evaluator_ids(document.state.header) if each in usable_ids]
        if ids:
            siblings.append(_SiblingSet(file, document.format, ids))
    return siblings


def _most_typical(siblings: list[_SiblingSet], format: Format) -> _SiblingSet:
    """Prefer the same format, then the default set, then the most common choice of evaluators."""
    counts = Counter(frozenset(sibling.evaluator_ids) for sibling in siblings)

    def rank(sibling: _SiblingSet) -> tuple[bool, bool, int]:
        is_default = "default" in sibling.path.stem
        return sibling.format == format, is_default, counts[frozenset(sibling.evaluator_ids)]

    return max(siblings, key=rank)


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
    """Say in one sentence which evaluators a new set has."""
    if names := [each.name for each in document.context.attached]:
        source = f", as in {sibling.name}" if sibling else ""
        return f"Attached evaluators: {', '.join(names)}{source}."
    if count := len(document.evaluators):
        return f"No evaluator is attached: choose among the project's {count} in the editor."
    folder = document.workspace.evaluators_folder
    reason = f": there is none in {os.path.abspath(folder)}" if folder else ""
    return f"No evaluator is attached{reason}."


def _can_score_any_case(evaluator: Evaluator, is_chat: bool) -> bool:
    """Whether it works without criteria of its own. Otherwise it would fail or be skipped."""
    if is_chat and evaluator.targets and RESPONSE_KEY not in str(evaluator.targets):
        return False
    if evaluator.kind is None or evaluator.csv_columns:
        return False
    return evaluator.criterion_key in LEGACY_CRITERIA
