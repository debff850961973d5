"""What a check finds, and the edits that would fix it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from evalset._base import text
from evalset._json.style import INLINE
from evalset._json.values import Json, JsonObject, JsonPath
from evalset._json.write import write
from evalset._model.case_view import topic_of
from evalset._model.keys import RESPONSE_KEY, evaluator_at

Severity: TypeAlias = Literal["error", "warning"]
RULES: dict[str, Severity] = {}  # by code. docs/checks.md gives the reason for each rule.


def declare_rules(errors: str = "", warnings: str = "") -> None:
    """Register the codes that a module of checks adds. Separate them with spaces."""
    RULES.update(dict.fromkeys(errors.split(), "error"))
    RULES.update(dict.fromkeys(warnings.split(), "warning"))


class FixEdit(NamedTuple):
    kind: Literal["put", "remove", "rename", "drop repeats", "recode"]
    path: JsonPath = ()
    value: Json = None  # the new value, or the key's new name


class Fix(NamedTuple):
    title: str  # in the imperative, such as "give it a new id"
    edits: tuple[FixEdit, ...]
    is_certain: bool = True  # It has only one possible meaning, so it needs no review.
    outdated_code: Path | None = None  # an evaluator's file to update, in place of edits


class Problem(NamedTuple):
    code: str
    path: JsonPath  # within the case, the header or `file`
    message: str
    fix: Fix | None = None
    explains: JsonPath | None = None  # Later errors at this path would only repeat this one.
    file: Path | None = None  # set if the problem is in an evaluator file
    line: int | None = None  # in that file

    @property
    def severity(self) -> Severity:
        return RULES[self.code]

    @property
    def is_fixable(self) -> bool:
        return self.fix is not None and self.fix.is_certain


# A check yields None wherever it may be paused.
Problems: TypeAlias = Iterator[Problem | None]


def put(path: JsonPath, value: Json, title: str = "", *, is_certain: bool = True) -> Fix:
    title = title or f"set {quoted(path[-1])} to {quoted(value)}"
    return Fix(title, (FixEdit("put", path, value),), is_certain)


def rename(path: JsonPath, key: str, *, is_certain: bool = True) -> Fix:
    return Fix(f"rename it to {quoted(key)}", (FixEdit("rename", path, key),), is_certain)


def remove(path: JsonPath, *, is_certain: bool = True) -> Fix:
    return Fix(f"remove {quoted(path[-1])}", (FixEdit("remove", path),), is_certain)


def rewrite(old: JsonObject, new: JsonObject, title: str, *, is_certain: bool = True) -> Fix:
    """Make the fix that turns one version of a case into another."""
    edits = [FixEdit("remove", (key,)) for key in old if key not in new]
    edits += [
        FixEdit("put", (key,), value) for key, value in new.items() if value is not old.get(key)
    ]
    return Fix(title, tuple(edits), is_certain)


def did_you_mean(names: Sequence[str]) -> str:
    """Return the end of a message that suggests these names. It is empty if there are none."""
    return f"; did you mean {' or '.join(map(quoted, names))}?" if names else ""


def quoted(value: Json) -> str:
    return text.quoted(value) if isinstance(value, str) else text.shorten(write(value, INLINE))


# What a message calls one item of each list.
_ITEM_NAMES = {
    "conversationHistory": "exchange",
    "messages": "message",
    "agentResponse": "expected message",
    RESPONSE_KEY: "expected message",
}


def place_in_case(case: str, path: JsonPath) -> str:
    """Describe a path in words, such as "Late order, exchange 2"."""
    for step, next_step in zip_longest(path, path[1:]):
        if step == "currentUserPrompt":
            return f"{case}, prompt"
        if step in _ITEM_NAMES and isinstance(next_step, int):
            return f"{case}, {_ITEM_NAMES[str(step)]} {next_step + 1}"
    if evaluator_at(path) is not None:
        evaluator_id = path[1]
        return f"{case}, criteria for {quoted(evaluator_id)}"
    return case


# Hide these warnings when an error already explains the missing value.
_FOLLOW_UP_CODES = {"empty-prompt", "empty-expectation", "no-evaluator", "no-behavior"}
# An error in one of these parts of a case can explain any missing value.
_WHOLE_PARTS = ("conversation", "inputs", "criteria", "output")


def deduplicate(problems: Iterable[Problem], ignored: Collection[str]) -> list[Problem]:
    """Drop ignored problems, and those that an earlier one already explains."""
    explained: set[JsonPath] = set()
    error_paths: list[JsonPath] = []
    kept: dict[object, Problem] = {}
    for problem in problems:
        path = problem.path
        if problem.file is None and path in explained:
            continue
        if problem.code in _FOLLOW_UP_CODES and _is_caused_by_error(path, error_paths):
            continue
        if problem.explains is not None:
            explained.add(problem.explains)
        if problem.severity == "error" and path:
            error_paths.append(problem.explains or path)
        if problem.code not in ignored:
            identity = (problem.file, path, problem.message)
            kept.setdefault(identity, _with_removal_fix(problem))  # The first one stays.
    return list(kept.values())


def _is_caused_by_error(missing: JsonPath, error_paths: list[JsonPath]) -> bool:
    """Tell whether one of the errors can be the reason why a value is missing."""
    for path in error_paths:
        is_whole_part = topic_of(path[-1]) in _WHOLE_PARTS or path[-1] in ("messages", RESPONSE_KEY)
        is_inside_missing = path[: len(missing)] == missing
        if is_whole_part or is_inside_missing:
            return True
    return False


def _with_removal_fix(problem: Problem) -> Problem:
    """Offer to remove a key that UiPath ignores, because the editor has no row for it."""
    if problem.code in ("unused-key", "ignored-key") and isinstance(problem.path[-1], str):
        return problem._replace(fix=problem.fix or remove(problem.path, is_certain=False))
    return problem
