"""Running the checks over a set, again only for what changed.

To add a rule, give it a code in `rules.py` and a row in docs/checks.md, and yield its `Problem`
from a check. A check of one case is a function of a `Subject`, listed in `CASE_CHECKS`.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Collection, Generator
from itertools import chain
from typing import NamedTuple

from evalset._document.document import Document
from evalset._document.state import Case, CaseKey, State
from evalset._features.check import (
    criteria,
    messages,
    other_format,
    project_fit,
    refusals,
    scoring,
    simulation,
    whole_set,
)
from evalset._features.check.duplicate_keys import read_warily
from evalset._features.check.evaluator_files import evaluator_files
from evalset._features.check.problem import Problem, Problems
from evalset._features.check.sifting import sifted
from evalset._features.check.surroundings import Setting, Subject, Surroundings
from evalset._formats.evaluators import evaluators_folder
from evalset._formats.project import find_project
from evalset._json.tree import Node
from evalset._json.values import kind_of

# Of two that speak of one place, the one that says more comes first.
CASE_CHECKS: tuple[Callable[[Subject], Problems], ...] = (
    refusals.case_keys,
    messages.legacy_messages,
    refusals.case_refusals,
    messages.input_messages,
    messages.expected_messages,
    other_format.foreign_keys,
    simulation.simulation,
    simulation.mocks,
    criteria.criteria,
    scoring.conversation,
    scoring.expectations,
    project_fit.tool_calls,
    project_fit.simulated_tools,
    project_fit.agent_schemas,
    project_fit.criteria_drift,
)


class Report(NamedTuple):
    state: State
    found: dict[CaseKey | None, list[Problem]]  # in the file's order; None is the set itself
    errors: int
    warnings: int


class _Checked(NamedTuple):
    node: Node
    problems: list[Problem]
    has_duplicate_keys: bool


class Checker:
    def __init__(self, ignored: Collection[str] = (), *, spare_evaluators: bool = False) -> None:
        """`spare_evaluators`: also check those that the set does not use."""
        self._spare_evaluators = spare_evaluators
        self.ignored = frozenset(ignored)
        self.report: Report | None = None
        self._around: Surroundings | None = None
        self._in_files: list[Problem] = []
        self._checked: dict[CaseKey, _Checked] = {}

    def run(self, document: Document) -> Report:
        deque(self.steps(document, document.state), 0)
        assert self.report is not None
        return self.report

    def steps(self, document: Document, state: State) -> Generator[None, None, Report]:
        """Short steps, after the last of which `report` is that of this state of the document."""
        around = self._surroundings(document, state)
        checked = self._checked
        of_set = chain(
            () if state.is_recoded else whole_set.file_encoding(document.encoding),
            read_warily(state.frame.text)[1],
            whole_set.header(state, around),
            self._in_files,
        )
        found: dict[CaseKey | None, list[Problem]] = {
            None: sifted(filter(None, of_set), self.ignored)
        }
        among: dict[CaseKey, list[Problem]] = {}
        for pair in whole_set.among_cases(state.cases):
            if pair is not None and pair[1].code not in self.ignored:
                among.setdefault(pair[0], []).append(pair[1])
            yield
        for case in state.cases:
            if (last := checked.get(case.key)) is None or last.node is not case.node:
                last = checked[case.key] = yield from self._check(case, around, last)
            if last.problems or case.key in among:
                found[case.key] = [*among.get(case.key, ()), *last.problems]
            yield
        counts = Counter(problem.severity for each in found.values() for problem in each)
        self.report = Report(state, found, counts["error"], counts["warning"])
        return self.report

    def _surroundings(self, document: Document, state: State) -> Surroundings:
        setting, path, evaluators = Setting.of(state), document.path, document.evaluators
        last = self._around
        if last and (last.setting, last.path) == (setting, path) and last.evaluators is evaluators:
            return last
        self._around = Surroundings(setting, path, evaluators, find_project(path))
        folder = evaluators_folder(path) if path else None
        wanted = evaluators if self._spare_evaluators else setting.evaluator_ids
        self._in_files = list(evaluator_files(folder, wanted)) if folder else []
        self._checked = {}
        return self._around

    def _check(
        self, case: Case, around: Surroundings, last: _Checked | None
    ) -> Generator[None, None, _Checked]:
        # An edit is written from a value, so it cannot bring a duplicate key.
        if last is not None and not last.has_duplicate_keys and case.node is not case.origin:
            value, found = case.node.peek(), list[Problem]()
        else:
            value, found = read_warily(case.node.text)
        has_duplicate_keys = bool(found)
        if isinstance(value, dict):
            subject = Subject(value, around)
            for check in CASE_CHECKS:
                yield
                for problem in check(subject):
                    if problem is not None:
                        found.append(problem)
                    yield
        else:
            message = f"a case must be an object, not {kind_of(value)}, so UiPath refuses the file"
            found.append(Problem("refused", (), message))
        return _Checked(
            case.node, sifted(found, self.ignored) if found else found, has_duplicate_keys
        )
