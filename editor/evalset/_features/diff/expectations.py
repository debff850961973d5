"""Comparing what a case expects, evaluator by evaluator.

Legacy has one expectation and v1 a copy for each evaluator, so copies with the same change are
reported once. A copy's "owner" is the id of its evaluator, or `CASE_ITSELF`.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from evalset._features.diff.changes import Entry, Place, Revert
from evalset._features.diff.comparison import Comparison, fields_by_key, put
from evalset._features.diff.splices import Splice, splice_lists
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
    """One version of a case, with the evaluators of its set."""

    view: CaseView
    evaluator_ids: Collection[str]
    evaluators: Mapping[str, Evaluator]  # those whose files were found

    @property
    def criteria(self) -> JsonObject:
        return self.view.criteria.entries


def legacy_and_v1(one: ComparedCase, other: ComparedCase) -> tuple[ComparedCase, ComparedCase]:
    """Order two cases of different formats so that the legacy one comes first."""
    return (other, one) if one.view.traits.has_criteria else (one, other)


def running_in_both(before: ComparedCase, after: ComparedCase) -> list[Evaluator]:
    """List the evaluators that score both versions of the case, if their files were found."""
    attached = (id for id in before.evaluator_ids if id in after.evaluator_ids)
    running_before = before.view.criteria.running_evaluators(attached)
    running = after.view.criteria.running_evaluators(running_before)
    return [after.evaluators[id] for id in running if id in after.evaluators]


class _EqualCopies(NamedTuple):
    """Evaluators whose copies are equal in the earlier version, and also in the later one."""

    place: Place
    old: Copy | None
    new: Copy | None
    paths: list[JsonPath]  # where the later copies are, or would be


class _Owners(NamedTuple):
    """The owners whose copies are compared."""

    of_output: list[str]  # This includes the expected response.
    of_behavior: list[str]


class _CopySources(NamedTuple):
    """The owner of the copy that an evaluator receives, in the earlier and the later version."""

    old: str
    new: str


def compare_expectations(comparison: Comparison, before: ComparedCase, after: ComparedCase) -> None:
    """Compare the expected response, output and behaviour."""
    if comparison.across_formats:
        owners = _owners_across_formats(comparison, before, after)
    else:
        owners = _owners_in_one_format(before, after)
    old, new = before.view, after.view

    sources = {}
    for owner in owners.of_output:
        old_source = _output_source(comparison, old, owner)
        sources[owner] = _CopySources(old_source, _output_source(comparison, new, owner))
    for group in _group_owners("response", old.response, new.response, sources):
        _compare_responses(comparison, group, old, new)
    for group in _group_owners("output", old.output, new.output, sources):
        _compare_outputs(comparison, group, old, new)

    sources = {
        owner: _CopySources(_behavior_source(old, owner), _behavior_source(new, owner))
        for owner in owners.of_behavior
    }
    for group in _group_owners("behavior", old.behavior, new.behavior, sources):
        _compare_behaviors(comparison, group)


def _owners_in_one_format(before: ComparedCase, after: ComparedCase) -> _Owners:
    candidates = [id for id in after.criteria if id in before.criteria] + [CASE_ITSELF]
    outputs = _by_owner(before.view.output) | _by_owner(after.view.output)
    behaviors = _by_owner(before.view.behavior) | _by_owner(after.view.behavior)
    if after.view.traits.has_criteria:
        output_owners = [owner for owner in candidates if owner in outputs]
    else:
        output_owners = [CASE_ITSELF]
    return _Owners(output_owners, [owner for owner in candidates if owner in behaviors])


def _owners_across_formats(
    comparison: Comparison, before: ComparedCase, after: ComparedCase
) -> _Owners:
    legacy, v1 = legacy_and_v1(before, after)
    running = [id for id in v1.criteria if id in v1.evaluator_ids]

    # Evaluators that neither have nor need an expected output are left out.
    needed = {id for id, each in v1.evaluators.items() if OUTPUT in (each.criteria_keys or ())}
    needed.update(_by_owner(v1.view.output))
    output_owners = [id for id in running if id in needed or not v1.criteria[id]]
    if not legacy.evaluator_ids and not v1.view.output.is_stored:
        output_owners = []  # Without evaluators, the SDK drops the expected output.
        for copies in (legacy.view.output, legacy.view.response):
            if copies.value:
                comparison.ignored.add(str(copies.path[0]))
    elif not output_owners:
        output_owners = [CASE_ITSELF]

    behaviors = _by_owner(v1.view.behavior)
    behavior_owners = [id for id in running if id in behaviors]
    if not behavior_owners or (CASE_ITSELF in behaviors and behaviors[CASE_ITSELF].value):
        behavior_owners.append(CASE_ITSELF)
    return _Owners(output_owners, behavior_owners)


def _by_owner(copies: Copies) -> dict[str, Copy]:
    found = {}
    for group in copies.groups:
        for copy in group:
            found[copy.owner] = copy
    return found


def _output_source(comparison: Comparison, view: CaseView, owner: str) -> str:
    """Return the owner of the expected output that an evaluator receives."""
    outputs = _by_owner(view.output)
    if owner not in outputs:
        return CASE_ITSELF
    # The case's own expected output overrides a copy whose key is in snake case.
    is_overridden = outputs[owner].path[-1] != OUTPUT and CASE_ITSELF in outputs
    return CASE_ITSELF if is_overridden and comparison.across_formats else owner


def _behavior_source(view: CaseView, owner: str) -> str:
    return owner if view.traits.has_criteria else CASE_ITSELF


def _group_owners(
    section: str, old_copies: Copies, new_copies: Copies, sources: dict[str, _CopySources]
) -> Iterator[_EqualCopies]:
    """Group the owners that have the same change, or the same unchanged value."""
    olds, news = _by_owner(old_copies), _by_owner(new_copies)
    old_numbers, new_numbers = _group_numbers(old_copies), _group_numbers(new_copies)
    groups: dict[tuple[int | None, int | None], list[str]] = {}
    for owner, source in sources.items():
        numbers = old_numbers.get(source.old), new_numbers.get(source.new)
        groups.setdefault(numbers, []).append(owner)

    for owners in sorted(groups.values(), key=min):
        paths = []
        for owner in owners:
            copy = news.get(sources[owner].new) or olds.get(sources[owner].old)
            if copy and copy.path not in paths:
                paths.append(copy.path)
        first = sources[owners[0]]
        old, new = olds.get(first.old), news.get(first.new)
        if old or new:
            named_owners = tuple(sorted(owners)) if len(groups) > 1 else ()
            yield _EqualCopies(Place(section, owners=named_owners), old, new, paths)


def _group_numbers(copies: Copies) -> dict[str, int]:
    """Give each owner a number, which is the same for owners whose copies are equal."""
    numbers = {}
    for number, group in enumerate(copies.groups):
        for copy in group:
            numbers[copy.owner] = number
    return numbers


def _response_turns(view: CaseView, copy: Copy | None) -> list[Turn]:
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
    old_turns, new_turns = _response_turns(before, old), _response_turns(after, new)
    dialect = after.response_dialect if new else before.response_dialect
    # Removing these paths removes the response. In a legacy case, that is its top-level key.
    paths_to_remove = [path[:1] if dialect is LEGACY_MESSAGES else path for path in paths]

    def splicer(splice: Splice, case: Json) -> Json:
        if old is None and len(new_turns) == 1:
            return put(ABSENT, paths_to_remove, case)
        if new is None:
            case = put([], paths, case)
        return splice_lists(paths, splice, case)

    empty = Entry("messages", [])
    if old_turns or new_turns:
        compare_turns(comparison, place, old_turns, new_turns, dialect, splicer)
    elif old and new:
        comparison.same(place, empty)
    elif old:
        comparison.differ(place, empty, None, paths[0], partial(put, [], paths))
    else:
        comparison.differ(place, None, empty, paths[0], partial(put, ABSENT, paths_to_remove))


def _compare_outputs(
    comparison: Comparison, group: _EqualCopies, before: CaseView, after: CaseView
) -> None:
    place, old, new, paths = group
    old_output = _output_without_response(comparison, before, old)
    new_output = _output_without_response(comparison, after, new)

    def make_revert(key: str, _paths: object) -> Revert:
        return partial(put, old_output.get(key, ABSENT), [(*path, key) for path in paths])

    are_objects = isinstance(old_output, dict) and isinstance(new_output, dict)
    if are_objects and not _adds_or_removes_empty_output(comparison, group, before, after):
        old_fields, new_fields = fields_by_key(old_output), fields_by_key(new_output)
        comparison.compare(place, old_fields, new_fields, make_revert, base=paths[0])
    elif old and new and equal(old_output, new_output):
        comparison.same(place, Entry("", new_output))
    else:
        old_entry = Entry("", old_output) if old else None
        new_entry = Entry("", new_output) if new else None
        stored = get_at(before.raw, old.path) if old else ABSENT
        comparison.differ(place, old_entry, new_entry, paths[0], partial(put, stored, paths))


def _adds_or_removes_empty_output(
    comparison: Comparison, group: _EqualCopies, before: CaseView, after: CaseView
) -> bool:
    """Tell whether it matters that one version has `{}` and the other has no output.

    Comparing them key by key would find nothing.
    """
    if group.old and not group.new:
        is_empty = _is_empty(before, group.old)
    elif group.new and not group.old:
        is_empty = _is_empty(after, group.new)
    else:
        return False
    if is_empty and comparison.across_formats:
        # Legacy must have {}, where v1 may have nothing. That only matters to an evaluator with
        # empty criteria, which falls back on its default.
        criteria = before.criteria.entries | after.criteria.entries  # The legacy case has none.
        return not all(criteria.values())
    return is_empty


def _is_empty(view: CaseView, output: Copy) -> bool:
    return get_at(view.raw, output.path) == {} and not view.has_legacy_response


def _output_without_response(comparison: Comparison, view: CaseView, copy: Copy | None) -> Json:
    output = copy.value if copy else {}
    is_overwritten = isinstance(output, dict) and RESPONSE_KEY in output
    if comparison.across_formats and is_overwritten and view.has_legacy_response:
        comparison.ignored.add(f"expectedOutput.{RESPONSE_KEY}")
        return without(output, RESPONSE_KEY)
    return output


def _compare_behaviors(comparison: Comparison, group: _EqualCopies) -> None:
    place, old, new, paths = group
    # A legacy evaluator scores 0 if its criteria lack the key, but an empty text is enough.
    is_in_one_version = old is None or new is None
    empty_text_matters = (
        is_in_one_version and not comparison.across_formats and any(map(evaluator_at, paths))
    )
    old_entry = _behavior_entry(old, empty_text_matters)
    new_entry = _behavior_entry(new, empty_text_matters)
    if old_entry and new_entry and equal(old_entry.value, new_entry.value):
        comparison.same(place, new_entry)
    elif old_entry or new_entry:
        revert = partial(put, old.value if old else ABSENT, paths)
        comparison.differ(place, old_entry, new_entry, paths[0], revert)


def _behavior_entry(copy: Copy | None, empty_text_matters: bool) -> Entry | None:
    if copy is None:
        return None
    if copy.value != "":
        return Entry("", copy.value, is_prose=True)
    return Entry("", "") if empty_text_matters else None
