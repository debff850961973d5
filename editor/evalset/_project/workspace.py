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
    """Files are only read; nothing is run. A set without a file has an empty workspace."""

    def __init__(self, set_path: Path | None) -> None:
        self.set_path = set_path

    def agent(self) -> Project | None:
        """The nearest agent project above the set. Each call reads its files again."""
        return find_project(self.set_path)

    @cached_property
    def input_form(self) -> InputForm:
        """The form in which the agent takes a chat, read once."""
        agent = self.agent()
        return agent.input_form if agent else InputForm.UIPATH

    def reply_field(self, header: JsonObject) -> str:
        """Name the output field in which a new chat expects the reply. Empty for messages."""
        if self.takes_plain_inputs(header):
            return ""
        # Imported late, because it parses Python and the first frame does not need it.
        from evalset._project.agent_output import AgentOutput

        attached = [self.evaluators[id] for id in evaluator_ids(header) if id in self.evaluators]
        return AgentOutput(self.agent(), selected_entry_point(header)).reply_field(attached)

    def takes_plain_inputs(self, header: JsonObject) -> bool:
        """Is the agent that this set runs known not to be conversational?"""
        agent = self.agent()
        return bool(agent and agent.takes_plain_inputs(selected_entry_point(header)))

    def run_folder(self) -> Path:
        """Where the runner starts: in the agent's project, or else in the working folder."""
        return agent.root if (agent := self.agent()) else working_folder()

    def entry_points(self, header: JsonObject) -> list[str]:
        """The entry points that a run can use. If the set selects one, only that one."""
        names = declared_entry_points(self.run_folder())
        if not names and (agent := self.agent()):
            names = [entry.name for entry in agent.entry_points]
        return [name for name in names if name == selected_entry_point(header)] or names

    def root(self) -> Path:
        """The folder that contains the related sets."""
        if agent := self.agent():
            return agent.root
        return self.set_path.parent if self.set_path else Path()

    def sets_folder(self) -> Path:
        """Where the project keeps its sets, or should."""
        return sets_folder(self.run_folder())

    def set_files(self, stopped: Callable[[], bool] = lambda: False) -> Iterator[Path]:
        return set_files(self.root(), stopped)

    @property
    def evaluators_folder(self) -> Path | None:
        """Where the SDK looks: beside the folder that contains the set."""
        return self.set_path.absolute().parent.parent / "evaluators" if self.set_path else None

    def knows_evaluators(self, agent: Project | None) -> bool:
        """False for a set on its own, with neither an agent nor an evaluators folder around it."""
        folder = self.evaluators_folder
        return folder is not None and (agent is not None or os.path.isdir(folder))

    def evaluator_files(self) -> list[Path]:
        return sorted(folder.glob("*.json")) if (folder := self.evaluators_folder) else []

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
    """The folder for a new set below `base`, where UiPath finds it and its evaluators."""
    if base.name == "eval-sets":
        return base
    agent = find_project(base / "set.json")
    names = ["evals", "evaluations"] if agent and agent.is_low_code else ["evaluations", "evals"]
    parents = [base, *(base / name for name in names)]
    kinds = ("evaluators", "eval-sets")
    used = (parent for parent in parents if any(os.path.isdir(parent / kind) for kind in kinds))
    return next(used, parents[1]) / "eval-sets"
