"""Matching the cases of one version of a set with those of another."""

import re
from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import TypeAlias

from evalset._document.state import Case
from evalset._json.values import Json, without
from evalset._model.case_view import CaseView, Turn, try_read_case
from evalset._model.criteria import CaseCriteria
from evalset._model.equivalence import CASE, fingerprint
from evalset._model.header import loaded_id

_Key: TypeAlias = Callable[[Case], Hashable]
_NUMBER = re.compile(r"\d+")


def pair_cases(earlier: Sequence[Case], later: Sequence[Case]) -> dict[int, int]:
    """Maps the position of each later case to its earlier position, if it has one.

    A GUID identifies a case. Other ids may have been renumbered, and names such as "Test 3"
    with them, so the content is compared too. Each pass is linear, and sees only unpaired cases.
    """
    pairs: dict[int, int] = {}
    olds, news = dict(enumerate(earlier)), dict(enumerate(later))

    def pair_by(*keys: _Key, only: _Key = bool) -> None:
        waiting: dict[Hashable, deque[int]] = {}
        for at, case in olds.items() if news else ():
            if only(case):
                waiting.setdefault(tuple(key(case) for key in keys), deque()).append(at)
        for at, case in list(news.items()) if waiting else ():
            if found := waiting.get(tuple(key(case) for key in keys)):
                pairs[at] = found.popleft()
                del olds[pairs[at]], news[at]

    old_ids, new_ids = Counter(map(_id, earlier)), Counter(map(_id, later))
    id_counts = old_ids | new_ids
    pair_by(_id, only=lambda case: id_counts[_id(case)] == 1 and _has_guid(case))
    pair_by(lambda case: case.node.text)
    if len(olds) == len(news) == 1:
        pair_by(_id)
    if not (olds and news):
        return pairs

    name_counts = Counter(map(_name_pattern, earlier)) | Counter(map(_name_pattern, later))

    def has_distinct_name(case: Case) -> bool:
        return name_counts[_name_pattern(case)] == 1

    pair_by(_id, _name, only=has_distinct_name)
    content = cache(_content)
    for body in (content, cache(_inputs)):
        for keys in ((_id, _name), (_name,), (_id,), (_id_pattern, _name_pattern)):
            pair_by(*keys, body)
    changes = ((_id(earlier[old]), _id(later[new])) for new, old in pairs.items())
    if any(old != new and (old in new_ids or new in old_ids) for old, new in changes):
        pair_by(_name, only=has_distinct_name)  # ids were reused, so they prove nothing
        pair_by(_id_pattern, content)
    else:
        pair_by(_id, _name)
        pair_by(_id)
    return pairs


def may_be_replaced(old: Case, new: Case) -> bool:
    """Whether a pair shares only a numbered id, which another case may have taken over."""
    if not old.id[-1:].isdigit() or _has_guid(old) or _inputs(old) == _inputs(new):
        return False
    return old.name != new.name or (old.name[-1:].isdigit() and _outputs(old) != _outputs(new))


def _id(case: Case) -> str:
    return loaded_id(case.id)


def _has_guid(case: Case) -> bool:
    """Only a GUID is lower-cased on loading. One with no letters was numbered by hand."""
    return loaded_id(case.id.upper()) != case.id.upper()


def _name(case: Case) -> str:
    return case.name


def _id_pattern(case: Case) -> str:
    return _NUMBER.sub("0", case.id)


def _name_pattern(case: Case) -> str:
    return _NUMBER.sub("0", case.name)


def _content(case: Case) -> str:
    value = case.node.peek()
    return fingerprint(without(value, "id", "name") if isinstance(value, dict) else value, CASE)


def _inputs(case: Case) -> str:
    """The same in both formats, and whichever evaluators are attached. So is `_outputs`."""
    view = _view(case)
    return _summary(view.inputs, view.input_turns) if view else _content(case)


def _outputs(case: Case) -> str:
    view = _view(case)
    return _summary(view.output.value, view.expected) if view else _content(case)


def _summary(value: Json, turns: list[Turn]) -> str:
    return fingerprint([value or {}, [turn.message.text for turn in turns]])


def _view(case: Case) -> CaseView | None:
    value = case.node.peek()
    return try_read_case(value, "v1" if CaseCriteria(value).entries else "legacy")
