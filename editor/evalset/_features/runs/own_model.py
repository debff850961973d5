"""Choosing the user's own model for a run's judges and simulation, in place of UiPath's."""

from collections.abc import Iterable
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.settings import load_settings
from evalset._document.document import Document
from evalset._document.state import DocumentCase
from evalset._features.llm.endpoint import Endpoint, find_endpoint
from evalset._features.runs.fingerprints import EvaluatorSnapshot
from evalset._features.runs.results import CaseResult, Status
from evalset._model.messages import Format
from evalset._model.simulation import Simulation


class ModelChoice(NamedTuple):
    name: str | None = None  # None takes it from the settings, and "" means UiPath's own models
    base_url: str = ""


def find_own_model(
    document: Document,
    cases: Iterable[DocumentCase],
    evaluators: Iterable[str],
    choice: ModelChoice,
) -> Endpoint | None:
    """Find the chosen model. None if there is none, or if nothing in this run would ask it."""
    name = load_settings().llm.judge_model if choice.name is None else choice.name
    name = name.strip()
    if choice.base_url and not name:
        raise EvalSetError("--base-url needs --judge-model, or judge_model under [llm]")
    if not name.isprintable():
        raise EvalSetError("the judge model's name has a control character; type it again")
    if not name:
        return None
    has_judge = not EvaluatorSnapshot(document.workspace).judges.isdisjoint(evaluators)
    if not has_judge and not any(_is_simulated(case, document.format) for case in cases):
        return None
    return find_endpoint(document.workspace.run_folder(), base_url=choice.base_url, model=name)


def could_use_own_model(result: CaseResult) -> bool:
    """Tell whether a judge, or perhaps simulation, failed because there is no UiPath login."""
    outcome = result.outcome
    if not outcome.needs_login:
        return False
    return outcome.status is Status.EVALUATOR_ERROR or _is_simulated(result.case, result.format)


def _is_simulated(case: DocumentCase, format: Format) -> bool:
    simulation = Simulation(case.node.peek(), format)
    return simulation.tools.mode == "llm" or simulation.inputs.is_on
