"""Which cases and evaluators of each set a command runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._document.state import CaseKey, DocumentCase
from evalset._features.llm.endpoint import Endpoint
from evalset._features.runs.fingerprints import EvaluatorSnapshot
from evalset._features.runs.own_model import ModelChoice, find_own_model
from evalset._model.header import evaluator_ids


class RunFilter(NamedTuple):
    """What the user asked to run. By default, it is everything."""

    cases: Sequence[str] = ()  # names or ids
    only_failed: bool = False
    evaluators: Sequence[str] = ()  # ids
    no_judges: bool = False
    entry_point: str | None = None
    model: ModelChoice = ModelChoice(name="")


class RunPlan(NamedTuple):
    """What will run of one set."""

    path: Path
    document: Document
    snapshot: EvaluatorSnapshot
    cases: list[DocumentCase]
    evaluators: list[str]  # the ids that run
    skipped: list[str]  # the set's other evaluators
    entry_point: str  # empty if there is no case to run
    own_model: Endpoint | None = None  # for judges and simulation

    @property
    def has_judges(self) -> bool:
        return not self.snapshot.judges.isdisjoint(self.evaluators)

    @property
    def judge_model(self) -> str:
        """The name of the user's own model, if it judges this run."""
        return self.own_model.model if self.own_model and self.has_judges else ""

    @property
    def set_id(self) -> str:
        return str(self.document.state.header.get("id", ""))

    @property
    def is_filtered_out(self) -> bool:
        """Whether the filter left out every one of the set's evaluators."""
        return bool(self.skipped) and not self.evaluators


def make_plans(documents: Sequence[Document], run_filter: RunFilter) -> list[RunPlan]:
    """Make a plan for each set. Raises if the filter names something that no set has."""
    _require_attached(documents, run_filter.evaluators)
    named = find_cases(documents, run_filter.cases)
    plans = []
    for document in documents:
        cases = list(document.cases)
        if run_filter.cases:
            cases = [case for case in cases if case.key in named]
        if run_filter.only_failed and document.cases:
            failed = _last_failures(document)
            cases = [case for case in cases if case.key in failed]
        plans.append(_make_plan(document, cases, run_filter))
    if any(plan.skipped for plan in plans) and not any(plan.evaluators for plan in plans):
        raise EvalSetError("--no-judges leaves no evaluator; attach one that needs no LLM")
    return plans


def find_cases(documents: Sequence[Document], names: Sequence[str]) -> set[CaseKey]:
    """Find the cases with these names or ids, in whichever sets have them."""
    keys = set()
    for name in names:
        with_case = documents
        if len(documents) > 1:
            with_case = [document for document in documents if _has_case(document, name)]
        if not with_case:
            raise EvalSetError(f'no case of these sets has the name or id "{name}"')
        keys |= {document.find(name).key for document in with_case}
    return keys


def _make_plan(document: Document, cases: list[DocumentCase], run_filter: RunFilter) -> RunPlan:
    assert document.path is not None
    snapshot = EvaluatorSnapshot(document.workspace)
    kept = []
    skipped = []
    for id in evaluator_ids(document.state.header):
        is_judge = id in snapshot.evaluators and snapshot.evaluators[id].is_judge
        is_chosen = id in run_filter.evaluators or not run_filter.evaluators
        is_left_out = is_judge and run_filter.no_judges
        if is_chosen and not is_left_out:
            kept.append(id)
        else:
            skipped.append(id)
    entry_point = ""
    if cases:
        entry_point = run_filter.entry_point or _only_entry_point(document)
    own_model = find_own_model(document, cases, kept, run_filter.model)
    return RunPlan(document.path, document, snapshot, cases, kept, skipped, entry_point, own_model)


def _require_attached(documents: Sequence[Document], wanted: Sequence[str]) -> None:
    attached = []
    for document in documents:
        attached += evaluator_ids(document.state.header)
    for id in wanted:
        if id not in attached:
            choices = ", ".join(dict.fromkeys(attached)) or "there are none"
            raise EvalSetError(f'no attached evaluator has the id "{id}"; ids: {choices}')


def _has_case(document: Document, name: str) -> bool:
    folded = name.casefold()
    return any(folded in (case.id.casefold(), case.name.casefold()) for case in document.cases)


def _last_failures(document: Document) -> set[CaseKey]:
    from evalset._features.runs.history import RunHistory  # it imports pydantic, which is slow

    history = RunHistory(document.path, document.state)
    if not history.last_runs():
        raise document.error("it has not run on this machine; run it without --failed")
    failures = history.last_failures()
    problem = history.recent_problem()
    if problem and not failures:
        raise document.error(f"cannot tell which cases failed, as a run is unreadable: {problem}")
    return failures


def _only_entry_point(document: Document) -> str:
    names = document.workspace.entry_points(document.state.header)
    if len(names) == 1:
        return names[0]
    if names:
        raise document.error(f"choose an entry point with --entrypoint: {', '.join(names)}")
    raise document.error(
        "found no entry point in a uipath.json or a framework's file above this set; "
        "move it into its agent's project, or give --entrypoint"
    )
