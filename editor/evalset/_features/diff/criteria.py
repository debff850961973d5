"""Comparing which evaluators run for a case, and the criteria that it gives them."""

from functools import partial

from evalset._features.diff.changes import Entry, Place
from evalset._features.diff.comparison import MISSING, Comparison, Fields, make_field, put, restore
from evalset._features.diff.expectations import ComparedCase, legacy_and_v1, running_in_both
from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, get_at, set_at, without
from evalset._model.case_facts import fact_paths, readable_facts, without_each, write_facts
from evalset._model.criteria import holds_facts
from evalset._model.equivalence import equal
from evalset._model.evaluators import Evaluator
from evalset._model.key_facts import Fact, fact_text, read_facts
from evalset._model.keys import (
    BEHAVIOR,
    CRITERIA_KEY,
    LEGACY_CRITERIA,
    OUTPUT,
    actual_key,
    get_field,
    snake_case,
)

_SECTION_OF_CRITERION = {OUTPUT: "output", BEHAVIOR: "behavior"}


def compare_criteria(comparison: Comparison, before: ComparedCase, after: ComparedCase) -> None:
    """Compare all but the expected output and behaviour, which `compare_expectations` covers."""
    old_criteria, new_criteria = before.criteria, after.criteria
    if comparison.across_formats:
        old_criteria, new_criteria = _criteria_across_formats(comparison, before, after)
    key = after.view.criteria.key
    evaluators = {*old_criteria, *new_criteria}
    if after.view.traits.has_criteria and comparison.with_unchanged:
        evaluators.update(after.evaluator_ids)  # Those that the case skips are shown too.

    for evaluator in sorted(evaluators):
        place = Place("criteria", field=evaluator)
        path = (key, evaluator)
        old_stored = old_criteria.get(evaluator, ABSENT)
        new_stored = new_criteria.get(evaluator, ABSENT)
        old = _other_criteria(comparison, old_stored)
        new = _other_criteria(comparison, new_stored)
        if old_stored is ABSENT and new_stored is ABSENT:
            comparison.same(place, Entry(evaluator, "skipped"))
        elif old is None or new is None:
            old_entry = _whole_entry(evaluator, old_stored, old)
            new_entry = _whole_entry(evaluator, new_stored, new)
            if not equal(old_stored, new_stored):
                revert = partial(put, old_stored, [path])
                comparison.differ(place, old_entry, new_entry, path, revert)
            elif new_entry:
                comparison.same(place, new_entry)
        elif holds_facts(evaluator, new or old) and _have_readable_key_facts(old, new):
            _compare_key_facts(comparison, place, path, old, new)
        elif old or new:
            old_fields = _criterion_fields(evaluator, path, old)
            new_fields = _criterion_fields(evaluator, path, new)
            comparison.compare_keys(place, old_fields, new_fields, {key: old_criteria})
        elif before.view.raw is after.view.raw:
            note = _missing_copy_note(after, new_stored)
            if note:
                comparison.same(place, Entry(evaluator, note))


def _criteria_across_formats(
    comparison: Comparison, before: ComparedCase, after: ComparedCase
) -> tuple[JsonObject, JsonObject]:
    """Return the earlier and the later criteria. A legacy case gets null for each evaluator."""
    legacy, v1 = legacy_and_v1(before, after)
    used = {id: v1.criteria[id] for id in v1.evaluator_ids if id in v1.criteria}
    comparison.ignored.update(f"{CRITERIA_KEY}.{id}" for id in v1.criteria.keys() - used)
    in_both_sets = [id for id in legacy.evaluator_ids if id in v1.evaluator_ids]
    implied = dict.fromkeys([*used, *in_both_sets])  # Each value is None.
    return (implied, used) if legacy is before else (used, implied)


def _other_criteria(comparison: Comparison, criteria: Json) -> JsonObject | None:
    """Return one evaluator's criteria without the expected output and behaviour.

    Return None if the criteria are ABSENT, or are neither an object nor null.
    """
    if criteria is None:
        return {}
    if not isinstance(criteria, dict):
        return None
    expectation_keys = (
        actual_key(criteria, key) for key in LEGACY_CRITERIA if _has_criterion(criteria, key)
    )
    rest = without(criteria, *expectation_keys)
    if not comparison.across_formats:
        return rest
    # A camel-case key overrides its snake-case spelling.
    overridden = [
        snake_case(key) for key in LEGACY_CRITERIA if key in criteria and snake_case(key) in rest
    ]
    comparison.ignored.update(overridden)
    return without(rest, *overridden)


def _has_criterion(criteria: Json, key: str) -> bool:
    return isinstance(criteria, dict) and get_field(criteria, key) is not None


def _whole_entry(evaluator: str, whole: Json, other_criteria: JsonObject | None) -> Entry | None:
    """Show one evaluator's criteria as a single value."""
    if whole is ABSENT:
        return None
    if other_criteria is None:
        return Entry(evaluator, whole)
    return Entry(evaluator, other_criteria or "runs")


def _criterion_fields(evaluator: str, path: JsonPath, criteria: JsonObject) -> Fields:
    return {
        name: make_field(f"{evaluator} {name}", criteria[name], (*path, name))
        for name in sorted(criteria)
    }


def _missing_copy_note(case: ComparedCase, criteria: Json) -> str:
    """Say which expectations an evaluator has no copy of.

    A transcript shows equal copies once, which would hide an evaluator that has none.
    """
    expectations = (
        (OUTPUT, "output", case.view.output),
        (BEHAVIOR, "behaviour", case.view.behavior),
    )
    lacking = []
    for key, name, copies in expectations:
        if not _has_criterion(criteria, key) and any(
            group[0].value != "" for group in copies.groups
        ):
            lacking.append(name)
    return f"no expected {' or '.join(lacking)} of its own" if lacking else ""


def _have_readable_key_facts(old: Json, new: Json) -> bool:
    return readable_facts(old) is not None and readable_facts(new) is not None


def _compare_key_facts(
    comparison: Comparison, place: Place, path: JsonPath, old_criteria: Json, new_criteria: Json
) -> None:
    """Add a row for each key fact, whatever their order. `path` leads to the criteria."""
    old, new = read_facts(old_criteria), read_facts(new_criteria)
    removed, added = without_each(old, new), without_each(new, old)

    def report(before: Fact | None, after: Fact | None, key: str, inner_path: JsonPath) -> None:
        old_entry = _key_fact_entry(before) if before else None
        new_entry = _key_fact_entry(after) if after else None
        revert = partial(_replace_key_fact, path, after, before)
        comparison.differ(place.at(key), old_entry, new_entry, (*path, *inner_path), revert)

    for key_fact, inner_path in zip(new, fact_paths(new), strict=True):
        if key_fact not in added:
            comparison.same(place.at(key_fact.key), _key_fact_entry(key_fact))
            continue
        added.remove(key_fact)
        # A removed fact with the same key is shown as the old version of this one.
        replaced = next((each for each in removed if each.key == key_fact.key), None)
        if replaced is not None:
            removed.remove(replaced)
        report(replaced, key_fact, key_fact.key, inner_path)
    for key_fact in removed:
        report(key_fact, None, key_fact.key, inner_path=())


def _key_fact_entry(key_fact: Fact) -> Entry:
    return Entry(f"must {key_fact.label}", fact_text(key_fact), is_prose=True)


def _replace_key_fact(
    path: JsonPath, current: Fact | None, wanted: Fact | None, case: Json
) -> Json:
    criteria = get_at(case, path)
    facts = read_facts(criteria)
    replacement = [] if wanted is None else [wanted]
    if current is not None and current in facts:
        at = facts.index(current)
        facts[at : at + 1] = replacement
    else:
        facts += replacement
    return set_at(case, path, write_facts(facts, criteria))


def compare_effective_criteria(
    comparison: Comparison, before: ComparedCase, after: ComparedCase
) -> None:
    """Compare what each evaluator is given, which also depends on where the values are stored."""
    for evaluator in running_in_both(before, after):
        for key in evaluator.criteria_keys or ():
            old = _effective_value(comparison, before, evaluator, key)
            new = _effective_value(comparison, after, evaluator, key)
            if not equal(old, new):
                place = Place(_SECTION_OF_CRITERION.get(key, "criteria"), owners=(evaluator.id,))
                path = after.view.criteria.path(evaluator.id)
                revert = partial(restore, before.view.raw, [path])
                comparison.differ(place, Entry(key, old), Entry(key, new), path, revert)


def _effective_value(
    comparison: Comparison, case: ComparedCase, evaluator: Evaluator, key: str
) -> Json:
    if evaluator.traits.needs_output_and_behavior:
        is_given = not case.view.traits.has_criteria or _has_criterion(
            case.criteria[evaluator.id], key
        )
        return "given" if is_given else f"{MISSING}, so this legacy evaluator scores 0"
    if comparison.across_formats and key == OUTPUT:
        return None  # It was already compared, message by message.
    return case.view.criteria.expectation(evaluator, key).value or None
