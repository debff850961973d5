"""The evaluator to start with: it runs offline, passes a right answer and fails a wrong one."""

import os
from pathlib import Path

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError, os_errors
from evalset._base.text import numbered_names
from evalset._base.working_folder import short_path
from evalset._document.case_names import distinct_name
from evalset._features.evaluators.settings import create, initial_settings
from evalset._model.evaluator_kinds import (
    DETERMINISTIC,
    EXACT_MATCH,
    SAME_ANSWER,
    EvaluatorKind,
    legacy_kind,
)
from evalset._model.evaluators import CUSTOM_PREFIX, Evaluator, code_name
from evalset._project.agent_files import entry_files
from evalset._project.evaluator_code import (
    TEMPLATE_OF_KIND,
    code_file,
    has_first_reader,
    is_first_same_answer,
    needs_current_reader,
    possible_code_files,
    standalone_code,
    update_code_file,
)
from evalset._project.workspace import Workspace


def describe_starter(
    workspace: Workspace, kind: EvaluatorKind | None = None
) -> tuple[str, list[str]]:
    """Return a label for attaching or creating the evaluator, and paragraphs that explain it."""
    kind = kind or starter_kind(workspace)
    about = [f'"{kind.title}" needs no model. It scores 100 if {kind.about}, and 0 if not.']
    found = _find_existing(workspace, kind)
    if found:
        outdated = _outdated_code(workspace, found)
        if outdated:
            about.append(f"Its {outdated.name} cannot read this agent, so that file is updated.")
        return f'Attach "{found.name}"', about
    files = "a JSON file and a Python file" if kind.id in TEMPLATE_OF_KIND else "a JSON file"
    where = short_path(Path(os.path.abspath(workspace.evaluators_folder or "")))
    about.append(f"Creating it saves {files} in {where}.")
    return f'Create "{kind.title}" and attach it', about


def create_starter(
    workspace: Workspace, kind: EvaluatorKind | None = None
) -> tuple[Evaluator, list[Path]]:
    """Find or create the evaluator. Return it, and the files that were written for it.

    No file of the user's is replaced. The default kind suits an agent with fixed wording.
    """
    kind = kind or starter_kind(workspace)
    found = _find_existing(workspace, kind)
    if found:
        outdated = _outdated_code(workspace, found)
        if outdated is None:
            return found, []
        update_code_file(outdated)
        return found, [outdated]
    folder = folder_for_new_evaluator(workspace)
    name = distinct_name(kind.title, {other.name for other in workspace.evaluators.values()})
    settings = initial_settings(kind, name, model="")
    template = TEMPLATE_OF_KIND.get(kind.id)
    deepest_folder = folder / "custom" if template else folder
    with os_errors("make the folder", folder):
        deepest_folder.mkdir(parents=True, exist_ok=True)
    if template is None:
        evaluator = create(folder, kind, settings, workspace.evaluators)
        return evaluator, [evaluator.path]
    code = _write_code(template, workspace.run_folder(), folder)
    schema = f"{CUSTOM_PREFIX}{code.name}:{kind.id}"
    evaluator = create(folder, kind, settings, workspace.evaluators, schema)
    return evaluator, [evaluator.path, code]


def restore_code(evaluator: Evaluator, workspace: Workspace) -> list[Path]:
    """Write our own evaluator's code again if it is missing. Return the files written."""
    template = TEMPLATE_OF_KIND.get(evaluator.kind.id) if evaluator.kind else None
    name = code_name(evaluator.raw)
    name_has_folder = Path(name).name != name
    if template is None or code_file(evaluator, workspace.run_folder()) or name_has_folder:
        return []
    path = evaluator.path.parent / "custom" / name
    with os_errors("make the folder", path.parent):
        path.parent.mkdir(exist_ok=True)
    write_atomically(path, [standalone_code(template)])
    return [path]


def starter_kind(workspace: Workspace) -> EvaluatorKind:
    """Choose Same answer, or a built-in kind for an agent that UiPath's own runtime evaluates."""
    agent = workspace.agent()
    if agent and agent.is_low_code and not entry_files(agent.root):
        exact_match = legacy_kind(DETERMINISTIC, EXACT_MATCH)
        assert exact_match is not None
        return exact_match
    return SAME_ANSWER


def _find_existing(workspace: Workspace, kind: EvaluatorKind) -> Evaluator | None:
    """Find a usable evaluator of this kind that scores the whole output."""
    root = workspace.run_folder()
    for evaluator in workspace.evaluators.values():
        if evaluator.kind != kind or evaluator.targets or evaluator.is_by_line:
            continue
        if not evaluator.is_custom:
            return evaluator
        code = code_file(evaluator, root)
        # Old code that the user changed cannot be updated, so a new evaluator is made beside it.
        if code and (is_first_same_answer(code) or not _cannot_read_agent(workspace, code)):
            return evaluator
    return None


def _outdated_code(workspace: Workspace, evaluator: Evaluator) -> Path | None:
    code = code_file(evaluator, workspace.run_folder())
    return code if code and _cannot_read_agent(workspace, code) else None


def _cannot_read_agent(workspace: Workspace, code: Path) -> bool:
    agent = workspace.agent()
    if agent is None or agent.framework is None:
        return False
    return needs_current_reader(agent.framework) and has_first_reader(code)


def folder_for_new_evaluator(workspace: Workspace) -> Path:
    """Return the set's evaluators folder. Raises if that would be outside the project."""
    folder = workspace.evaluators_folder
    if workspace.set_path is None or folder is None:
        raise EvalSetError("the set needs a file: evaluators are stored next to its folder")
    root = workspace.run_folder()
    set_folder = Path(os.path.abspath(workspace.set_path)).parent
    if set_folder == root and root.name != "eval-sets":
        better = short_path(workspace.sets_folder() / workspace.set_path.name)
        raise EvalSetError(
            f"UiPath would look for its evaluators in {folder}, outside the project; "
            f"put the set in {better}",
            file=str(workspace.set_path),
        )
    return folder


def _write_code(template: Path, root: Path, folder: Path) -> Path:
    """Write the code under a name that no other file has, wherever the SDK looks for it."""
    for stem in numbered_names(template.stem, "_"):
        places = possible_code_files(f"{stem}.py", root, folder)
        if not any(map(os.path.lexists, places)):
            break
    path = places[-1]  # in the "custom" folder
    write_atomically(path, [standalone_code(template)])
    return path


def why_facts_need_v1(workspace: Workspace) -> str:
    """Explain why a legacy set has to be migrated before it can use Key facts."""
    reason = "A legacy set has no place for key facts: only a v1 case can store criteria."
    agent = workspace.agent()
    if agent and agent.is_low_code:
        reason += " Keep a legacy copy, because Studio Web needs that for a low-code agent."
    return reason
