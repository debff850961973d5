"""Which cases and evaluators of each set a run from the command line covers."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._document.state import Case, CaseKey
from evalset._features.runs.snapshot import EvaluatorSnapshot
from evalset._model.header import evaluator_ids


class Selection(NamedTuple):
    cases: Sequence[str] = ()  # names or ids
    only_failed: bool = False
    evaluators: Sequence[str] = ()  # ids
    no_judges: bool = False
    entry_point: str | None = None


class Plan(NamedTuple):
    path: Path
    document: Document
    snapshot: EvaluatorSnapshot
    cases: list[Case]
    evaluators: list[str]  # the ids that run
    skipped: list[str]  # the set's other evaluators
    entry_point: str  # empty if there is no case to run

    @property
    def set_id(self) -> str:
        return str(self.document.state.header.get("id", ""))

    @property
    def is_filtered_out(self) -> bool:
        return bool(self.skipped) and not self.evaluators


def make_plans(documents: Sequence[Document], selection: Selection) -> list[Plan]:
    """One for each set. Raises if the selection names something that no set has."""
    attached = {id: None for each in documents for id in evaluator_ids(each.state.header)}
    if unknown := [id for id in selection.evaluators if id not in attached]:
        choices = ", ".join(attached) or "there are none"
        raise EvalSetError(f'no attached evaluator has the id "{unknown[0]}"; ids: {choices}')
    named = {case.key for name in selection.cases for case in _named(documents, name)}
    failed = _last_failures(documents) if selection.only_failed else None
    plans = []
    for document in documents:
        assert document.path is not None
        cases = [case for case in document.cases if case.key in named or not named]
        if failed is not None:
            cases = [case for case in cases if case.key in failed]
        snapshot = EvaluatorSnapshot(document.workspace, document.state.format)
        ids = evaluator_ids(document.state.header)
        kept = [id for id in ids if id in (selection.evaluators or ids)]
        if selection.no_judges:
            judges = {id for id, each in snapshot.evaluators.items() if each.is_judge}
            kept = [id for id in kept if id not in judges]
        skipped = [id for id in ids if id not in kept]
        entry_point = (selection.entry_point or _only_entry_point(document)) if cases else ""
        plans.append(Plan(document.path, document, snapshot, cases, kept, skipped, entry_point))
    if any(plan.skipped for plan in plans) and not any(plan.evaluators for plan in plans):
        raise EvalSetError("--no-judges leaves no evaluator; attach one that needs no LLM")
    return plans


def _named(documents: Sequence[Document], name: str) -> Iterator[Case]:
    def has_it(document: Document) -> bool:
        labels = (label for case in document.cases for label in (case.id, case.name))
        return name.casefold() in map(str.casefold, labels)

    found = documents if len(documents) == 1 else list(filter(has_it, documents))
    if not found:
        raise EvalSetError(f'no case of these sets has the name or id "{name}"')
    return (document.find(name) for document in found)


def _last_failures(documents: Sequence[Document]) -> set[CaseKey]:
    from evalset._features.runs.history import last_failures

    failed: set[CaseKey] = set()
    for document in documents:
        if document.path and document.cases:
            if (keys := last_failures(document.path, document.state)) is None:
                raise document.error("it has not run on this machine; run it without --failed")
            failed |= keys
    return failed


def _only_entry_point(document: Document) -> str:
    names = document.workspace.entry_points(document.state.header)
    if len(names) == 1:
        return names[0]
    if names:
        raise document.error(f"choose an entry point with --entrypoint: {', '.join(names)}")
    raise document.error(
        "found no entry point in a uipath.json or langgraph.json above this set; "
        "move it into its agent's project, or give --entrypoint"
    )
