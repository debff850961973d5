"""Matching outcomes to a set's cases, and recording what they were scored with."""

import hashlib
from collections import deque
from collections.abc import Iterable, Sequence

from evalset._base.errors import EvalSetError, errors_in
from evalset._base.files import read_bytes
from evalset._document.document import Document
from evalset._document.state import Case
from evalset._features.runs.outcome import Outcome
from evalset._features.runs.output_file import evaluator_error, read_output
from evalset._features.runs.results import CaseResult, Results
from evalset._json.values import Json
from evalset._model.criteria import CaseCriteria
from evalset._model.equivalence import CASE, fingerprint
from evalset._model.messages import Format
from evalset._project.evaluator_code import custom_source
from evalset._project.workspace import Workspace

_LABEL_KEYS = ("id", "name", "description", "fileName")  # editing these changes no score


class EvaluatorSnapshot:
    """The evaluators and their custom code at one moment: they can be edited during a run."""

    def __init__(self, workspace: Workspace) -> None:
        self.evaluators = workspace.evaluators
        self._digests: dict[str, str] = {}
        self._custom_totals: set[str] = set()
        root = workspace.run_folder()
        for id, evaluator in self.evaluators.items():
            source = custom_source(evaluator.raw, root, evaluator.path.parent)
            code = read_bytes(source) if source else b""
            self._digests[id] = _digest(evaluator.raw, code)
            if b"def reduce_scores" in code:
                self._custom_totals.add(id)

    def results(
        self, pairs: Iterable[tuple[Case, Outcome]], entry_point: str | None, notes: list[str]
    ) -> Results:
        cases = []
        for case, outcome in pairs:
            used = sorted((s.evaluator, self._digests.get(s.evaluator)) for s in outcome.scores)
            digest = _digest(case.node.peek(), repr(used).encode())
            cases.append(CaseResult(case, outcome, digest, entry_point))
        results = Results(cases, list(notes))
        totals = results.evaluators
        if listed := ", ".join(f'"{each.name}"' for each in totals if not each.scale_known):
            results.notes.append(
                f"The scale of {listed} is unknown: no evaluator file was found. "
                "A column is read as 0 to 1 unless it has a score over 1, and is averaged."
            )
        results.notes.extend(
            f'"{each.name}" computes its score for the set in its own reduce_scores, which evalset '
            "cannot run. The mean of its cases is used, and may differ from UiPath's score."
            for each in totals
            if each.evaluator in self._custom_totals
        )
        return results


def _digest(value: Json, extra: bytes) -> str:
    if isinstance(value, dict):
        value = {key: item for key, item in value.items() if key not in _LABEL_KEYS}
    return hashlib.sha256(fingerprint(value, CASE).encode() + extra).hexdigest()[:32]


def without_skipped(outcome: Outcome, case: Case, format: Format) -> Outcome:
    """A case that fails gets a row of 0 even for the evaluators that it skips."""
    if not outcome.failed or not (criteria := CaseCriteria(case.node.peek(), format)).is_readable:
        return outcome
    running = criteria.running(score.evaluator for score in outcome.scores)
    used = tuple(s for s in outcome.scores if s.value is not None or s.evaluator in running)
    if outcome.status == "error":
        return outcome._replace(scores=used, error=evaluator_error(used) or outcome.error)
    return outcome._replace(scores=used)


def load_results(data: bytes, name: str, document: Document) -> Results:
    """An output file's results for a set's saved cases. `name` is used in errors."""
    snapshot = EvaluatorSnapshot(document.workspace)
    with errors_in(name):
        set_name, outcomes = read_output(data, snapshot.evaluators)
        if not outcomes:
            raise EvalSetError("it contains no results: no case ran")
        pairs = list(zip(match(outcomes, document.saved.cases), outcomes, strict=True))
        format = document.saved.format
        found = [(case, without_skipped(outcome, case, format)) for case, outcome in pairs if case]
        unmatched = [f'"{outcome.name}"' for case, outcome in pairs if case is None]
        is_renamed = set_name != document.state.header.get("name")
        has_ids = any(outcome.id for _, outcome in found)
        names = {case.name for case in document.saved.cases}
        if not found and all(each.id is None and each.name in names for each in outcomes):
            raise EvalSetError(
                f"several cases are named {unmatched[0]}, and the file has no ids to tell them "
                "apart; uipath eval --verbose records ids"
            )
        if not found or (is_renamed and unmatched and not has_ids):
            raise EvalSetError(
                f'these are the results of another set ("{set_name}"): '
                f"its case {unmatched[0]} is not in this one"
            )
    notes = []
    if is_renamed:
        notes.append(f'The results are for a set named "{set_name}".')
    if unmatched:
        listed = ", ".join(unmatched if len(unmatched) <= 5 else [*unmatched[:5], "…"])
        notes.append(f"Left out, as no single case matches: {listed}.")
    return snapshot.results(found, _only_entry_point(document.workspace), notes)


def _only_entry_point(workspace: Workspace) -> str | None:
    """A results file does not record its entry point, so it is known only if there is no choice."""
    try:
        name, *others = workspace.entry_points({}) or [""]
    except EvalSetError:
        return None
    return None if others else name


def match(outcomes: Sequence[Outcome], cases: Sequence[Case]) -> list[Case | None]:
    """By id, or else by name. Cases that share a name are matched in order if all of them ran."""
    by_id: dict[str, deque[Case]] = {}
    for case in cases:
        by_id.setdefault(case.id.lower(), deque()).append(case)
    matched: list[Case | None] = []
    for outcome in outcomes:
        candidates = None if outcome.id is None else by_id.get(outcome.id.lower())
        matched.append(candidates.popleft() if candidates else None)
    taken = {case.key for case in matched if case}
    by_name: dict[str, list[Case]] = {}
    for case in cases:
        if case.key not in taken:
            by_name.setdefault(case.name, []).append(case)
    places: dict[str, list[int]] = {}
    for at, outcome in enumerate(outcomes):
        if outcome.id is None:
            places.setdefault(outcome.name, []).append(at)
    for name, positions in places.items():
        if len(positions) == len(by_name.get(name, ())):
            for at, case in zip(positions, by_name[name], strict=True):
                matched[at] = case
    return matched
