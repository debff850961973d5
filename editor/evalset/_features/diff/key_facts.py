"""Comparing a case's key facts one by one. Their order means nothing."""

from functools import partial

from evalset._features.diff.changes import Entry, Place
from evalset._features.diff.comparison import Comparison
from evalset._json.values import Json, JsonPath, get_at, set_at
from evalset._model.case_facts import fact_paths, readable_facts, without_each, write_facts
from evalset._model.key_facts import Fact, fact_text, read_facts


def have_readable_facts(old: Json, new: Json) -> bool:
    return readable_facts(old) is not None and readable_facts(new) is not None


def compare_facts(
    comparison: Comparison, place: Place, path: JsonPath, old_entry: Json, new_entry: Json
) -> None:
    """Add a row for each fact. `path` leads to the evaluator's criteria."""
    old, new = read_facts(old_entry), read_facts(new_entry)
    removed, added = without_each(old, new), without_each(new, old)

    def report(before: Fact | None, after: Fact | None, key: str, inner_path: JsonPath) -> None:
        revert = partial(_replace_fact, path, after, before)
        entries = (_entry(before) if before else None, _entry(after) if after else None)
        comparison.differ(place.at(key), *entries, (*path, *inner_path), revert)

    for fact, inner_path in zip(new, fact_paths(new), strict=True):
        if fact not in added:
            comparison.same(place.at(fact.key), _entry(fact))
            continue
        added.remove(fact)
        replaced = next((each for each in removed if each.key == fact.key), None)
        if replaced is not None:
            removed.remove(replaced)
        report(replaced, fact, fact.key, inner_path)
    for fact in removed:
        report(fact, None, fact.key, ())


def _entry(fact: Fact) -> Entry:
    return Entry(f"must {fact.label}", fact_text(fact), is_prose=True)


def _replace_fact(path: JsonPath, current: Fact | None, wanted: Fact | None, case: Json) -> Json:
    entry = get_at(case, path)
    facts = read_facts(entry)
    replacement = [] if wanted is None else [wanted]
    if current is not None and current in facts:
        at = facts.index(current)
        facts[at : at + 1] = replacement
    else:
        facts += replacement
    return set_at(case, path, write_facts(facts, entry))
