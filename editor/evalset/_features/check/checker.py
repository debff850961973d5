"""Runs the checks over a set. After an edit, only the changed cases are checked again."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Collection, Generator, Iterable
from difflib import get_close_matches
from importlib import import_module
from itertools import chain
from typing import NamedTuple

from evalset._base.progress import track
from evalset._base.settings import Settings
from evalset._document.document import Document
from evalset._document.state import CaseKey, DocumentCase, State
from evalset._features.check.context import CheckContext, CheckedCase, HeaderInfo
from evalset._features.check.problem import RULES, Problem, Problems, deduplicate
from evalset._features.check.rules import key_facts, whole_set
from evalset._features.check.rules.duplicate_keys import parse_with_duplicates
from evalset._features.check.rules.evaluator_files import evaluator_files
from evalset._features.check.rules.tool_spellings import Spellings, mixed_spellings, spellings_in
from evalset._json.tree import Node
from evalset._json.values import kind_of
from evalset._model.criteria import CaseCriteria

# Modules of `rules`, each with a tuple `CHECKS` of functions from a `CheckedCase` to `Problem`s.
# Where two report the same place, the earlier one is kept.
RULE_MODULES = (
    "keys_and_roles",
    "schema_errors",
    "messages",
    "replies",
    "other_format",
    "simulation",
    "criteria",
    "expectations",
    "copies",
    "agent",
    "coded_tools",
    "framework",
    "agent_output",
    "same_answer",
    "search_texts",
    "key_facts",
)
CASE_CHECKS: tuple[Callable[[CheckedCase], Problems], ...] = tuple(
    check for name in RULE_MODULES for check in import_module(f"{__package__}.rules.{name}").CHECKS
)


class Located(NamedTuple):
    key: CaseKey | None  # None: the set itself
    problem: Problem


class Report(NamedTuple):
    state: State
    found: dict[CaseKey | None, list[Problem]]  # in the file's order
    errors: int
    warnings: int

    def problems(self) -> list[Located]:
        return [Located(key, each) for key, found in self.found.items() for each in found]


class _CaseProblems(NamedTuple):
    node: Node
    problems: list[Problem]
    has_duplicate_keys: bool
    tool_spellings: Spellings
    evaluator_ids: tuple[str, ...]  # those for which it has criteria


class Checker:
    def __init__(self, ignored: Collection[str] = (), *, all_evaluators: bool = False) -> None:
        """`all_evaluators`: also check the evaluators that the set does not use."""
        self._all_evaluators = all_evaluators
        self.ignored = frozenset(ignored)
        self.report: Report | None = None
        self._context: CheckContext | None = None
        self._evaluator_problems: list[Problem] = []
        self._results: dict[CaseKey, _CaseProblems] = {}

    def run(self, document: Document) -> Report:
        deque(self.steps(document, document.state), 0)
        assert self.report is not None
        return self.report

    def steps(self, document: Document, state: State) -> Generator[None, None, Report]:
        """Check `state` in short steps, so that the editor can pause between them."""
        context = self._context_for(document, state)
        results, current = self._results, dict[CaseKey, _CaseProblems]()
        of_set = chain(
            () if state.is_recoded else whole_set.file_encoding(document.encoding),
            parse_with_duplicates(state.frame.text)[1],
            whole_set.header(state, context),
            self._evaluator_problems,
        )
        found: dict[CaseKey | None, list[Problem]] = {
            None: deduplicate(filter(None, of_set), self.ignored)
        }
        for case in track(state.cases, "checking"):
            if (last := results.get(case.key)) is None or last.node is not case.node:
                last = results[case.key] = yield from self._check(case, context, last)
            current[case.key] = last
            yield
        used = set(chain.from_iterable(result.evaluator_ids for result in current.values()))
        found[None] += deduplicate(whole_set.unused_evaluators(state, used, context), self.ignored)
        across: dict[CaseKey, list[Problem]] = {}
        spellings = {key: result.tool_spellings for key, result in current.items()}
        mixed = mixed_spellings(state.cases, spellings, context)
        for pair in chain(whole_set.across_cases(state.cases), mixed):
            if pair is not None and self._is_new(pair[1], current[pair[0]].problems):
                across.setdefault(pair[0], []).append(pair[1])
            yield
        for key, result in current.items():
            if result.problems or key in across:
                found[key] = [*across.get(key, ()), *result.problems]
        counts = Counter(problem.severity for each in found.values() for problem in each)
        self.report = Report(state, found, counts["error"], counts["warning"])
        return self.report

    def _is_new(self, problem: Problem, known: list[Problem]) -> bool:
        """A check of one case may have said more about the same name of a tool."""
        paths = {edit.path for edit in problem.fix.edits} if problem.fix else set()
        return problem.code not in self.ignored and not any(
            each.code in ("tool-spelling", "unknown-tool") and each.path in paths for each in known
        )

    def _context_for(self, document: Document, state: State) -> CheckContext:
        header_info, workspace, last = HeaderInfo.of(state), document.workspace, self._context
        if last and last.header_info == header_info and last.workspace is workspace:
            return last
        self._context = CheckContext(header_info, workspace)
        wanted = workspace.evaluators if self._all_evaluators else header_info.evaluator_ids
        self._evaluator_problems = list(evaluator_files(workspace, wanted))
        self._evaluator_problems += key_facts.evaluator_problems(self._context)
        self._results = {}
        return self._context

    def _check(
        self, case: DocumentCase, context: CheckContext, last: _CaseProblems | None
    ) -> Generator[None, None, _CaseProblems]:
        # An edit is written from a value, so it cannot add a duplicate key.
        if last is not None and not last.has_duplicate_keys and case.node is not case.origin:
            value, found = case.node.peek(), list[Problem]()
        else:
            value, found = parse_with_duplicates(case.node.text)
        has_duplicate_keys = bool(found)
        if isinstance(value, dict):
            checked = CheckedCase(value, context)
            for check in CASE_CHECKS:
                yield
                for problem in check(checked):
                    if problem is not None:
                        found.append(problem)
                    yield
        else:
            message = f"a case must be an object, not {kind_of(value)}, so UiPath refuses the file"
            found.append(Problem("refused", (), message))
        found = deduplicate(found, self.ignored)
        ids = tuple(map(sys.intern, CaseCriteria(value).entries))
        return _CaseProblems(case.node, found, has_duplicate_keys, spellings_in(value), ids)


def unknown_code(codes: Iterable[str]) -> tuple[str, str] | None:
    """The first code that no rule has, and a message about it."""
    for code in codes:
        if code not in RULES:
            close = get_close_matches(code, RULES, 1)
            advice = f'did you mean "{close[0]}"?' if close else f"the codes are {', '.join(RULES)}"
            return code, f'no check has the code "{code}"; {advice}'
    return None


def ignored_by(settings: Settings) -> tuple[str, ...]:
    if unknown := unknown_code(settings.ignored_checks):
        raise settings.error(*unknown)
    return settings.ignored_checks


def unchecked_evaluators(document: Document) -> str:
    """What to say beside the result, if the set names evaluators that could not be looked at."""
    workspace = document.workspace
    if workspace.evaluators or not document.context.evaluator_ids:
        return ""
    if workspace.knows_evaluators(workspace.agent()):
        return ""
    return "Its evaluators were not checked: there is no evaluators folder beside the set's folder."
