"""One finding for each fault: a misspelt key is not also reported as a missing one."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from evalset._features.check.problem import Edit, Fix, Problem, quoted
from evalset._formats.keys import RESPONSE_KEY, snake
from evalset._json.values import JsonPath

# These tell of something absent, which is no news beside the error that made it so.
_AFTER_EFFECTS = {"empty-prompt", "empty-expectation", "no-evaluator", "no-behavior"}
_WHOLE_PARTS = {"conversational_inputs", "conversational_expected_output", "inputs", "messages"}
_WHOLE_PARTS |= {"evaluation_criterias", "expected_output", RESPONSE_KEY}


def sifted(problems: Iterable[Problem], ignored: Collection[str]) -> list[Problem]:
    explained: set[JsonPath] = set()
    faulty: list[JsonPath] = []
    kept: dict[object, Problem] = {}
    for problem in problems:
        path = problem.path
        if problem.file is None and path in explained:
            continue
        if problem.code in _AFTER_EFFECTS and any(_accounts_for(each, path) for each in faulty):
            continue
        if problem.explains is not None:
            explained.add(problem.explains)
        if problem.severity == "error" and path:
            faulty.append(problem.explains or path)
        if problem.code not in ignored:
            kept.setdefault((problem.file, path, problem.message), _with_way_out(problem))
    return list(kept.values())


def _accounts_for(fault: JsonPath, absence: JsonPath) -> bool:
    return fault[: len(absence)] == absence or snake(str(fault[-1])) in _WHOLE_PARTS


def _with_way_out(problem: Problem) -> Problem:
    """The editor has no row for a key that UiPath ignores, so a fix is the way to remove it."""
    path = problem.path
    is_dead_key = problem.code in ("unused-key", "ignored-key") and isinstance(path[-1], str)
    if problem.fix or not is_dead_key:
        return problem
    return problem._replace(fix=Fix(f"remove {quoted(path[-1])}", (Edit("remove", path),), False))
