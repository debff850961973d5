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
    """Some evaluators turn the expected output into text, so that key order and 10.0 count."""
    changed: dict[str, tuple[str, str]] = {}
    paths: list[JsonPath] = []
    for evaluator in running_in_both(before, after):
        if (evaluator.is_by_line or evaluator.is_judge) and evaluator.reads_output:
            old, new = (_output_text(side.view, evaluator) for side in (before, after))
            if old != new:
                changed[evaluator.id] = old, new
                paths.append(after.view.criteria.expectation(evaluator, OUTPUT).path)
    if changed:  # as one change, so that a revert restores the case's text with its key order
        olds, news = zip(*dict.fromkeys(changed.values()), strict=True)
        earlier, later = (Entry("", "\n".join(texts), is_prose=True) for texts in (olds, news))
        is_by_line = all(after.evaluators[id].is_by_line for id in changed)
        field = "text compared line by line" if is_by_line else "text that the evaluator reads"
        place = Place("output", field=field, owners=tuple(changed))
        comparison.differ(place, earlier, later, paths[0], partial(restore, before.view.raw, paths))


def _output_text(view: CaseView, evaluator: Evaluator) -> str:
    output = with_migrated_reply(view.criteria.expectation(evaluator, OUTPUT).value or {}, view)
    # For a target that is a path, such as "a.b", the whole output is compared.
    parts = [get_at(output, (target,), output) for target in evaluator.targets] or [output]
    return ", ".join(json.dumps(part, ensure_ascii=False) for part in parts)


def compare_input_spellings(comparison: Comparison, before: CaseView, after: CaseView) -> None:
    """The agent receives v1 inputs unchanged. The turns must already be equal in meaning."""
    if before.traits.has_conversation_keys or after.traits.has_conversation_keys:
        return
    for old, new in zip(before.input_turns, after.input_turns, strict=True):
        for path, old_key, new_key in _respelled(old.raw, new.raw, ()):
            place = Place(new.section, new.number + 1, f"key {path_text((*path, old_key))}")
            revert = partial(restore, before.raw, [new.path])
            entries = Entry("key", old_key), Entry("key", new_key)
            comparison.differ(place, *entries, (*new.path, *path, new_key), revert)


def _respelled(old: Json, new: Json, path: JsonPath) -> Iterator[tuple[JsonPath, str, str]]:
    """The path in `new` of each object with a respelled key, and both spellings."""
    if isinstance(old, list) and isinstance(new, list):
        for index, pair in enumerate(zip(old, new, strict=False)):
            yield from _respelled(*pair, (*path, index))
    elif isinstance(old, dict) and isinstance(new, dict) and not equal(old, new):
        spellings = {snake_case(key): key for key in new}
        for key in old:
            new_key = key if key in new else spellings.get(snake_case(key))
            if new_key is not None:
                if new_key != key:
                    yield path, key, new_key
                yield from _respelled(old[key], new[new_key], (*path, new_key))
