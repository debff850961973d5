"""Whether a v1 case's criteria are for the set's evaluators, and have what each needs."""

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
    case, context = checked.case, checked.context
    for evaluator, given in checked.criteria.entries.items():
        path = checked.criteria.path(evaluator)
        if evaluator not in context.evaluator_ids:
            yield _unused(evaluator, path, checked)
        elif not isinstance(given, dict | None):
            continue
        elif scorer := context.scorers.get(evaluator):
            if scorer.reads_facts:
                continue  # they have rules of their own
            yield from unknown_keys("Criteria", given, path)
            yield from _required_keys(given or {}, path, scorer, case)
        elif evaluator not in context.evaluators:  # a custom one has keys of its own
            yield from unknown_keys("Criteria", given, path)


def _unused(evaluator: str, path: JsonPath, checked: CheckedCase) -> Problem:
    context, written = checked.context, checked.criteria.entries
    skipped = [each for each in context.evaluator_ids if each not in written]
    message = f"the set does not use {quoted(evaluator)}, so these criteria are ignored"
    if (named := context.evaluator_by_file(evaluator)) and named.id in skipped:
        advice = f"; the id in that file is {quoted(named.id)}"
        return Problem("misspelt-key", path, message + advice, rename(path, named.id))
    meant = [] if evaluator in context.evaluators else closest_matches(evaluator, skipped)
    if len(meant) != 1:
        return Problem("unused-criteria", path, message)
    code = "misspelt-key" if meant[0] in context.evaluators else "unused-criteria"
    fix = rename(path, meant[0], is_certain=False)
    return Problem(code, path, message + did_you_mean(meant), fix)


def _required_keys(
    given: JsonObject, path: JsonPath, scorer: Evaluator, case: JsonObject
) -> Problems:
    name, own = quoted(scorer.name), get_field(case, OUTPUT)
    if scorer.traits.needs_both_criteria:
        for error in validate("LegacyCriteria", given):
            where, fix = (*path, *error.path), None
            if error.is_missing and given:
                blank: Json = {} if error.path == (OUTPUT,) else ""
                value = get_field(case, str(error.path[0])) or blank
                fix = put(where, value, is_certain=error.path != (scorer.reads,))
            message = f"{error.message}: the legacy evaluator {name} needs it, or the case fails"
            yield Problem("bad-criteria", where, message, fix)
        return
    key = actual_key(given, str(scorer.reads))
    if scorer.reads_output and own is not None and OUTPUT not in given:
        if key in given and not equal(given[key], own):
            message = f'"{key}" is ignored: the case\'s own "{OUTPUT}" overrides snake case'
            yield Problem("ignored-key", (*path, key), message, rename((*path, key), OUTPUT))
    elif key in given:
        for error in validate("Criteria", {key: given[key]}):
            message = f"{error.message}, so {name} fails the case"
            yield Problem("bad-criteria", (*path, *error.path), message)
        yield _unknown_class(given[key], (*path, key), scorer)
    elif given or scorer.default_criteria is None:
        no_default = "" if given else " and has no default"
        message = f'{name} needs "{key}"{no_default}, so the case fails'
        yield Problem("bad-criteria", (*path, key), message)


def _unknown_class(value: Json, path: JsonPath, scorer: Evaluator) -> Problem | None:
    classes = scorer.config.get("classes")
    needs_classes = scorer.kind and "classes" in scorer.kind.required
    if not (needs_classes and isinstance(classes, list) and isinstance(value, str)):
        return None
    if value.lower() in (str(each).lower() for each in classes):
        return None
    message = f"{quoted(scorer.name)} has no class {quoted(value)}, so the case fails"
    advice = did_you_mean(closest_matches(value, map(str, classes)))
    return Problem("bad-criteria", path, message + advice)


declare_rules(errors="bad-criteria", warnings="unused-criteria")
CHECKS = (criteria,)
