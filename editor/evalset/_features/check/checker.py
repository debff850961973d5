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

# Each of these modules in `rules` has a tuple `CHECKS`. A check takes a `CheckedCase` and yields
# problems. If two checks report the same place, the earlier problem is kept.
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


def _load_checks() -> tuple[Callable[[CheckedCase], Problems], ...]:
    checks = []
    for name in RULE_MODULES:
        checks += import_module(f"{__package__}.rules.{name}").CHECKS
    return tuple(checks)


CASE_CHECKS = _load_checks()


class LocatedProblem(NamedTuple):
    key: CaseKey | None  # None for a problem of the set itself
    problem: Problem


class Report(NamedTuple):
    state: State
    problems_by_case: dict[CaseKey | None, list[Problem]]  # in the file's order
    errors: int
    warnings: int

    def problems(self) -> list[LocatedProblem]:
        located = []
        for key, problems in self.problems_by_case.items():
            located += [LocatedProblem(key, problem) for problem in problems]
        return located


class _CaseProblems(NamedTuple):
    """The cached result for one case. It is valid while the case has the same node."""

    node: Node
    problems: list[Problem]
    has_duplicate_keys: bool
    tool_spellings: Spellings
    evaluator_ids: tuple[str, ...]  # the evaluators for which the case has criteria


class Checker:
    def __init__(self, ignored: Collection[str] = (), *, all_evaluators: bool = False) -> None:
        """With `all_evaluators`, the evaluators that the set does not use are checked too."""
        self._all_evaluators = all_evaluators
        self.ignored = frozenset(ignored)
        self.report: Report | None = None
        self._context: CheckContext | None = None
        self._evaluator_problems: list[Problem] = []
        self._cache: dict[CaseKey, _CaseProblems] = {}

    def run(self, document: Document) -> Report:
        deque(self.steps(document, document.state), maxlen=0)  # Run all the steps.
        assert self.report is not None
        return self.report

    def steps(self, document: Document, state: State) -> Generator[None, None, Report]:
        """Check `state` in short steps, so that the editor can pause between them."""
        context = self._context_for(document, state)
        # Another pass may replace the cache while this one is paused.
        cache = self._cache
        set_problems = self._check_set(document, state, context)

        results: dict[CaseKey, _CaseProblems] = {}
        for case in track(state.cases, "checking"):
            result = cache.get(case.key)
            if result is None or result.node is not case.node:
                result = yield from self._check_case(case, context, result)
                cache[case.key] = result
            results[case.key] = result
            yield

        used = set(chain.from_iterable(result.evaluator_ids for result in results.values()))
        set_problems += deduplicate(whole_set.unused_evaluators(state, used, context), self.ignored)
        across = yield from self._check_across_cases(state, results, context)

        found: dict[CaseKey | None, list[Problem]] = {None: set_problems}
        for key, result in results.items():
            if result.problems or key in across:
                found[key] = across.get(key, []) + result.problems
        counts = Counter(problem.severity for problem in chain.from_iterable(found.values()))
        self.report = Report(state, found, counts["error"], counts["warning"])
        return self.report

    def _context_for(self, document: Document, state: State) -> CheckContext:
        """Reuse the last context if it is still valid. A new one empties the cache."""
        header_info = HeaderInfo.of(state)
        workspace = document.workspace
        last = self._context
        if last and last.header_info == header_info and last.workspace is workspace:
            return last
        self._context = CheckContext(header_info, workspace)
        wanted = workspace.evaluators if self._all_evaluators else header_info.evaluator_ids
        self._evaluator_problems = list(evaluator_files(workspace, wanted))
        self._evaluator_problems += key_facts.evaluator_problems(self._context)
        self._cache = {}
        return self._context

    def _check_set(self, document: Document, state: State, context: CheckContext) -> list[Problem]:
        """Check the encoding, the header and the evaluator files."""
        problems: list[Problem | None] = []
        if not state.is_recoded:
            problems += whole_set.file_encoding(document.encoding)
        _, duplicate_keys = parse_with_duplicates(state.frame.text)
        problems += duplicate_keys
        problems += whole_set.header(state, context)
        problems += self._evaluator_problems
        return deduplicate(filter(None, problems), self.ignored)

    def _check_case(
        self, case: DocumentCase, context: CheckContext, last: _CaseProblems | None
    ) -> Generator[None, None, _CaseProblems]:
        problems: list[Problem] = []
        is_edited = case.node is not case.origin
        if is_edited and last is not None and not last.has_duplicate_keys:
            # An edit is written from a value, so it cannot add a duplicate key.
            value = case.node.peek()
        else:
            value, problems = parse_with_duplicates(case.node.text)
        has_duplicate_keys = bool(problems)

        if isinstance(value, dict):
            checked = CheckedCase(value, context)
            for check in CASE_CHECKS:
                yield
                for problem in check(checked):
                    if problem is not None:
                        problems.append(problem)
                    yield
        else:
            message = f"a case must be an object, not {kind_of(value)}, so UiPath refuses the file"
            problems.append(Problem("refused", path=(), message=message))
        problems = deduplicate(problems, self.ignored)
        # Most cases have the same ids, so sharing the strings saves memory.
        ids = tuple(map(sys.intern, CaseCriteria(value).entries))
        return _CaseProblems(case.node, problems, has_duplicate_keys, spellings_in(value), ids)

    def _check_across_cases(
        self, state: State, results: dict[CaseKey, _CaseProblems], context: CheckContext
    ) -> Generator[None, None, dict[CaseKey, list[Problem]]]:
        """Find the problems that show only when cases are compared with each other."""
        spellings = {key: result.tool_spellings for key, result in results.items()}
        mixed = mixed_spellings(state.cases, spellings, context)
        found: dict[CaseKey, list[Problem]] = {}
        for located in chain(whole_set.across_cases(state.cases), mixed):
            if located is not None:
                key, problem = located
                is_repeat = _is_tool_name_reported(problem, results[key].problems)
                if problem.code not in self.ignored and not is_repeat:
                    found.setdefault(key, []).append(problem)
            yield
        return found


def _is_tool_name_reported(problem: Problem, known: list[Problem]) -> bool:
    """Tell whether a check of the case alone has reported the same tool name, in more detail."""
    if problem.fix is None:
        return False
    paths = {edit.path for edit in problem.fix.edits}
    return any(
        other.code in ("tool-spelling", "unknown-tool") and other.path in paths for other in known
    )


def unknown_code(codes: Iterable[str]) -> tuple[str, str] | None:
    """Return the first code that no rule has, and a message about it."""
    for code in codes:
        if code not in RULES:
            close = get_close_matches(code, RULES, n=1)
            advice = f'did you mean "{close[0]}"?' if close else f"the codes are {', '.join(RULES)}"
            return code, f'no check has the code "{code}"; {advice}'
    return None


def ignored_codes(settings: Settings) -> tuple[str, ...]:
    """Return the codes that the settings switch off. Raises if one of them does not exist."""
    unknown = unknown_code(settings.ignored_checks)
    if unknown:
        code, message = unknown
        raise settings.error(code, message)
    return settings.ignored_checks


def unchecked_evaluators_note(document: Document) -> str:
    """Return a note to show with the result, if the set's evaluators could not be checked."""
    workspace = document.workspace
    if workspace.evaluators or not document.context.evaluator_ids:
        return ""
    if workspace.can_look_up_evaluators(workspace.agent()):
        return ""
    return "Its evaluators were not checked: there is no evaluators folder beside the set's folder."
