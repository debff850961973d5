"""Whether a v1 case's criteria are for the set's evaluators, and have what each needs."""

from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import Problem, Problems, declare_rules, put, quoted, rename
from evalset._features.check.typos import closest_matches
from evalset._features.check.unknown_keys import unknown_keys
from evalset._formats.validation import validate
from evalset._json.values import Json, JsonObject, JsonPath
from evalset._model.equivalence import equal
from evalset._model.evaluators import Evaluator
from evalset._model.keys import OUTPUT, actual_key, get_field


def criteria(subject: CheckedCase) -> Problems:
    case, context = subject.case, subject.context
    for evaluator, given in subject.criteria.entries.items():
        path = subject.criteria.path(evaluator)
        if evaluator not in context.evaluator_ids:
            yield _unused(evaluator, path, subject)
        elif not isinstance(given, dict | None):
            continue
        elif scorer := context.scorers.get(evaluator):
            yield from unknown_keys("Criteria", given, path)
            yield from _fit(given or {}, path, scorer, case)
        elif evaluator not in context.evaluators:  # a custom one has keys of its own
            yield from unknown_keys("Criteria", given, path)


def _unused(evaluator: str, path: JsonPath, subject: CheckedCase) -> Problem:
    context, written = subject.context, subject.criteria.entries
    skipped = [each for each in context.evaluator_ids if each not in written]
    meant = [] if evaluator in context.evaluators else closest_matches(evaluator, skipped)
    message = f"the set does not use {quoted(evaluator)}, so these criteria are ignored"
    if len(meant) != 1:
        return Problem("unused-criteria", path, message)
    code = "misspelt-key" if meant[0] in context.evaluators else "unused-criteria"
    fix = rename(path, meant[0], is_certain=False)
    return Problem(code, path, f"{message}; did you mean {quoted(meant[0])}?", fix)


def _fit(given: JsonObject, path: JsonPath, scorer: Evaluator, case: JsonObject) -> Problems:
    name, own = quoted(scorer.name), get_field(case, OUTPUT)
    if scorer.family == "legacy":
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
    if scorer.reads == OUTPUT and own is not None and OUTPUT not in given:
        if key in given and not equal(given[key], own):
            message = f'"{key}" is ignored: in snake case it loses to the case\'s own "{OUTPUT}"'
            yield Problem("ignored-key", (*path, key), message, rename((*path, key), OUTPUT))
    elif key in given:
        for error in validate("Criteria", {key: given[key]}):
            message = f"{error.message}, so {name} fails the case"
            yield Problem("bad-criteria", (*path, *error.path), message)
    elif given or scorer.default_criteria is None:
        lack = "" if given else " and has no default"
        message = f'{name} needs "{key}"{lack}, so the case fails'
        yield Problem("bad-criteria", (*path, key), message)


declare_rules(errors="bad-criteria", warnings="unused-criteria")
CHECKS = (criteria,)
