"""Whether a v1 case's criteria are for the set's evaluators, and have what each needs."""

from __future__ import annotations

from evalset._features.check.problem import Problem, Problems, put, quoted, rename
from evalset._features.check.spelling import likeliest
from evalset._features.check.stray_keys import stray_keys
from evalset._features.check.surroundings import Scorer, Subject
from evalset._formats.keys import field, spelled
from evalset._formats.validate import flaws
from evalset._json.values import Json, JsonObject, JsonPath, equal

_OUTPUT = "expectedOutput"


def criteria(subject: Subject) -> Problems:
    case, around = subject.case, subject.around
    key = spelled(case, "evaluationCriterias")
    if subject.format == "legacy" or not isinstance(case.get(key), dict):
        return
    for evaluator, given in case[key].items():
        path = (key, evaluator)
        if evaluator not in around.evaluator_ids:
            yield _unused(evaluator, path, subject)
        elif not isinstance(given, dict | None):
            continue
        elif scorer := around.scorers.get(evaluator):
            yield from stray_keys("Criteria", given, path)
            yield from _fit(given or {}, path, scorer, case)
        elif evaluator not in around.evaluators:  # a custom one has keys of its own
            yield from stray_keys("Criteria", given, path)


def _unused(evaluator: str, path: JsonPath, subject: Subject) -> Problem:
    around, written = subject.around, subject.case[str(path[0])]
    skipped = [each for each in around.evaluator_ids if each not in written]
    meant = [] if evaluator in around.evaluators else likeliest(evaluator, skipped)
    message = f"the set does not use {quoted(evaluator)}, so these criteria are ignored"
    if len(meant) != 1:
        return Problem("unused-criteria", path, message)
    code = "misspelt-key" if meant[0] in around.evaluators else "unused-criteria"
    fix = rename(path, meant[0], is_sure=False)
    return Problem(code, path, f"{message}; did you mean {quoted(meant[0])}?", fix)


def _fit(given: JsonObject, path: JsonPath, scorer: Scorer, case: JsonObject) -> Problems:
    name, own = quoted(scorer.name), field(case, _OUTPUT)
    if scorer.is_legacy:
        for flaw in flaws("LegacyCriteria", given):
            where, fix = (*path, *flaw.path), None
            if flaw.is_missing and given:
                blank: Json = {} if flaw.path == (_OUTPUT,) else ""
                value = field(case, str(flaw.path[0])) or blank
                fix = put(where, value, is_sure=flaw.path != (scorer.reads,))
            message = f"{flaw.message}: the legacy evaluator {name} needs it, or the case fails"
            yield Problem("bad-criteria", where, message, fix)
        return
    key = spelled(given, scorer.reads)
    if scorer.reads == _OUTPUT and own is not None and _OUTPUT not in given:
        if key in given and not equal(given[key], own):
            message = f'"{key}" is ignored: in snake case it loses to the case\'s own "{_OUTPUT}"'
            yield Problem("ignored-key", (*path, key), message, rename((*path, key), _OUTPUT))
    elif key in given:
        for flaw in flaws("Criteria", {key: given[key]}):
            message = f"{flaw.message}, so {name} fails the case"
            yield Problem("bad-criteria", (*path, *flaw.path), message)
    elif given or scorer.default is None:
        lack = "" if given else " and has no default"
        message = f'{name} needs "{key}"{lack}, so the case fails'
        yield Problem("bad-criteria", (*path, key), message)
