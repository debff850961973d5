"""Comparing what a case expects, evaluator by evaluator.

Legacy has one expectation and v1 a copy for each evaluator, so copies with the same change are
reported once.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from evalset._features.diff.changes import Entry, Place, Revert
from evalset._features.diff.comparison import Comparison, key_facts, put
from evalset._features.diff.splices import Splice, in_lists
from evalset._features.diff.turns import compare_turns
from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, get_at, without
from evalset._model.case_view import CaseView, Turn
from evalset._model.equivalence import equal
from evalset._model.evaluators import Evaluator
from evalset._model.expectations import CASE_ITSELF, Copies, Copy
from evalset._model.keys import OUTPUT, RESPONSE_KEY, evaluator_at
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import as_list


class ComparedCase(NamedTuple):
    view: CaseView
    evaluator_ids: Collection[str]  # of its set
    evaluators: Mapping[str, Evaluator]  # those whose files were found

    @property
    def criteria(self) -> JsonObject:
        return self.view.criteria.entries


def running_in_both(before: ComparedCase, after: ComparedCase) -> list[Evaluator]:
    """The evaluators that score both versions of the case, if their files were found."""
    attached = (id for id in before.evaluator_ids if id in after.evaluator_ids)
    running = after.view.criteria.running(before.view.criteria.running(attached))
    return [after.evaluators[id] for id in running if id in after.evaluators]


class _EqualCopies(NamedTuple):
    """Evaluators whose copies are equal in the earlier version, and also in the later one."""

    place: Place
    old: Copy | None
    new: Copy | None
    paths: list[JsonPath]  # where the later copies are, or would be


def compare_expectations(comparison: Comparison, before: ComparedCase, after: ComparedCase) -> None:
    if comparison.across:
        legacy, v1 = (after, before) if before.view.traits.has_criteria else (before, after)
        running = [each for each in v1.criteria if each in v1.evaluator_ids]
        owners = _output_owners_across(v1, running)
        if not legacy.evaluator_ids and not v1.view.output.groups:
            owners = []  # without evaluators, the SDK drops the expected output
            for copies in (legacy.view.output, legacy.view.response):
                comparison.ignored.update([str(copies.path[0])] if copies.value else [])
        behaviors = _by_owner(v1.view.behavior)
        behavior_owners = [each for each in running if each in behaviors]
        if not behavior_owners or (CASE_ITSELF in behaviors and behaviors[CASE_ITSELF].value):
            behavior_owners.append(CASE_ITSELF)
    else:
        running = [each for each in after.criteria if each in before.criteria]
        outputs = _by_owner(before.view.output) | _by_owner(after.view.output)
        behaviors = _by_owner(before.view.behavior) | _by_owner(after.view.behavior)
        owners = [each for each in (*running, CASE_ITSELF) if each in outputs]
        behavior_owners = [each for each in (*running, CASE_ITSELF) if each in behaviors]
        if not after.view.traits.has_criteria:
            owners = [CASE_ITSELF]
    sides = (before, after)
    sources = [{each: _source(comparison, side.view, each) for each in owners} for side in sides]
    for group in _groups("response", sides, sources):
        _compare_responses(comparison, group, before.view, after.view)
    for group in _groups("output", sides, sources):
        _compare_outputs(comparison, group, before.view, after.view)
    sources = [
        {each: each if side.view.traits.has_criteria else CASE_ITSELF for each in behavior_owners}
        for side in sides
    ]
    for group in _groups("behavior", sides, sources):
        _compare_behaviors(comparison, group)


def _by_owner(copies: Copies) -> dict[str, Copy]:
    return {copy.owner: copy for group in copies.groups for copy in group}


def _output_owners_across(v1: ComparedCase, running: list[str]) -> list[str]:
    """Evaluators that neither have nor need an expected output are left out."""
    needed = {id for id, each in v1.evaluators.items() if OUTPUT in (each.criteria_keys or ())}
    needed.update(_by_owner(v1.view.output))
    return [each for each in running if each in needed or not v1.criteria[each]] or [CASE_ITSELF]


def _source(comparison: Comparison, view: CaseView, owner: str) -> str:
    """Whose expected output an evaluator is given."""
    outputs = _by_owner(view.output)
    if owner not in outputs:
        return CASE_ITSELF
    is_overridden = outputs[owner].path[-1] != OUTPUT and CASE_ITSELF in outputs
    return CASE_ITSELF if is_overridden and comparison.across else owner


def _groups(
    what: str, sides: tuple[ComparedCase, ComparedCase], sources: list[dict[str, str]]
) -> Iterator[_EqualCopies]:
    copies_of = [
        {
            copy.owner: (number, copy)
            for number, group in enumerate(getattr(side.view, what).groups)
            for copy in group
        }
        for side in sides
    ]
    found: dict[tuple[int, int], list[tuple[str, Copy | None, Copy | None]]] = {}
    for owner in sources[0]:
        old_number, old = copies_of[0].get(sources[0][owner], (-1, None))
        new_number, new = copies_of[1].get(sources[1][owner], (-1, None))
        found.setdefault((old_number, new_number), []).append((owner, old, new))
    for members in sorted(found.values(), key=lambda group: min(each[0] for each in group)):
        _, old, new = members[0]
        owners = tuple(sorted(each[0] for each in members))
        place = Place(what, owners=owners if len(found) > 1 else ())
        copies = filter(None, (later or earlier for _, earlier, later in members))
        if old or new:
            yield _EqualCopies(place, old, new, list(dict.fromkeys(copy.path for copy in copies)))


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
    comparison: Comparison, group: _EqualCopies, before: CaseView, after: CaseView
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
    comparison: Comparison, group: _EqualCopies, before: CaseView, after: CaseView
) -> None:
    place, old, new, paths = group
    olds, news = _output(comparison, before, old), _output(comparison, after, new)
    only = None if old and new else old or new
    as_whole = only is not None and _is_empty(before if old else after, only)
    if as_whole and comparison.across:  # legacy must have {}, where v1 may have nothing
        criteria = before.criteria.entries | after.criteria.entries  # legacy has none
        as_whole = not all(criteria.values())  # an evaluator falls back on its default

    def revert(key: str, _: object) -> Revert:
        return partial(put, olds.get(key, ABSENT), [(*path, key) for path in paths])

    if isinstance(olds, dict) and isinstance(news, dict) and not as_whole:
        comparison.compare(place, key_facts(olds), key_facts(news), revert, paths[0])
    elif old and new and equal(olds, news):
        comparison.same(place, Entry("", news))
    else:
        entries = Entry("", olds) if old else None, Entry("", news) if new else None
        earlier = get_at(before.raw, old.path) if old else ABSENT
        comparison.differ(place, *entries, paths[0], partial(put, earlier, paths))


def _is_empty(view: CaseView, output: Copy) -> bool:
    return get_at(view.raw, output.path) == {} and not view.has_legacy_response


def _output(comparison: Comparison, view: CaseView, copy: Copy | None) -> Json:
    """An expected output without the response."""
    output = copy.value if copy else {}
    is_overwritten = isinstance(output, dict) and RESPONSE_KEY in output
    if comparison.across and is_overwritten and view.has_legacy_response:
        comparison.ignored.add(f"expectedOutput.{RESPONSE_KEY}")
        return without(output, RESPONSE_KEY)
    return output


def _compare_behaviors(comparison: Comparison, group: _EqualCopies) -> None:
    place, old, new, paths = group
    # A legacy evaluator scores 0 if its criteria lack the key, but an empty text is enough.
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
