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
from evalset._model.evaluators import CUSTOM_PREFIX, Evaluator, code_name
from evalset._project.agent_files import entry_files
from evalset._project.evaluator_code import (
    TEMPLATE_OF_KIND,
    code_file,
    code_places,
    has_first_reader,
    is_first_same_answer,
    needs_current_reader,
    standalone_code,
    update_code_file,
)
from evalset._project.workspace import Workspace


def describe_starter(
    workspace: Workspace, kind: EvaluatorKind | None = None
) -> tuple[str, list[str]]:
    """Return the label of the offer, and paragraphs on what it does."""
    kind = kind or starter_kind(workspace)
    about = [f'"{kind.title}" needs no model. It scores 100 if {kind.about}, and 0 if not.']
    found = _existing(workspace, kind)
    outdated = found and _outdated_code(workspace, found)
    if outdated:
        about.append(f"Its {outdated.name} cannot read this agent, so that file is updated.")
    if found:
        return f'Attach "{found.name}"', about
    files = "a JSON file and a Python file" if kind.id in TEMPLATE_OF_KIND else "a JSON file"
    where = short_path(Path(os.path.abspath(workspace.evaluators_folder or "")))
    about.append(f"Creating it saves {files} in {where}.")
    return f'Create "{kind.title}" and attach it', about


def create_starter(
    workspace: Workspace, kind: EvaluatorKind | None = None
) -> tuple[Evaluator, list[Path]]:
    """Return the evaluator, and the files written for it: none if it exists.

    No file of the user's is replaced. The default kind suits an agent with fixed wording.
    """
    kind = kind or starter_kind(workspace)
    found = _existing(workspace, kind)
    if found:
        outdated = _outdated_code(workspace, found)
        if outdated is None:
            return found, []
        update_code_file(outdated)
        return found, [outdated]
    folder = folder_for_new_evaluator(workspace)
    name = distinct_name(kind.title, {each.name for each in workspace.evaluators.values()})
    settings = first_settings(kind, name, "")
    template = TEMPLATE_OF_KIND.get(kind.id)
    with os_errors("make the folder", folder):
        (folder / "custom" if template else folder).mkdir(parents=True, exist_ok=True)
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
    if template is None or code_file(evaluator, workspace.run_folder()) or Path(name).name != name:
        return []
    path = evaluator.path.parent / "custom" / name
    with os_errors("make the folder", path.parent):
        path.parent.mkdir(exist_ok=True)
    write_atomically(path, [standalone_code(template)])
    return [path]


def starter_kind(workspace: Workspace) -> EvaluatorKind:
    """A low-code agent is evaluated by UiPath's own runtime, so it gets a built-in evaluator."""
    agent = workspace.agent()
    is_built_in = agent and agent.is_low_code and not entry_files(agent.root)
    return (is_built_in and legacy_kind(DETERMINISTIC, EXACT_MATCH)) or SAME_ANSWER


def _existing(workspace: Workspace, kind: EvaluatorKind) -> Evaluator | None:
    root = workspace.run_folder()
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


def folder_for_new_evaluator(workspace: Workspace) -> Path:
    """Raises if UiPath would not find an evaluator of this set inside the project."""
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


def why_facts_need_v1(workspace: Workspace) -> str:
    """Explain why a legacy set has to be migrated before it can use Key facts."""
    reason = "A legacy set has no place for key facts: only a v1 case can store criteria."
    agent = workspace.agent()
    if agent and agent.is_low_code:
        reason += " Keep a legacy copy, because Studio Web needs that for a low-code agent."
    return reason
