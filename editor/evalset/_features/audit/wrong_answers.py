"""Wrong answers for a case. Each changes something that one of its evaluators reads."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from evalset._features.audit import value_changes
from evalset._features.audit.answer import Answer, has_reply, is_within
from evalset._features.audit.checks import Check
from evalset._features.audit.wrong_calls import with_extra_call, with_wrong_argument, without_call
from evalset._json.values import ABSENT, Json, JsonPath, get_at, remove_at, set_at, walk
from evalset._model.equivalence import fingerprint
from evalset._model.evaluator_kinds import SEARCH_TEXT
from evalset._model.keys import RESPONSE_KEY

Change: TypeAlias = Literal[
    "none",
    "empty",
    "nonsense",
    "number",
    "negation",
    "wrong-field",
    "missing-field",
    "dropped-call",
    "extra-call",
    "wrong-argument",
    "other-case",
    "near-miss",
]
CALL_CHANGES: dict[Change, Callable[[Answer, Sequence[Check]], Answer | None]] = {
    "dropped-call": without_call,
    "extra-call": with_extra_call,
    "wrong-argument": with_wrong_argument,
}
# An agent may give these a new value in each run, so another value need not be wrong.
_GENERATED = re.compile(r"(?i:^(id|uuid|guid|timestamp)$)|[a-z]At$|_at$")
_COMPARED_LENGTH = 300
_CLEARLY_DIFFERENT = 0.5  # the most that two texts may have in common


class Attempt(NamedTuple):
    change: Change
    answer: Answer
    path: JsonPath = ()  # of the changed value, if there is only one


def wrong_answers(
    right: Answer, checks: Sequence[Check], others: Iterable[Answer]
) -> list[Attempt]:
    """`others` are the right answers of some other cases."""
    groups = _read_values(right.output, checks)
    attempts = [*_whole_changes(right, groups, checks), *_single_changes(right, groups)]
    for change, make in CALL_CHANGES.items():
        if answer := make(right, checks):
            attempts.append(Attempt(change, answer))
    if groups and (other := _clearly_different(right, others, checks)):
        attempts.append(Attempt("other-case", other))
    attempts.sort(key=lambda each: each.change == "near-miss")  # a sure duplicate is kept
    distinct: dict[str, Attempt] = {}
    for attempt in (Attempt("none", right), *attempts):
        distinct.setdefault(fingerprint(list(attempt.answer)), attempt)
    return list(distinct.values())[1:]


class _Group(NamedTuple):
    """Values of the output that the same evaluators read."""

    checks: list[Check]
    paths: list[JsonPath]


def _values(output: Json) -> Iterator[tuple[JsonPath, Json]]:
    """What the output says. In a chat that is its text, and not its roles or types."""
    chat = RESPONSE_KEY if has_reply(output) else None
    for path, value in walk(output):
        if isinstance(value, dict | list | None) or value == "":
            continue
        if path[:1] == (chat,):
            is_content = path[-2:] == ("data", "inline") and len(path) == 6
        elif path[:1] == ("messages",) and get_at(output, (*path[:2], "type")):  # LangChain's
            is_content = path[1:] == (len(output["messages"]) - 1, "content")
        else:
            is_content = True
        if is_content:
            yield path, value


def _reads(check: Check, path: JsonPath, value: Json) -> bool:
    if check.is_negated or not any(is_within(path, parent) for parent in check.paths):
        return False
    if check.key == SEARCH_TEXT:  # it is there for the value that has its text
        return str(check.criterion).lower() in str(value).lower()
    # Where its expectation has no such value, it compares nothing.
    return check.expected_output is None or get_at(check.expected_output, path) is not None


def _read_values(output: Json, checks: Sequence[Check]) -> list[_Group]:
    groups: dict[tuple[str, ...], _Group] = {}
    for path, value in _values(output):
        if readers := [check for check in checks if _reads(check, path, value)]:
            ids = tuple(check.evaluator.id for check in readers)
            groups.setdefault(ids, _Group(readers, [])).paths.append(path)
    if not groups and (lost := [check for check in checks if misses_target(check)]):
        return [_Group(lost, [path for path, _ in _values(output)])]
    return list(groups.values())


def has_unread_text(right: Answer, checks: Sequence[Check]) -> bool:
    """Does the case expect a reply whose text no evaluator reads?"""
    read = [path for group in _read_values(right.output, checks) for path in group.paths]
    texts = [path for path, _ in _values(right.output) if path[:1] == (RESPONSE_KEY,)]
    return bool(texts) and not set(texts) & set(read)


def misses_target(check: Check) -> bool:
    """Is it meant to compare the output, but its target key is not in what it expects?"""
    expected = check.expected_output
    return bool(expected) and any(get_at(expected, p, ABSENT) is ABSENT for p in check.paths)


def _whole_changes(
    right: Answer, groups: Sequence[_Group], checks: Sequence[Check]
) -> Iterator[Attempt]:
    output = right.output
    if groups:
        empty: Json = {RESPONSE_KEY: []} if has_reply(output) else {}
        yield Attempt("empty", Answer(empty))
    for path in (path for group in groups for path in group.paths):
        if text := value_changes.as_nonsense(get_at(output, path)):
            output = set_at(output, path, text)
    yield Attempt("nonsense", right._replace(output=output))
    targets = (check.paths[0] for check in checks if check.passes_without_target)
    for path in targets:
        is_field = isinstance(path[-1], str) and path[0] != RESPONSE_KEY
        if is_field and get_at(right.output, path) is not None:
            yield Attempt("missing-field", right._replace(output=remove_at(right.output, path)))
            break


def _single_changes(right: Answer, groups: Sequence[_Group]) -> Iterator[Attempt]:
    for checks, paths in groups:
        # A reply's last text is its answer. Earlier ones only announce calls.
        texts = [path for path in paths if path[:1] == (RESPONSE_KEY,)][-1:]
        fields = [path for path in paths if path[:1] != (RESPONSE_KEY,)]
        fields = [path for path in fields if not (path and _GENERATED.search(str(path[-1])))]
        changes: list[tuple[Change, Callable[[Json], Json], list[JsonPath]]] = [
            ("number", value_changes.with_other_number, texts + fields),
            ("negation", value_changes.negated, texts + fields),
            ("wrong-field", value_changes.as_nonsense, fields),
            ("near-miss", value_changes.as_near_miss, _untested(right.output, texts + fields)),
        ]
        columns = [check.evaluator.csv_columns for check in checks]
        if all(columns):
            cells = (partial(value_changes.with_other_cell, columns=each) for each in columns)
            changes = [("wrong-field", change, fields) for change in cells]
        for name, change, candidates in changes:
            for path in candidates:
                if (value := change(get_at(right.output, path))) is not None:
                    output = set_at(right.output, path, value)
                    yield Attempt(name, right._replace(output=output), path)
                    break


def _untested(output: Json, paths: Sequence[JsonPath]) -> list[JsonPath]:
    """The values that get no small change that is surely wrong, with the longest first."""
    values = {path: get_at(output, path) for path in paths}
    untested = (path for path, value in values.items() if value_changes.negated(value) is None)
    return sorted(untested, key=lambda path: -len(str(values[path])))


def _clearly_different(
    right: Answer, others: Iterable[Answer], checks: Sequence[Check]
) -> Answer | None:
    readers = [check for check in checks if not (check.is_negated or check.evaluator.csv_columns)]
    parents = [path for check in readers for path in check.paths]
    facts = [str(check.criterion).lower() for check in readers if check.key == SEARCH_TEXT]

    def words(answer: Answer) -> str:
        read = (v for path, v in _values(answer.output) if any(is_within(path, p) for p in parents))
        return " ".join(map(str, read)).lower()

    mine = words(right)
    for other in others:
        theirs = words(other)
        if not (mine and theirs) or theirs in mine or mine in theirs:
            continue
        matcher = SequenceMatcher(None, mine[:_COMPARED_LENGTH], theirs[:_COMPARED_LENGTH], False)
        if not any(fact in theirs for fact in facts) and matcher.ratio() < _CLEARLY_DIFFERENT:
            return other
    return None
