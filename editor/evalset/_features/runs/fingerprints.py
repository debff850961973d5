"""What a result was scored with, and whether it still describes its case and evaluators."""

from collections.abc import Iterable
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._document.disk import Signature, signature_at
from evalset._document.state import CaseKey, DocumentCase
from evalset._features.runs.results import CaseResult, Grade, Outcome
from evalset._json.tree import Node
from evalset._model.criteria import CaseCriteria
from evalset._model.equivalence import scoring_digest
from evalset._project.evaluator_code import code_file, read_code
from evalset._project.workspace import Workspace


class EvaluatorSnapshot:
    """The evaluators and their custom code at one moment, since they can be edited during a run."""

    def __init__(self, workspace: Workspace, judge_model: str = "") -> None:
        self.evaluators = workspace.evaluators
        self.judge_model = judge_model  # the user's own model, if the judges ask that one
        self.judges: set[str] = set()  # their ids, with custom evaluators that are built on one
        self.digests: dict[str, str] = {}
        self.with_code: set[str] = set()  # the ids of those that have a Python file
        self.with_own_total: set[str] = set()  # the ids of those that define `reduce_scores`
        root = workspace.run_folder()
        for id, evaluator in self.evaluators.items():
            source = code_file(evaluator, root)
            code = read_code(source) if source else b""
            self.digests[id] = scoring_digest(evaluator.raw, code)
            if evaluator.is_judge or b"LLMJudge" in code:
                self.judges.add(id)
            if code:
                self.with_code.add(id)
            if b"def reduce_scores" in code:
                self.with_own_total.add(id)

    def fingerprint(self, case: DocumentCase, outcome: Outcome) -> str:
        """Hash the case together with the evaluators that scored it."""
        used = [(score.evaluator, self.digests.get(score.evaluator)) for score in outcome.scores]
        return scoring_digest(case.node.peek(), repr(sorted(used)).encode())


class ChangeSinceRun(Enum):
    """What has changed since a result was scored."""

    CASE = auto()
    OTHER = auto()  # its evaluators; or, for a results file, the case before it was last saved


class _CachedChange(NamedTuple):
    node: Node
    result: CaseResult
    change: ChangeSinceRun | None


class StaleCheck:
    """Compares results with their cases, and with the evaluators as they were at its creation."""

    def __init__(self, set_path: Path | None) -> None:
        self.set_path = set_path
        self._workspace = Workspace(set_path)
        self._code_files: list[Path] = []
        self._snapshot: EvaluatorSnapshot | None = None  # None if they cannot be read
        self._last_comparisons: dict[CaseKey, _CachedChange] = {}
        self._signatures = self._read_signatures()  # before the files, so that no edit is missed
        with suppress(EvalSetError):
            root = self._workspace.run_folder()
            for evaluator in self._workspace.evaluators.values():
                file = code_file(evaluator, root)
                if file is not None:
                    self._code_files.append(file)
                    self._signatures[file] = signature_at(file)
            self._snapshot = EvaluatorSnapshot(self._workspace)

    def is_outdated(self) -> bool:
        """Whether an evaluator's file or code has changed since. It reads no file."""
        return self._signatures != self._read_signatures()

    def edit_since(self, case: DocumentCase, result: CaseResult) -> ChangeSinceRun | None:
        """Find what differs from when the result was scored. Names do not count."""
        last = self._last_comparisons.get(case.key)
        if last is None or last.node is not case.node or last.result is not result:
            last = _CachedChange(case.node, result, self._compare(case, result))
            self._last_comparisons[case.key] = last
        return last.change

    def matches_own_case(self, result: CaseResult) -> bool:
        """Whether the result was scored with the case that it holds, and today's evaluators.

        A result from a file is given the saved case, which may not be the one that ran.
        """
        return self._fingerprint(result.case, result) == result.fingerprint

    def is_partial_pass(self, result: CaseResult, attached: Iterable[str]) -> bool:
        """Whether it passed in a run that left out some of its evaluators, such as the judges."""
        scored = {score.evaluator for score in result.outcome.scores}
        unused = [id for id in attached if id in self._workspace.evaluators and id not in scored]
        if not unused or result.grade is not Grade.PASSED:
            return False
        return bool(CaseCriteria(result.case.node.peek(), result.format).running_evaluators(unused))

    def _compare(self, case: DocumentCase, result: CaseResult) -> ChangeSinceRun | None:
        fingerprint = self._fingerprint(case, result)
        if fingerprint == result.fingerprint:
            return None
        if fingerprint == self._fingerprint(result.case, result):
            return ChangeSinceRun.OTHER
        return ChangeSinceRun.CASE

    def _fingerprint(self, case: DocumentCase, result: CaseResult) -> str | None:
        if self._snapshot is None:
            return None
        return self._snapshot.fingerprint(case, result.outcome)

    def _read_signatures(self) -> dict[Path, Signature | None]:
        files = [*self._workspace.evaluator_files(), *self._code_files]
        return {file: signature_at(file) for file in files}
