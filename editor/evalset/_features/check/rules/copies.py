"""Copies of a v1 case's expected answer that disagree, so that no answer matches them all.

Copies often differ on purpose: each evaluator may read other fields, and a judge may get other
words. So a difference is reported only if both evaluators compare that value.
"""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import Problem, Problems, declare_rules, put, quoted
from evalset._json.values import ABSENT, Json, JsonPath, get_at
from evalset._model.answer_reader import Reply, read_expected_reply
from evalset._model.equivalence import equal, fingerprint
from evalset._model.evaluators import Evaluator, target_path
from evalset._model.keys import OUTPUT, RESPONSE_KEY, actual_key, get_field
from evalset._model.tool_names import tool_key

_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_WORDS_OF_CONTEXT = 2


class _ReadCopy(NamedTuple):
    """One copy of the expected output, and the evaluator that reads it."""

    path: JsonPath
    value: Json
    reader: Evaluator | None  # None for the case's own copy, if no evaluator reads it

    @property
    def is_judged(self) -> bool:
        return self.reader is not None and self.reader.is_judge

    @property
    def is_literal(self) -> bool:
        return self.reader is not None and self.reader.compares_json

    @property
    def refuses_extras(self) -> bool:
        """Tell whether an answer with more keys or items than this copy fails."""
        return self.reader is not None and self.reader.is_exact

    @property
    def targets(self) -> list[JsonPath]:
        """The paths that the evaluator compares. An empty path means the whole output."""
        listed = self.reader.targets if self.reader else []
        return [target_path(target) for target in listed] or [()]

    def compares(self, path: JsonPath) -> bool:
        return any(path[: len(target)] == target for target in self.targets)


class _DifferentValues(NamedTuple):
    path: JsonPath  # within the expected output
    first: Json
    second: Json


def conflicting_copies(checked: CheckedCase) -> Problems:
    view = checked.view
    if view is None or not checked.traits.has_criteria:
        return
    if not (view.response.differ or view.output.differ):
        return
    for first, second in combinations(_copies(checked), 2):
        for conflict in _conflicts_between(first, second):
            if first.compares(conflict.path) and second.compares(conflict.path):
                yield _problem(first, second, conflict)
                return


def _copies(checked: CheckedCase) -> list[_ReadCopy]:
    copies = []
    may_read_own = False  # whether any evaluator may read the case's own copy
    for evaluator_id in checked.running_ids():
        evaluator = checked.context.known_evaluators.get(evaluator_id)
        if evaluator is None:
            may_read_own = True
        elif evaluator.reads_output:
            path, value, source = checked.criteria.expectation(evaluator, OUTPUT)
            if source == "case":
                may_read_own = True
            if source in ("criteria", "case") and not evaluator.is_on("negated"):
                copies.append(_ReadCopy(path, value, evaluator))
    own = get_field(checked.case, OUTPUT)
    if own and not may_read_own:
        copies.append(_ReadCopy((actual_key(checked.case, OUTPUT),), own, reader=None))
    return copies


def _conflicts_between(first: _ReadCopy, second: _ReadCopy) -> Iterator[_DifferentValues]:
    left, right = first.value, second.value
    if get_at(left, (RESPONSE_KEY,)) and get_at(right, (RESPONSE_KEY,)):
        is_literal = first.is_literal and second.is_literal
        left = {**left, RESPONSE_KEY: _reply_parts(read_expected_reply(left), is_literal)}
        right = {**right, RESPONSE_KEY: _reply_parts(read_expected_reply(right), is_literal)}
    yield from _conflicts(left, right, (), first, second)


def _reply_parts(reply: Reply, is_literal: bool) -> Json:
    """Reduce a reply to its texts and calls. Same answer and judges may get only its last text."""
    calls = [{"name": tool_key(call.name), "input": call.arguments} for call in reply.calls]
    if is_literal:
        return {"text": reply.texts, "calls": calls}
    return {"text": reply.texts[-1:], "calls": sorted(calls, key=fingerprint)}


def _conflicts(
    left: Json, right: Json, path: JsonPath, first: _ReadCopy, second: _ReadCopy
) -> Iterator[_DifferentValues]:
    """Compare `left` and `right`, which are the values at `path` in `first` and `second`."""
    if isinstance(left, dict) and isinstance(right, dict):
        steps: list[str] | range = list(left | right)
    elif isinstance(left, list) and isinstance(right, list):
        steps = range(max(len(left), len(right)))
    else:
        if _contradict(left, right, first, second):
            yield _DifferentValues(path, left, right)
        return
    for step in steps:
        left_child = get_at(left, (step,), ABSENT)
        right_child = get_at(right, (step,), ABSENT)
        yield from _conflicts(left_child, right_child, (*path, step), first, second)


def _contradict(left: Json, right: Json, first: _ReadCopy, second: _ReadCopy) -> bool:
    """Tell whether no answer can match both values."""
    if left is ABSENT:
        return first.refuses_extras and second.is_literal and right is not None
    if right is ABSENT:
        return second.refuses_extras and first.is_literal and left is not None
    if equal(left, right):
        return False
    if not (isinstance(left, str | int | float) and isinstance(right, str | int | float)):
        return False  # Other checks report a copy of the wrong shape.
    if first.is_judged or second.is_judged:
        # A judge accepts other words, so only booleans and numbers can disagree.
        if isinstance(left, bool) and isinstance(right, bool):
            return True
        left_numbers, right_numbers = _numbers_in(left), _numbers_in(right)
        one_includes_other = left_numbers <= right_numbers or right_numbers <= left_numbers
        return not one_includes_other
    return _loose_text(left) != _loose_text(right)


def _numbers_in(value: Json) -> set[float]:
    return {float(number.replace(",", "")) for number in _NUMBER.findall(str(value))}


def _loose_text(value: Json) -> str:
    """Write a value as plain text. Exact match compares text, and by default ignores capitals."""
    text = " ".join(str(value).casefold().split())
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)  # "5.0" becomes "5"


def _problem(first: _ReadCopy, second: _ReadCopy, conflict: _DifferentValues) -> Problem:
    assert first.reader is not None
    left, right = _excerpts(conflict.first, conflict.second)
    place = _place(conflict.path)
    expects = f"{quoted(first.reader.name)} expects {left}{place}"
    if second.reader is None:
        message = f'{expects}, so the case\'s own "{OUTPUT}" with {right} is never used'
    else:
        message = f"{expects}, but {quoted(second.reader.name)} expects {right}"
        message += ", so no answer is right for both"
    fix = None
    if first.targets == second.targets:
        title = f"expect what {quoted(first.reader.name)} expects"
        fix = put(second.path, first.value, title, is_certain=False)
    return Problem("conflicting-copies", second.path, f"{message}; make them agree", fix)


def _place(path: JsonPath) -> str:
    if path[:2] == (RESPONSE_KEY, "calls"):
        return " in a tool call"
    if not path or path[0] == RESPONSE_KEY:
        return ""
    return f" in {quoted('.'.join(map(str, path)))}"


def _excerpts(left: Json, right: Json) -> list[str]:
    """Quote two values. Long texts start shortly before their first difference."""
    if not (isinstance(left, str) and isinstance(right, str)):
        return ["nothing" if value is ABSENT else quoted(value) for value in (left, right)]
    left_words, right_words = left.split(), right.split()
    same_words = 0
    for left_word, right_word in zip(left_words, right_words, strict=False):
        if left_word != right_word:
            break
        same_words += 1
    start = max(same_words - _WORDS_OF_CONTEXT, 0)
    dots = "…" if start else ""
    return [quoted(dots + " ".join(words[start:])) for words in (left_words, right_words)]


declare_rules(warnings="conflicting-copies")
CHECKS = (conflicting_copies,)
