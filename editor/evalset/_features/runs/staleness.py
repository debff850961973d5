"""Whether a result still describes its case and the evaluator files."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias

from evalset._base.errors import EvalSetError
from evalset._document.disk import Signature, signature_at
from evalset._document.state import Case, CaseKey
from evalset._features.runs.results import CaseResult
from evalset._features.runs.snapshot import EvaluatorSnapshot
from evalset._json.tree import Node
from evalset._model.criteria import CaseCriteria
from evalset._model.messages import Format
from evalset._project.evaluator_code import code_file
from evalset._project.workspace import Workspace

# "other": the evaluators, or for a result from a file, the case before it was last saved.
Change: TypeAlias = Literal["case", "other"]


class StaleCheck:
    """It holds the evaluators as they were when it was created."""

    def __init__(self, set_path: Path | None, format: Format) -> None:
        self.set_path = set_path
        self._workspace = workspace = Workspace(set_path)
        self._code: list[Path] = []
        self._snapshot: EvaluatorSnapshot | None = None  # None if they cannot be read
        self._known: dict[CaseKey, tuple[Node, CaseResult, Change | None]] = {}
        self._signatures = self._current_signatures()  # first, so that no edit is missed
        with suppress(EvalSetError):
            root, evaluators = workspace.run_folder(), workspace.evaluators.values()
            self._code = [file for each in evaluators if (file := code_file(each, root))]
            self._signatures |= {file: signature_at(file) for file in self._code}
            self._snapshot = EvaluatorSnapshot(workspace, format)

    def is_outdated(self) -> bool:
        """Has an evaluator's file or code changed since? It reads no file."""
        return self._signatures != self._current_signatures()

    def _current_signatures(self) -> dict[Path, Signature | None]:
        files = [*self._workspace.evaluator_files(), *self._code]
        return {file: signature_at(file) for file in files}

    def change(self, case: Case, result: CaseResult) -> Change | None:
        """What differs from when the result was scored. Names do not count."""
        known = self._known.get(case.key)
        if known is None or known[0] is not case.node or known[1] is not result:
            change: Change | None = None
            if (now := self._fingerprint(case, result)) != result.fingerprint:
                change = "other" if now == self._fingerprint(result.case, result) else "case"
            known = self._known[case.key] = (case.node, result, change)
        return known[2]

    def matches_own_case(self, result: CaseResult) -> bool:
        """A result from a file is given the saved case, which may not be the one that ran."""
        return self._fingerprint(result.case, result) == result.fingerprint

    def is_partial_pass(self, result: CaseResult, attached: Iterable[str]) -> bool:
        """Did it pass in a run that left out some of its evaluators, such as the judges?"""
        scored = {score.evaluator for score in result.outcome.scores}
        unused = [id for id in attached if id in self._workspace.evaluators and id not in scored]
        if not unused or result.grade != "passed":
            return False
        return bool(CaseCriteria(result.case.node.peek(), result.format).running(unused))

    def _fingerprint(self, case: Case, result: CaseResult) -> str | None:
        return self._snapshot.fingerprint(case, result.outcome) if self._snapshot else None
