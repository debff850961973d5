"""Comparing which evaluators run for a case, and the criteria that it gives them."""

from functools import partial

from evalset._features.diff.changes import Entry, Place
from evalset._features.diff.comparison import MISSING, Comparison, fact, put, restore
from evalset._features.diff.expectations import ComparedCase, running_in_both
from evalset._features.diff.key_facts import compare_facts, have_readable_facts
from evalset._json.values import ABSENT, Json, JsonObject, without
from evalset._model.criteria import holds_facts
from evalset._model.equivalence import equal
from evalset._model.evaluators import Evaluator
from evalset._model.keys import (
    BEHAVIOR,
    CRITERIA_KEY,
    LEGACY_CRITERIA,
    OUTPUT,
    actual_key,
    get_field,
    snake_case,
)


def compare_criteria(comparison: Comparison, before: ComparedCase, after: ComparedCase) -> None:
    olds, news = before.criteria, after.criteria
    if comparison.across:
        legacy, v1 = (after, before) if before.view.traits.has_criteria else (before, after)
        used = {each: v1.criteria[each] for each in v1.evaluator_ids if each in v1.criteria}
        comparison.ignored.update(f"{CRITERIA_KEY}.{each}" for each in v1.criteria.keys() - used)
        shared = (each for each in legacy.evaluator_ids if each in v1.evaluator_ids)
        implied = dict.fromkeys([*used, *shared])
        olds, news = (implied, used) if legacy is before else (used, implied)
    key = after.view.criteria.key
    skipped = after.evaluator_ids if after.view.traits.has_criteria and comparison.context else ()
    for evaluator in sorted({*olds, *news, *skipped}):
        place, path = Place("criteria", field=evaluator), (key, evaluator)
        old, new = (_other_criteria(comparison, side.get(evaluator)) for side in (olds, news))
        if evaluator not in olds and evaluator not in news:
            comparison.same(place, Entry(evaluator, "skipped"))
        elif evaluator not in olds or evaluator not in news or old is None or new is None:
            entries = [
                Entry(evaluator, side[evaluator] if rest is None else rest or "runs")
                if evaluator in side
                else None
                for side, rest in ((olds, old), (news, new))
            ]
            if not equal(olds.get(evaluator, ABSENT), news.get(evaluator, ABSENT)):
                revert = partial(put, olds.get(evaluator, ABSENT), [path])
                comparison.differ(place, entries[0], entries[1], path, revert)
            elif entries[1]:
                comparison.same(place, entries[1])
        elif holds_facts(evaluator, new or old) and have_readable_facts(old, new):
            compare_facts(comparison, place, path, old, new)
        elif old or new:
            earlier, later = (
                {
                    name: fact(f"{evaluator} {name}", rest[name], (*path, name))
                    for name in sorted(rest)
                }
                for rest in (old, new)
            )
            comparison.compare_keys(place, earlier, later, {key: olds})
        elif before.view.raw is after.view.raw and (
            note := _missing_copy_note(after, news[evaluator])
        ):
            comparison.same(place, Entry(evaluator, note))


def compare_effective_criteria(
    comparison: Comparison, before: ComparedCase, after: ComparedCase
) -> None:
    """Equal values can reach an evaluator differently, depending on where they are stored."""
    for evaluator in running_in_both(before, after):
        for key in evaluator.criteria_keys or ():
            old, new = (_effective(comparison, side, evaluator, key) for side in (before, after))
            if not equal(old, new):
                section = {OUTPUT: "output", BEHAVIOR: "behavior"}.get(key, "criteria")
                path = after.view.criteria.path(evaluator.id)
                revert = partial(restore, before.view.raw, [path])
                place = Place(section, owners=(evaluator.id,))
                comparison.differ(place, Entry(key, old), Entry(key, new), path, revert)


def _effective(comparison: Comparison, side: ComparedCase, evaluator: Evaluator, key: str) -> Json:
    if evaluator.traits.needs_both_criteria:
        is_given = not side.view.traits.has_criteria or _has(side.criteria[evaluator.id], key)
        return "given" if is_given else f"{MISSING}, so this legacy evaluator scores 0"
    if comparison.across and key == OUTPUT:  # already compared, message by message
        return None
    return side.view.criteria.expectation(evaluator, key).value or None


def _has(criteria: Json, key: str) -> bool:
    return isinstance(criteria, dict) and get_field(criteria, key) is not None


def _missing_copy_note(side: ComparedCase, criteria: Json) -> str:
    """A transcript shows equal copies once, which hides an evaluator that has none."""
    copies = {"output": side.view.output, "behaviour": side.view.behavior}
    lacking = [
        name
        for key, (name, stored) in zip(LEGACY_CRITERIA, copies.items(), strict=True)
        if not _has(criteria, key) and any(group[0].value != "" for group in stored.groups)
    ]
    return f"no expected {' or '.join(lacking)} of its own" if lacking else ""


def _other_criteria(comparison: Comparison, criteria: Json) -> JsonObject | None:
    """Criteria without the expected output and behaviour. None if they are not an object."""
    if not isinstance(criteria, dict):
        return {} if criteria is None else None
    taken = (actual_key(criteria, key) for key in LEGACY_CRITERIA if _has(criteria, key))
    rest = without(criteria, *taken)
    if comparison.across:  # a camel-case key overrides its snake-case spelling
        overridden = [
            snake_case(key)
            for key in LEGACY_CRITERIA
            if key in criteria and snake_case(key) in rest
        ]
        comparison.ignored.update(overridden)
        return without(rest, *overridden)
    return rest
