"""The evaluator to start with: it runs offline, passes a right answer and fails a wrong one."""

import os
from pathlib import Path

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError, os_errors
from evalset._base.text import numbered_names
from evalset._base.working_folder import short_path
from evalset._document.case_names import distinct_name
from evalset._features.evaluators.settings import create, first_settings
from evalset._model.evaluator_kinds import (
    DETERMINISTIC,
    EXACT_MATCH,
    SAME_ANSWER,
    EvaluatorKind,
    legacy_kind,
)
from evalset._model.evaluators import CUSTOM_PREFIX, Evaluator
from evalset._project.agent_files import entry_files
from evalset._project.evaluator_code import (
    SAME_ANSWER_TEMPLATE,
    code_file,
    code_places,
    has_first_reader,
    is_first_same_answer,
    needs_current_reader,
    standalone_code,
    update_same_answer,
)
from evalset._project.workspace import Workspace


def describe_starter(workspace: Workspace) -> tuple[str, list[str]]:
    """The label of the offer, and paragraphs on what it does."""
    kind, found = starter_kind(workspace), _existing(workspace)
    about = [f'"{kind.title}" needs no model. It scores 100 if {kind.about}, and 0 if not.']
    if found and (outdated := _outdated_code(workspace, found)):
        about.append(f"Its {outdated.name} cannot read this agent, so that file is updated.")
    if found:
        return f'Attach "{found.name}"', about
    files = "a JSON file and a Python file" if kind is SAME_ANSWER else "a JSON file"
    where = short_path(Path(os.path.abspath(workspace.evaluators_folder or "")))
    return f'Create "{kind.title}" and attach it', [
        *about,
        f"Creating it saves {files} in {where}.",
    ]


def create_starter(workspace: Workspace) -> tuple[Evaluator, list[Path]]:
    """Return the evaluator, and the files written for it. No file of the user's is replaced."""
    if found := _existing(workspace):
        outdated = _outdated_code(workspace, found)
        if outdated is None:
            return found, []
        update_same_answer(outdated)
        return found, [outdated]
    kind, folder = starter_kind(workspace), _folder(workspace)
    name = distinct_name(kind.title, {each.name for each in workspace.evaluators.values()})
    with os_errors("make the folder", folder):
        (folder / "custom" if kind is SAME_ANSWER else folder).mkdir(parents=True, exist_ok=True)
    code = None
    if kind is SAME_ANSWER:
        code = _write_code(SAME_ANSWER_TEMPLATE, workspace.run_folder(), folder)
    schema = f"{CUSTOM_PREFIX}{code.name}:{kind.id}" if code else ""
    evaluator = create(folder, kind, first_settings(kind, name, ""), workspace.evaluators, schema)
    return evaluator, [evaluator.path, code] if code else [evaluator.path]


def starter_kind(workspace: Workspace) -> EvaluatorKind:
    """A low-code agent is evaluated by UiPath's own runtime, so it gets a built-in evaluator."""
    agent = workspace.agent()
    is_built_in = agent and agent.is_low_code and not entry_files(agent.root)
    return (is_built_in and legacy_kind(DETERMINISTIC, EXACT_MATCH)) or SAME_ANSWER


def _existing(workspace: Workspace) -> Evaluator | None:
    kind, root = starter_kind(workspace), workspace.run_folder()
    for each in workspace.evaluators.values():
        if each.kind != kind or each.targets or each.is_by_line:
            continue
        if not each.is_custom:
            return each
        code = code_file(each, root)
        # Old code that the user changed cannot be updated, so a new evaluator is made beside it.
        if code and (is_first_same_answer(code) or not _cannot_read_agent(workspace, code)):
            return each
    return None


def _outdated_code(workspace: Workspace, evaluator: Evaluator) -> Path | None:
    code = code_file(evaluator, workspace.run_folder())
    return code if code and _cannot_read_agent(workspace, code) else None


def _cannot_read_agent(workspace: Workspace, code: Path) -> bool:
    agent = workspace.agent()
    if agent is None or agent.framework is None:
        return False
    return needs_current_reader(agent.framework) and has_first_reader(code)


def _folder(workspace: Workspace) -> Path:
    if workspace.set_path is None or (folder := workspace.evaluators_folder) is None:
        raise EvalSetError("the set needs a file: evaluators are stored next to its folder")
    root = workspace.run_folder()
    if Path(os.path.abspath(workspace.set_path)).parent == root and root.name != "eval-sets":
        better = short_path(workspace.sets_folder() / workspace.set_path.name)
        raise EvalSetError(
            f"UiPath would look for its evaluators in {folder}, outside the project; "
            f"put the set in {better}",
            file=str(workspace.set_path),
        )
    return folder


def _write_code(template: Path, root: Path, folder: Path) -> Path:
    """Write the code under a name that no other file has, wherever the SDK looks for it."""
    stems = numbered_names(template.stem, "_")
    places = (code_places(f"{stem}.py", root, folder) for stem in stems)
    path = next(each[-1] for each in places if not any(map(os.path.lexists, each)))
    write_atomically(path, [standalone_code(template)])
    return path
