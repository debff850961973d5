"""Turning outcomes into results, and recording what they were scored with."""

import hashlib
from collections.abc import Iterator, Sequence

from evalset._base.text import quoted_list
from evalset._document.state import Case, CaseKey
from evalset._features.runs.missing_targets import fail_missing_targets, missing_target_notes
from evalset._features.runs.no_expectation import without_empty_scores
from evalset._features.runs.outcome import Outcome, Score, merge_runs
from evalset._features.runs.output_file import evaluator_error
from evalset._features.runs.results import CaseResult, Results
from evalset._json.values import Json
from evalset._model.criteria import CaseCriteria
from evalset._model.equivalence import CASE, fingerprint
from evalset._model.messages import Format
from evalset._project.evaluator_code import code_file, read_code
from evalset._project.workspace import Workspace

_LABEL_KEYS = ("id", "name", "description", "fileName")  # editing these changes no score


class EvaluatorSnapshot:
    """The evaluators and their custom code at one moment: they can be edited during a run."""

    def __init__(self, workspace: Workspace, format: Format) -> None:
        self._format = format  # of the set
        self.evaluators = workspace.evaluators
        self.digests: dict[str, str] = {}
        self._custom_totals: set[str] = set()
        root = workspace.run_folder()
        for id, evaluator in self.evaluators.items():
            source = code_file(evaluator, root)
            code = read_code(source) if source else b""
            self.digests[id] = digest(evaluator.raw, code)
            if b"def reduce_scores" in code:
                self._custom_totals.add(id)

    def fingerprint(self, case: Case, outcome: Outcome) -> str:
        """Of the case and of the evaluators that scored it."""
        used = sorted((s.evaluator, self.digests.get(s.evaluator)) for s in outcome.scores)
        return digest(case.node.peek(), repr(used).encode())

    def results(
        self, pairs: Sequence[tuple[Case, Outcome]], entry_point: str | None, notes: list[str]
    ) -> Results:
        """A case that occurs several times gets one result, with those runs as its repeats."""
        by_case: dict[CaseKey, tuple[Case, list[Outcome]]] = {}
        for case, outcome in pairs:
            outcome = without_empty_scores(outcome, case.node.peek(), self._format, self.evaluators)
            outcome = fail_missing_targets(outcome, case, self._format, self.evaluators)
            by_case.setdefault(case.key, (case, []))[1].append(outcome)
        cases = []
        for case, runs in by_case.values():
            outcome, repeats = merge_runs(runs), tuple(runs) if len(runs) > 1 else ()
            result = CaseResult(case, outcome, self.fingerprint(case, outcome), entry_point)
            cases.append(result._replace(format=self._format, repeats=repeats))
        results = Results(
            cases, [*notes, *missing_target_notes(pairs, self._format, self.evaluators)]
        )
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

    def unchecked_call_notes(self, results: Results) -> Iterator[str]:
        """Names the cases that passed Same answer alone, with tool calls that it ignored."""

        def is_unchecked(run: Outcome) -> bool:
            # It gives a reason for a full score in no other case.
            return run.score == 100 and all(each.reason and is_own(each) for each in run.scores)

        def is_own(score: Score) -> bool:
            evaluator = self.evaluators.get(score.evaluator)
            return evaluator is not None and evaluator.reads_any_reply

        if names := [r.case.label for r in results.cases if any(map(is_unchecked, r.runs))]:
            yield (
                f"The agent's tool calls were not checked in {quoted_list(names)}, where none are "
                'expected. Add them, or switch on "wholeAnswer" in Same answer to fail on them.'
            )


def digest(value: Json, extra: bytes = b"") -> str:
    """Of what decides the scores in a case or an evaluator."""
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
