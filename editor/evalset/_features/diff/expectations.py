"""Comparing what a case expects, evaluator by evaluator.

Legacy has one expectation and v1 a copy for each evaluator, so copies that changed alike are
reported once.
"""

from collections.abc import Collection, Iterator
from functools import partial
from typing import NamedTuple

from evalset._features.diff.changes import Entry, Place, Revert
from evalset._features.diff.comparison import Comparison, key_facts, put
from evalset._features.diff.splices import Splice, in_lists
from evalset._features.diff.turns import compare_turns
from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, get_at, without
from evalset._model.case_view import CaseView, Turn
from evalset._model.equivalence import equal
from evalset._model.expectations import CASE_ITSELF, Copies, Copy
from evalset._model.keys import RESPONSE_KEY, evaluator_at
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import as_list


class Side(NamedTuple):
    view: CaseView
    evaluator_ids: Collection[str]  # of its set

    @property
    def criteria(self) -> JsonObject:
        return self.view.criteria.entries


class _Group(NamedTuple):
    """Owners whose copies agree in the earlier version, and in the later."""

    place: Place
    old: Copy | None
    new: Copy | None
    paths: list[JsonPath]  # where the later copies are, or would be


def compare_expectations(
    comparison: Comparison, before: Side, after: Side, need_output: Collection[str]
) -> None:
    """`need_output`: the evaluators that are known to read an expected output."""
    if comparison.across:
        legacy, v1 = (before, after) if before.view.format == "legacy" else (after, before)
        running = [each for each in v1.criteria if each in v1.evaluator_ids]
        owners = _output_owners_across(v1, running, need_output)
        if not legacy.evaluator_ids and not v1.view.output.groups:
            owners = []  # with no evaluator to hold it, the SDK loses it
            for copies in (legacy.view.output, legacy.view.response):
                comparison.ignored.update([str(copies.path[0])] if copies.value else [])
        behaviors = _owned(v1.view.behavior)
        speakers = [each for each in running if each in behaviors]
        if not speakers or (CASE_ITSELF in behaviors and behaviors[CASE_ITSELF].value):
            speakers.append(CASE_ITSELF)
    else:
        running = [each for each in after.criteria if each in before.criteria]
        owners, speakers = (
            [each for each in (*running, CASE_ITSELF) if each in _owned(old) or each in _owned(new)]
            for old, new in (
                (before.view.output, after.view.output),
                (before.view.behavior, after.view.behavior),
            )
        )
        if after.view.format == "legacy":
            owners = [CASE_ITSELF]
    sides = (before, after)
    sources = [{each: _source(comparison, side.view, each) for each in owners} for side in sides]
    for group in _groups("response", sides, sources):
        _compare_responses(comparison, group, before.view, after.view)
    for group in _groups("output", sides, sources):
        _compare_outputs(comparison, group, before.view, after.view)
    sources = [
        {each: each if side.view.format == "v1" else CASE_ITSELF for each in speakers}
        for side in sides
    ]
    for group in _groups("behavior", sides, sources):
        _compare_behaviors(comparison, group)


def _owned(copies: Copies) -> dict[str, Copy]:
    return {copy.owner: copy for group in copies.groups for copy in group}


def _output_owners_across(v1: Side, running: list[str], need_output: Collection[str]) -> list[str]:
    """A copy that no evaluator reads makes no difference, nor does the lack of one."""
    outputs = _owned(v1.view.output)
    owners = [
        each for each in running if each in outputs or each in need_output or not v1.criteria[each]
    ]
    return owners or [CASE_ITSELF]


def _source(comparison: Comparison, view: CaseView, owner: str) -> str:
    """Whose expected output an evaluator is given."""
    outputs = _owned(view.output)
    if owner not in outputs:
        return CASE_ITSELF
    is_outranked = outputs[owner].path[-1] != "expectedOutput" and CASE_ITSELF in outputs
    return CASE_ITSELF if is_outranked and comparison.across else owner


def _groups(what: str, sides: tuple[Side, Side], sources: list[dict[str, str]]) -> Iterator[_Group]:
    held = [
        {
            copy.owner: (number, copy)
            for number, group in enumerate(getattr(side.view, what).groups)
            for copy in group
        }
        for side in sides
    ]
    found: dict[tuple[int, int], list[tuple[str, Copy | None, Copy | None]]] = {}
    for owner in sources[0]:
        old_number, old = held[0].get(sources[0][owner], (-1, None))
        new_number, new = held[1].get(sources[1][owner], (-1, None))
        found.setdefault((old_number, new_number), []).append((owner, old, new))
    for members in sorted(found.values(), key=lambda group: min(each[0] for each in group)):
        _, old, new = members[0]
        place = Place(
            what, owners=tuple(sorted(each[0] for each in members)) if len(found) > 1 else ()
        )
        copies = filter(None, (later or earlier for _, earlier, later in members))
        if old or new:
            yield _Group(place, old, new, list(dict.fromkeys(copy.path for copy in copies)))


def _turns(view: CaseView, copy: Copy | None) -> list[Turn]:
    if copy is None:
        return []
    if copy.path == view.response.path:
        return view.expected
    dialect = view.response_dialect
    return [
        Turn("expected", at, (*copy.path, at), raw, dialect.read(raw, "expected"), dialect)
        for at, raw in enumerate(as_list(copy.value, "the expected response"))
    ]


def _compare_responses(
    comparison: Comparison, group: _Group, before: CaseView, after: CaseView
) -> None:
    place, old, new, paths = group
    olds, news = _turns(before, old), _turns(after, new)
    dialect = (after if new else before).response_dialect
    holders = [path[:1] if dialect is LEGACY_MESSAGES else path for path in paths]

    def splicer(splice: Splice, case: Json) -> Json:
        if old is None and len(news) == 1:
            return put(ABSENT, holders, case)
        return in_lists(paths, 0, splice, case if new else put([], paths, case))

    if olds or news:
        compare_turns(comparison, place, olds, news, dialect, splicer)
        return
    empty = Entry("messages", [])
    if old and new:
        comparison.same(place, empty)
    else:
        revert = partial(put, [], paths) if old else partial(put, ABSENT, holders)
        comparison.differ(place, empty if old else None, empty if new else None, paths[0], revert)


def _compare_outputs(
    comparison: Comparison, group: _Group, before: CaseView, after: CaseView
) -> None:
    place, old, new, paths = group
    olds, news = _output(comparison, before, old), _output(comparison, after, new)
    only = None if old and new else old or new
    is_all = only is not None and _is_empty(before if old else after, only)
    if is_all and comparison.across:  # legacy must have {}, where v1 may have nothing
        criteria = Side(before if before.format == "v1" else after, ()).criteria
        is_all = not all(criteria.values())  # an evaluator falls back on its default

    def revert(key: str, _: object) -> Revert:
        return partial(put, olds.get(key, ABSENT), [(*path, key) for path in paths])

    if isinstance(olds, dict) and isinstance(news, dict) and not is_all:
        comparison.compare(place, key_facts(olds), key_facts(news), revert, paths[0])
    elif old and new and equal(olds, news):
        comparison.same(place, Entry("", news))
    else:
        entries = Entry("", olds) if old else None, Entry("", news) if new else None
        earlier = get_at(before.raw, old.path) if old else ABSENT
        comparison.differ(place, *entries, paths[0], partial(put, earlier, paths))


def _is_empty(view: CaseView, output: Copy) -> bool:
    return get_at(view.raw, output.path) == {} and not _has_legacy_response(view)


def _has_legacy_response(view: CaseView) -> bool:
    return view.response_dialect is LEGACY_MESSAGES and bool(view.response.groups)


def _output(comparison: Comparison, view: CaseView, copy: Copy | None) -> Json:
    """An expected output, less the response."""
    output = copy.value if copy else {}
    is_overwritten = isinstance(output, dict) and RESPONSE_KEY in output
    if comparison.across and is_overwritten and _has_legacy_response(view):
        comparison.ignored.add(f"expectedOutput.{RESPONSE_KEY}")
        return without(output, RESPONSE_KEY)
    return output


def _compare_behaviors(comparison: Comparison, group: _Group) -> None:
    place, old, new, paths = group
    # A legacy evaluator scores 0 if its criteria lack the key, and an empty text will do.
    counts_empty = not (comparison.across or (old and new)) and any(map(evaluator_at, paths))
    earlier, later = (
        Entry("", copy.value, is_prose=copy.value != "")
        if copy and (copy.value != "" or counts_empty)
        else None
        for copy in (old, new)
    )
    if earlier and later and equal(earlier.value, later.value):
        comparison.same(place, later)
    elif earlier or later:
        revert = partial(put, old.value if old else ABSENT, paths)
        comparison.differ(place, earlier, later, paths[0], revert)
