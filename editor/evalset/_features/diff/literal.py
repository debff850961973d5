"""Changes that keep a case's meaning, but reach an evaluator or the agent as they are written."""

import json
from collections.abc import Iterator
from functools import partial

from evalset._features.diff.changes import Entry, Place
from evalset._features.diff.comparison import Comparison, restore
from evalset._features.diff.expectations import ComparedCase, running_in_both
from evalset._json.values import Json, JsonPath, get_at, path_text
from evalset._model.case_view import CaseView, with_migrated_reply
from evalset._model.equivalence import equal
from evalset._model.evaluators import Evaluator
from evalset._model.keys import OUTPUT, snake_case


def compare_output_texts(comparison: Comparison, before: ComparedCase, after: ComparedCase) -> None:
    """Compare the expected output as text, for the evaluators that read it as text.

    For them, the order of keys counts, and 10.0 differs from 10.
    """
    changed: dict[str, tuple[str, str]] = {}  # both texts, by evaluator
    paths: list[JsonPath] = []
    for evaluator in running_in_both(before, after):
        if (evaluator.is_by_line or evaluator.is_judge) and evaluator.reads_output:
            old = _output_text(before.view, evaluator)
            new = _output_text(after.view, evaluator)
            if old != new:
                changed[evaluator.id] = old, new
                paths.append(after.view.criteria.expectation(evaluator, OUTPUT).path)
    if not changed:
        return

    # Report one change for all evaluators, so that a revert restores the case's key order too.
    distinct_pairs = dict.fromkeys(changed.values())
    old_entry = Entry("", "\n".join(old for old, _ in distinct_pairs), is_prose=True)
    new_entry = Entry("", "\n".join(new for _, new in distinct_pairs), is_prose=True)
    is_by_line = all(after.evaluators[id].is_by_line for id in changed)
    field = "text compared line by line" if is_by_line else "text that the evaluator reads"
    place = Place("output", field=field, owners=tuple(changed))
    revert = partial(restore, before.view.raw, paths)
    comparison.differ(place, old_entry, new_entry, paths[0], revert)


def _output_text(view: CaseView, evaluator: Evaluator) -> str:
    output = with_migrated_reply(view.criteria.expectation(evaluator, OUTPUT).value or {}, view)
    # For a target that is a path, such as "a.b", the whole output is compared.
    parts = [get_at(output, (target,), output) for target in evaluator.targets] or [output]
    return ", ".join(json.dumps(part, ensure_ascii=False) for part in parts)


def compare_input_spellings(comparison: Comparison, before: CaseView, after: CaseView) -> None:
    """Report keys that are spelled differently, because the agent receives v1 inputs unchanged.

    The turns must already be equal in meaning.
    """
    if before.traits.has_conversation_keys or after.traits.has_conversation_keys:
        return
    for old, new in zip(before.input_turns, after.input_turns, strict=True):
        for path, old_key, new_key in _respelled(old.raw, new.raw, path=()):
            place = Place(new.section, new.number + 1, f"key {path_text((*path, old_key))}")
            revert = partial(restore, before.raw, [new.path])
            old_entry, new_entry = Entry("key", old_key), Entry("key", new_key)
            comparison.differ(place, old_entry, new_entry, (*new.path, *path, new_key), revert)


def _respelled(old: Json, new: Json, path: JsonPath) -> Iterator[tuple[JsonPath, str, str]]:
    """Yield the path in `new` of each object with a respelled key, and both spellings."""
    if isinstance(old, list) and isinstance(new, list):
        for index, (old_item, new_item) in enumerate(zip(old, new, strict=False)):
            yield from _respelled(old_item, new_item, (*path, index))
    elif isinstance(old, dict) and isinstance(new, dict) and not equal(old, new):
        spellings = {snake_case(key): key for key in new}
        for key in old:
            new_key = key if key in new else spellings.get(snake_case(key))
            if new_key is not None:
                if new_key != key:
                    yield path, key, new_key
                yield from _respelled(old[key], new[new_key], (*path, new_key))
