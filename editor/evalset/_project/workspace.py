"""Everything around one set: the agent, the other sets and the evaluator files."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._base.working_folder import working_folder
from evalset._json.parse import read_value
from evalset._json.values import JsonObject
from evalset._model.agent import Project
from evalset._model.evaluators import Evaluator
from evalset._model.frameworks import InputForm
from evalset._model.header import evaluator_ids, selected_entry_point
from evalset._project.agent_files import declared_entry_points, find_project
from evalset._project.set_files import set_files


class Workspace:
    """The files around a set. They are read, never run. A set without a file has none."""

    def __init__(self, set_path: Path | None) -> None:
        self.set_path = set_path

    def agent(self) -> Project | None:
        """Find the nearest agent project above the set. Each call reads its files again."""
        return find_project(self.set_path)

    @cached_property
    def input_form(self) -> InputForm:
        """The form in which the agent takes a chat, read once."""
        agent = self.agent()
        return agent.input_form if agent else InputForm.UIPATH

    def reply_field(self, header: JsonObject) -> str:
        """Name the output field in which a new chat expects the reply, or "" for messages."""
        if self.takes_plain_inputs(header):
            return ""
        # Imported late, because it parses Python and the first frame does not need it.
        from evalset._project.agent_output import AgentOutput

        attached = [self.evaluators[id] for id in evaluator_ids(header) if id in self.evaluators]
        return AgentOutput(self.agent(), selected_entry_point(header)).reply_field(attached)

    def takes_plain_inputs(self, header: JsonObject) -> bool:
        """Whether the agent that this set runs is known not to be conversational."""
        agent = self.agent()
        return bool(agent and agent.takes_plain_inputs(selected_entry_point(header)))

    def run_folder(self) -> Path:
        """Return where the runner starts: the agent's project, or else the working folder."""
        agent = self.agent()
        return agent.root if agent else working_folder()

    def entry_points(self, header: JsonObject) -> list[str]:
        """List the entry points that a run can use. If the set selects one, list only that one."""
        names = declared_entry_points(self.run_folder())
        if not names:
            agent = self.agent()
            if agent:
                names = [entry.name for entry in agent.entry_points]
        selected = [name for name in names if name == selected_entry_point(header)]
        return selected or names

    def root(self) -> Path:
        """Return the folder that contains the related sets."""
        agent = self.agent()
        if agent:
            return agent.root
        return self.set_path.parent if self.set_path else Path()

    def sets_folder(self) -> Path:
        """Return the folder in which the project keeps its sets, or should keep them."""
        return sets_folder(self.run_folder())

    def set_files(self, stopped: Callable[[], bool] = lambda: False) -> Iterator[Path]:
        return set_files(self.root(), stopped)

    @property
    def evaluators_folder(self) -> Path | None:
        """The folder in which the SDK looks for evaluators. It is beside the set's folder."""
        if self.set_path is None:
            return None
        return self.set_path.absolute().parent.parent / "evaluators"

    def can_look_up_evaluators(self, agent: Project | None) -> bool:
        """Whether the set is in an agent's project or has an evaluators folder beside its own."""
        folder = self.evaluators_folder
        return folder is not None and (agent is not None or os.path.isdir(folder))

    def evaluator_files(self) -> list[Path]:
        folder = self.evaluators_folder
        return sorted(folder.glob("*.json")) if folder else []

    @cached_property
    def evaluators(self) -> dict[str, Evaluator]:
        """The readable evaluators by id, read once."""
        found = {}
        for path in self.evaluator_files():
            with suppress(EvalSetError):
                raw = read_value(path)
                if isinstance(raw, dict) and isinstance(raw.get("id"), str):
                    found[raw["id"]] = Evaluator(raw["id"], path, raw)
        return found


def sets_folder(base: Path) -> Path:
    """Choose the folder for a new set below `base`, where UiPath finds it and its evaluators."""
    if base.name == "eval-sets":
        return base
    agent = find_project(base / "set.json")  # any name will do: the file need not exist
    if agent and agent.is_low_code:
        usual, other = base / "evals", base / "evaluations"
    else:
        usual, other = base / "evaluations", base / "evals"
    for parent in (base, usual, other):
        if os.path.isdir(parent / "evaluators") or os.path.isdir(parent / "eval-sets"):
            return parent / "eval-sets"
    return usual / "eval-sets"
