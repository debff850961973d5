"""What a check finds, and the edits that would mend it."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from evalset._base.text import shorten
from evalset._json.style import INLINE
from evalset._json.values import Json, JsonPath
from evalset._json.write import write
from evalset._model.case_view import topic_of
from evalset._model.keys import RESPONSE_KEY, evaluator_at

Severity: TypeAlias = Literal["error", "warning"]
RULES: dict[str, Severity] = {}  # by code; docs/checks.md gives the reason for each


def declare_rules(errors: str = "", warnings: str = "") -> None:
    """Each module of checks declares the codes that it adds, separated by spaces."""
    RULES.update(dict.fromkeys(errors.split(), "error"))
    RULES.update(dict.fromkeys(warnings.split(), "warning"))


class Edit(NamedTuple):
    kind: Literal["put", "remove", "rename", "drop repeats", "recode"]
    path: JsonPath = ()
    value: Json = None  # what is put, or the key's new name


class Fix(NamedTuple):
    title: str  # in the imperative, such as "give it a new id"
    edits: tuple[Edit, ...]
    is_certain: bool = True  # it has one possible meaning, so it may be applied unseen


class Problem(NamedTuple):
    code: str
    path: JsonPath  # within the case, the header or `file`
    message: str
    fix: Fix | None = None
    explains: JsonPath | None = None  # later errors at this path would only repeat this one
    file: Path | None = None  # an evaluator's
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
    return Fix(title, (Edit("put", path, value),), is_certain)


def rename(path: JsonPath, key: str, *, is_certain: bool = True) -> Fix:
    return Fix(f"rename it to {quoted(key)}", (Edit("rename", path, key),), is_certain)


def quoted(value: Json) -> str:
    return f'"{shorten(value)}"' if isinstance(value, str) else shorten(write(value, INLINE))


_NUMBERED = {
    "conversationHistory": "exchange",
    "messages": "message",
    "agentResponse": "expected message",
    RESPONSE_KEY: "expected message",
}


def place_in_case(path: JsonPath) -> str:
    """Such as "exchange 2". Empty for the case as a whole."""
    for step, following in zip(path, (*path[1:], None), strict=False):
        if step == "currentUserPrompt":
            return "prompt"
        if step in _NUMBERED and isinstance(following, int):
            return f"{_NUMBERED[str(step)]} {following + 1}"
    if evaluator_at(path) is not None:
        return f"criteria for {quoted(path[1])}"
    return ""


# These tell of something absent, which is no news beside the error that made it so.
_AFTER_EFFECTS = {"empty-prompt", "empty-expectation", "no-evaluator", "no-behavior"}
_WHOLE_PARTS = ("conversation", "inputs", "criteria", "output")


def deduplicate(problems: Iterable[Problem], ignored: Collection[str]) -> list[Problem]:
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
            kept.setdefault((problem.file, path, problem.message), _with_removal_fix(problem))
    return list(kept.values())


def _accounts_for(fault: JsonPath, absence: JsonPath) -> bool:
    is_whole_part = topic_of(fault[-1]) in _WHOLE_PARTS or fault[-1] in ("messages", RESPONSE_KEY)
    return is_whole_part or fault[: len(absence)] == absence


def _with_removal_fix(problem: Problem) -> Problem:
    """The editor has no row for a key that UiPath ignores, so a fix is the way to remove it."""
    path = problem.path
    is_dead_key = problem.code in ("unused-key", "ignored-key") and isinstance(path[-1], str)
    if problem.fix or not is_dead_key:
        return problem
    return problem._replace(fix=Fix(f"remove {quoted(path[-1])}", (Edit("remove", path),), False))
