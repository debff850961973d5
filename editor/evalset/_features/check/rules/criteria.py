"""Checks that a v1 case's criteria belong to attached evaluators, and are complete."""

from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import (
    Problem,
    Problems,
    declare_rules,
    did_you_mean,
    put,
    quoted,
    rename,
)
from evalset._features.check.typos import closest_matches
from evalset._features.check.unknown_keys import unknown_keys
from evalset._formats.validation import validate
from evalset._json.values import Json, JsonObject, JsonPath
from evalset._model.equivalence import equal
from evalset._model.evaluators import Evaluator
from evalset._model.keys import OUTPUT, actual_key, get_field


def criteria(checked: CheckedCase) -> Problems:
    context = checked.context
    for evaluator_id, entry in checked.criteria.entries.items():
        path = checked.criteria.path(evaluator_id)
        if evaluator_id not in context.evaluator_ids:
            yield _unused_criteria(evaluator_id, path, checked)
            continue
        if not isinstance(entry, dict | None):
            continue
        evaluator = context.known_evaluators.get(evaluator_id)
        if evaluator is None:
            if evaluator_id not in context.evaluators:  # A custom evaluator has keys of its own.
                yield from unknown_keys("Criteria", entry, path)
        elif not evaluator.reads_facts:  # Key facts have rules of their own.
            yield from unknown_keys("Criteria", entry, path)
            if evaluator.traits.needs_output_and_behavior:
                yield from _legacy_entry_problems(entry or {}, path, evaluator, checked.case)
            else:
                yield from _entry_problems(entry or {}, path, evaluator, checked.case)


def _unused_criteria(evaluator_id: str, path: JsonPath, checked: CheckedCase) -> Problem:
    context = checked.context
    skipped = [id for id in context.evaluator_ids if id not in checked.criteria.entries]
    message = f"the set does not use {quoted(evaluator_id)}, so these criteria are ignored"
    by_file = context.evaluator_by_file(evaluator_id)  # The key may be a file's name, not an id.
    if by_file and by_file.id in skipped:
        advice = f"; the id in that file is {quoted(by_file.id)}"
        return Problem("misspelt-key", path, message + advice, rename(path, by_file.id))
    meant = [] if evaluator_id in context.evaluators else closest_matches(evaluator_id, skipped)
    if len(meant) != 1:
        return Problem("unused-criteria", path, message)
    # Without that evaluator's file, renaming the key would not make the evaluator run.
    code = "misspelt-key" if meant[0] in context.evaluators else "unused-criteria"
    fix = rename(path, meant[0], is_certain=False)
    return Problem(code, path, message + did_you_mean(meant), fix)


def _legacy_entry_problems(
    entry: JsonObject, path: JsonPath, evaluator: Evaluator, case: JsonObject
) -> Problems:
    name = quoted(evaluator.name)
    for error in validate("LegacyCriteria", entry):
        error_path = (*path, *error.path)
        fix = None
        if error.is_missing and entry:  # An empty entry has no partial criteria to complete.
            blank: Json = {} if error.path == (OUTPUT,) else ""
            value = get_field(case, str(error.path[0])) or blank
            decides_score = error.path == (evaluator.criterion_key,)
            fix = put(error_path, value, is_certain=not decides_score)
        message = f"{error.message}: the legacy evaluator {name} needs it, or the case fails"
        yield Problem("bad-criteria", error_path, message, fix)


def _entry_problems(
    entry: JsonObject, path: JsonPath, evaluator: Evaluator, case: JsonObject
) -> Problems:
    name = quoted(evaluator.name)
    key = actual_key(entry, str(evaluator.criterion_key))
    key_path = (*path, key)
    own_output = get_field(case, OUTPUT)
    uses_own_output = evaluator.reads_output and own_output is not None and OUTPUT not in entry
    if uses_own_output:
        if key in entry and not equal(entry[key], own_output):
            message = (
                f'"{key}" is ignored in this spelling, because the case has its own "{OUTPUT}"'
            )
            yield Problem("ignored-key", key_path, message, rename(key_path, OUTPUT))
    elif key in entry:
        for error in validate("Criteria", {key: entry[key]}):
            message = f"{error.message}, so {name} fails the case"
            yield Problem("bad-criteria", (*path, *error.path), message)
        yield from _unknown_class(entry[key], key_path, evaluator)
    elif entry or evaluator.default_criteria is None:
        no_default = "" if entry else " and has no default"
        message = f'{name} needs "{key}"{no_default}, so the case fails'
        yield Problem("bad-criteria", key_path, message)


def _unknown_class(value: Json, path: JsonPath, evaluator: Evaluator) -> Problems:
    classes = evaluator.config.get("classes")
    needs_classes = evaluator.kind and "classes" in evaluator.kind.required
    if not (needs_classes and isinstance(classes, list) and isinstance(value, str)):
        return
    names = [str(name) for name in classes]
    if value.lower() in map(str.lower, names):
        return
    message = f"{quoted(evaluator.name)} has no class {quoted(value)}, so the case fails"
    yield Problem("bad-criteria", path, message + did_you_mean(closest_matches(value, names)))


declare_rules(errors="bad-criteria", warnings="unused-criteria")
CHECKS = (criteria,)
