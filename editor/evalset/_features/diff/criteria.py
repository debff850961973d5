"""Comparing which evaluators run for a case, and what else it tells them."""

from functools import partial

from evalset._features.diff.changes import Entry, Place
from evalset._features.diff.comparison import Comparison, key_facts, put
from evalset._features.diff.expectations import Side
from evalset._json.values import ABSENT, Json, JsonObject, without
from evalset._model.equivalence import equal
from evalset._model.keys import CRITERIA_KEY, LEGACY_CRITERIA, actual_key, get_field, snake_case


def compare_criteria(comparison: Comparison, before: Side, after: Side) -> None:
    olds, news = before.criteria, after.criteria
    if comparison.across:
        legacy, v1 = (before, after) if before.view.format == "legacy" else (after, before)
        used = {each: v1.criteria[each] for each in v1.evaluator_ids if each in v1.criteria}
        comparison.ignored.update(f"{CRITERIA_KEY}.{each}" for each in v1.criteria.keys() - used)
        implied = dict.fromkeys(
            [*used, *filter(v1.evaluator_ids.__contains__, legacy.evaluator_ids)]
        )
        olds, news = (implied, used) if legacy is before else (used, implied)
    key = after.view.criteria.key
    skipped = after.evaluator_ids if after.view.format == "v1" and comparison.context else ()
    for evaluator in sorted({*olds, *news, *skipped}):
        place, path = Place("criteria", field=evaluator), (key, evaluator)
        old, new = (_rest(comparison, side.get(evaluator)) for side in (olds, news))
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
        elif old or new:
            earlier, later = (
                {
                    name: fact._replace(entry=fact.entry._replace(label=f"{evaluator} {name}"))
                    for name, fact in key_facts(rest, path).items()
                }
                for rest in (old, new)
            )
            comparison.compare_keys(place, earlier, later, {key: olds})
        elif before.view.raw is after.view.raw and (lack := _lack(after, news[evaluator])):
            comparison.same(place, Entry(evaluator, lack))


def _lack(side: Side, criteria: Json) -> str:
    """A transcript shows equal copies once, which hides an evaluator that has none."""
    copies = {"output": side.view.output, "behaviour": side.view.behavior}
    lacking = [
        name
        for key, (name, held) in zip(LEGACY_CRITERIA, copies.items(), strict=True)
        if get_field(criteria or {}, key) is None
        and any(group[0].value != "" for group in held.groups)
    ]
    return f"no expected {' or '.join(lacking)} of its own" if lacking else ""


def _rest(comparison: Comparison, criteria: Json) -> JsonObject | None:
    """Criteria, less the expected output and behaviour. None if they are no object."""
    if not isinstance(criteria, dict):
        return {} if criteria is None else None
    taken = (
        actual_key(criteria, key) for key in LEGACY_CRITERIA if get_field(criteria, key) is not None
    )
    rest = without(criteria, *taken)
    if comparison.across:  # beside its camel-case twin, a snake-case key has no effect
        twins = [
            snake_case(key)
            for key in LEGACY_CRITERIA
            if key in criteria and snake_case(key) in rest
        ]
        comparison.ignored.update(twins)
        return without(rest, *twins)
    return rest
