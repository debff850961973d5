"""Reading a file from `uipath eval` or `evalset run --json`, and finding its cases in a set."""

from collections.abc import Sequence
from typing import NamedTuple

from evalset._base.diff import common_affixes
from evalset._base.errors import EvalSetError, errors_in
from evalset._base.stored import Stored, read_stored
from evalset._base.text import quoted_list, short_list
from evalset._document.case_matching import (
    RecordedIdentity,
    identities,
    match_cases,
    may_be_renumbered,
    may_be_replaced,
)
from evalset._document.document import Document
from evalset._document.state import DocumentCase
from evalset._features.gate.mismatches import Mismatch, MismatchKind
from evalset._features.gate.reports import JSON_VERSION
from evalset._features.gate.verdicts import CaseVerdict, Minimums, SetReport, decide
from evalset._features.runs.fingerprints import EvaluatorSnapshot
from evalset._features.runs.history import RunHistory
from evalset._features.runs.results import Results
from evalset._features.runs.results_json import StoredCase
from evalset._features.runs.runner_output import parse_results, read_output_file
from evalset._features.runs.scoring import score_cases
from evalset._json.values import JsonObject
from evalset._project.workspace import Workspace


class _StoredVerdict(StoredCase):
    tags: tuple[str, ...] = ()
    failure: str | None = None


class _StoredMismatch(Stored):
    kind: MismatchKind
    name: str


class _StoredSet(Stored):
    file: str
    set_id: str
    set_name: str
    failures: list[str]
    notes: list[str]
    removed: tuple[str, ...] = ()
    mismatches: tuple[_StoredMismatch, ...] = ()
    missable_drop: int | None = None
    cases: list[_StoredVerdict]


class _Matches(NamedTuple):
    cases: dict[int, DocumentCase]  # by the position of their result in the file, in that order
    notes: list[str]


def load_report(data: bytes, name: str, document: Document) -> SetReport:
    """Read the results for a set's saved cases. `name` is used in errors.

    A file from `evalset run --json` keeps the verdicts of its gate.
    """
    snapshot = EvaluatorSnapshot(document.workspace)
    with errors_in(name):
        content = parse_results(data)
        if "sets" in content or {"mean", "cases"} <= content.keys():
            return _read_own_file(content, document, snapshot)
        results = _read_runner_file(content, document, snapshot)
    return decide(SetReport(name, document.state.header, results, snapshot.evaluators), Minimums())


def _read_runner_file(
    content: JsonObject, document: Document, snapshot: EvaluatorSnapshot
) -> Results:
    set_name, entries = read_output_file(content)
    recorded = [RecordedIdentity(entry.id, entry.name) for entry in entries]
    matches = _match(recorded, set_name, document)
    results = score_cases(
        [(case, entries[position]) for position, case in matches.cases.items()],
        document.saved.format,
        snapshot,
        entry_point=_only_entry_point(document.workspace),
        percent_scales=RunHistory(document.path, document.saved).percent_scales(snapshot),
    )
    return results._replace(notes=[*matches.notes, *results.notes])


def _read_own_file(
    content: JsonObject, document: Document, snapshot: EvaluatorSnapshot
) -> SetReport:
    raw_sets = content["sets"] if isinstance(content.get("sets"), list) else [content]
    sets = [read_stored(_StoredSet, raw, JSON_VERSION, "run the set again") for raw in raw_sets]
    stored = _find_set(sets, document)
    if stored.failures and not stored.cases:
        raise EvalSetError(f"the set did not run: {stored.failures[0]}")
    matches = _match([case.identity for case in stored.cases], stored.set_name, document)

    verdicts = []
    edited = []
    for position, case in matches.cases.items():
        stored_case = stored.cases[position]
        result = stored_case.read_result(case, document.saved.format)
        verdicts.append(CaseVerdict(result, stored_case.tags, stored_case.failure or ""))
        if result.fingerprint != snapshot.fingerprint(case, result.outcome):
            edited.append(case.label)
    notes = [f"That run failed: {failure}." for failure in stored.failures]
    notes += [*stored.notes, *matches.notes]
    if edited:
        notes.append(
            f"Scored before the case or its evaluators were edited: {quoted_list(edited)}."
        )
    return SetReport(
        stored.file,
        document.state.header,
        Results([verdict.result for verdict in verdicts], notes),
        snapshot.evaluators,
        verdicts,
        stored.failures,
        has_baseline=any(case.tags or case.baseline is not None for case in stored.cases),
        removed=stored.removed,
        mismatches=[Mismatch(each.kind, each.name) for each in stored.mismatches],
        missable_drop=stored.missable_drop,
    )


def _find_set(sets: list[_StoredSet], document: Document) -> _StoredSet:
    """Find the document's set among several: by its id, then by its path, then by its name.

    Copies of a set often have the same id, and sets of different agents the same file name.
    """
    if len(sets) == 1:
        return sets[0]
    path_parts = document.path.absolute().parts if document.path else ()
    header = document.saved.header

    def similarity(stored: _StoredSet) -> tuple[int, bool]:
        # The paths are reversed, to count the parts that they share at the end.
        shared_parts, _ = common_affixes(stored.file.split("/")[::-1], path_parts[::-1])
        return shared_parts, stored.set_name == header.get("name")

    with_same_id = [stored for stored in sets if stored.set_id == header.get("id")]
    best = max(map(similarity, with_same_id), default=None)
    found = [stored for stored in with_same_id if similarity(stored) == best]
    if len(found) != 1:
        files = quoted_list([stored.file for stored in sets]) or "no set"
        raise EvalSetError(f"cannot find this set in it: it has the results of {files}")
    return found[0]


def _match(recorded: Sequence[RecordedIdentity], set_name: str, document: Document) -> _Matches:
    if not recorded:
        raise EvalSetError("it contains no results: no case ran")
    current = identities(document.saved.cases)
    cases = {}
    renamed = []
    pairs = match_cases(recorded, current).items()
    for position, recorded_position in sorted(pairs, key=lambda pair: pair[1]):
        old, new = recorded[recorded_position], current[position]
        if may_be_replaced(old, new):
            if old.inputs is not None:
                continue  # its name and its input differ, so another case has taken its id
            renamed.append(f'"{new.name}" has the result of "{old.name}"')
        cases[recorded_position] = new.case

    unmatched = [old.name for position, old in enumerate(recorded) if position not in cases]
    is_set_renamed = set_name != document.state.header.get("name")
    has_matching_ids = any(recorded[position].id for position in cases)
    names = {case.name for case in current}
    if not cases and all(old.id is None and old.name in names for old in recorded):
        raise EvalSetError(
            f'several cases are named "{unmatched[0]}", and the file has no ids to tell them '
            "apart; uipath eval --verbose records ids"
        )
    if not cases or (is_set_renamed and unmatched and not has_matching_ids):
        raise EvalSetError(
            f'these are the results of another set ("{set_name}"): '
            f'its case "{unmatched[0]}" is not in this one'
        )

    notes = []
    if is_set_renamed:
        notes.append(f'The results are for a set named "{set_name}".')
    if unmatched:
        notes.append(f"Left out, as no single case matches: {quoted_list(unmatched)}.")
    if renamed:
        notes.append(f"Matched only by id, which may have been reused: {short_list(renamed)}.")
    if may_be_renumbered(recorded, current):
        notes.append(
            "These cases are matched only by the numbers in their names. If you renumbered them "
            "after the run, the scores are on the wrong cases; run the set again."
        )
    return _Matches(cases, notes)


def _only_entry_point(workspace: Workspace) -> str | None:
    """Return the project's entry point, or None if it has several. A results file names none."""
    try:
        names = workspace.entry_points(header={})
    except EvalSetError:
        return None
    if len(names) > 1:
        return None
    return names[0] if names else ""
