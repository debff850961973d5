"""Reading a results file, and matching its outcomes to a set's cases."""

from collections import deque
from collections.abc import Sequence

from evalset._base.diff import common_affixes
from evalset._base.errors import EvalSetError, errors_in
from evalset._base.text import quoted_list
from evalset._document.document import Document
from evalset._document.state import Case
from evalset._features.runs.gate import Gate, SetReport, Verdict, judge
from evalset._features.runs.outcome import Outcome
from evalset._features.runs.output_file import parse_results, read_outcomes
from evalset._features.runs.results import Results
from evalset._features.runs.results_json import StoredSet, read_sets
from evalset._features.runs.snapshot import EvaluatorSnapshot, without_skipped
from evalset._json.values import JsonObject
from evalset._project.workspace import Workspace


def load_results(data: bytes, name: str, document: Document) -> Results:
    return load_report(data, name, document).results


def load_report(data: bytes, name: str, document: Document) -> SetReport:
    """The results for a set's saved cases, from `uipath eval` or from `evalset run --json`.

    The latter keeps the verdicts of its gate. `name` is used in errors.
    """
    snapshot = EvaluatorSnapshot(document.workspace, document.saved.format)
    with errors_in(name):
        top = parse_results(data)
        if (sets := read_sets(top)) is None:
            return judge(name, document.state.header, _from_runner(top, document, snapshot), Gate())
        return _from_evalset(_own_set(sets, document), document, snapshot)


def _from_runner(top: JsonObject, document: Document, snapshot: EvaluatorSnapshot) -> Results:
    set_name, outcomes = read_outcomes(top, snapshot.evaluators)
    cases, notes = _matched(outcomes, set_name, document)
    pairs = zip(cases, outcomes, strict=True)
    format = document.saved.format
    found = [(case, without_skipped(outcome, case, format)) for case, outcome in pairs if case]
    return snapshot.results(found, _only_entry_point(document.workspace), notes)


def _from_evalset(stored: StoredSet, document: Document, snapshot: EvaluatorSnapshot) -> SetReport:
    if stored.failures and not stored.cases:
        raise EvalSetError(f"the set did not run: {stored.failures[0]}")
    outcomes = [each.outcome(each.name, each.id) for each in stored.cases]
    cases, notes = _matched(outcomes, stored.set_name, document)
    verdicts = [
        Verdict(each.result(case, document.saved.format), each.tags, each.failure or "")
        for case, each in zip(cases, stored.cases, strict=True)
        if case
    ]
    results = [verdict.result for verdict in verdicts]
    if edited := [r for r in results if r.fingerprint != snapshot.fingerprint(r.case, r.outcome)]:
        listed = quoted_list([each.case.label for each in edited])
        notes.append(f"Scored before the case or its evaluators were edited: {listed}.")
    failures = [f"That run failed: {failure}." for failure in stored.failures]
    return SetReport(
        stored.file,
        document.state.header,
        Results(results, [*failures, *stored.notes, *notes]),
        verdicts,
        stored.failures,
        has_baseline=any(each.tags or each.baseline is not None for each in stored.cases),
        removed=stored.removed,
    )


def _own_set(sets: list[StoredSet], document: Document) -> StoredSet:
    """Copies of a set often share its id, and sets of different agents their file's name."""
    parts = document.path.absolute().parts if document.path else ()
    id, name = (document.saved.header.get(key) for key in ("id", "name"))

    def likeness(stored: StoredSet) -> tuple[bool, int, bool]:
        shared = common_affixes(stored.file.split("/")[::-1], parts[::-1])[0]
        return stored.set_id == id, shared, stored.set_name == name

    best = max(map(likeness, sets), default=None)
    found = [each for each in sets if likeness(each) == best]
    if len(sets) == 1 or (len(found) == 1 and found[0].set_id == id):
        return found[0]
    files = quoted_list([each.file for each in sets]) or "no set"
    raise EvalSetError(f"cannot find this set in it: it has the results of {files}")


def _matched(
    outcomes: Sequence[Outcome], set_name: str, document: Document
) -> tuple[list[Case | None], list[str]]:
    """Each outcome's case, and notes about the match."""
    if not outcomes:
        raise EvalSetError("it contains no results: no case ran")
    cases = match(outcomes, document.saved.cases)
    pairs = list(zip(cases, outcomes, strict=True))
    unmatched = [outcome.name for case, outcome in pairs if case is None]
    is_renamed = set_name != document.state.header.get("name")
    has_ids = any(case and outcome.id for case, outcome in pairs)
    names = {case.name for case in document.saved.cases}
    if not any(cases) and all(each.id is None and each.name in names for each in outcomes):
        raise EvalSetError(
            f'several cases are named "{unmatched[0]}", and the file has no ids to tell them '
            "apart; uipath eval --verbose records ids"
        )
    if not any(cases) or (is_renamed and unmatched and not has_ids):
        raise EvalSetError(
            f'these are the results of another set ("{set_name}"): '
            f'its case "{unmatched[0]}" is not in this one'
        )
    notes = []
    if is_renamed:
        notes.append(f'The results are for a set named "{set_name}".')
    if unmatched:
        notes.append(f"Left out, as no single case matches: {quoted_list(unmatched)}.")
    return cases, notes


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
