"""Key facts that are malformed, missing, or impossible for the expected answer to meet."""

from collections.abc import Iterator

from evalset._base.encoding import decode_json
from evalset._base.errors import EvalSetError
from evalset._base.files import read_bytes
from evalset._features.check.context import CheckContext, CheckedCase
from evalset._features.check.problem import (
    Fix,
    Problem,
    Problems,
    declare_rules,
    did_you_mean,
    put,
    quoted,
    rename,
)
from evalset._features.check.rules.coded_tools import not_in_source
from evalset._features.check.typos import closest_matches
from evalset._json.tree import offset_in
from evalset._json.values import Json, JsonPath, get_at
from evalset._model.case_facts import contradictions, fact_paths, given_facts
from evalset._model.evaluator_kinds import KEY_FACTS
from evalset._model.evaluators import Evaluator
from evalset._model.key_facts import (
    FACT_KEYS,
    Fact,
    FactResult,
    MakeCall,
    MalformedFactsError,
    NotCall,
    NotSay,
    Say,
    fact_text,
    is_said,
    read_facts,
)
from evalset._model.keys import LEGACY_CRITERIA, both_spellings, get_field
from evalset._project.evaluator_code import code_file, is_outdated_copy

_SETTINGS = ("name", "description", "defaultEvaluationCriteria", *KEY_FACTS.settings)


def case_problems(checked: CheckedCase) -> Problems:
    for evaluator_id, entry in checked.criteria.entries.items():
        evaluator = checked.context.known_evaluators.get(evaluator_id)
        if evaluator and evaluator.reads_facts and isinstance(entry, dict | None):
            yield from _problems_of_facts(checked, evaluator)


def _problems_of_facts(checked: CheckedCase, evaluator: Evaluator) -> Iterator[Problem]:
    path = checked.criteria.path(evaluator.id)
    entry = given_facts(checked.criteria, evaluator)
    try:
        facts = read_facts(entry)
    except MalformedFactsError as error:
        # Malformed default facts are reported once, for the evaluator's file.
        has_own_facts = bool(checked.criteria.entries[evaluator.id])
        if has_own_facts:
            yield _malformed(error, entry, path, evaluator)
        return
    if not facts:
        message = "the case has no key facts, so it never passes; require some words or a call"
        yield Problem("empty-expectation", path, message)
        return

    places = [(*path, *inner) for inner in fact_paths(facts)]
    # Two facts can be equal, so each is found by its identity.
    place_by_id = dict(zip(map(id, facts), places, strict=True))
    missed = contradictions(facts, checked.view, evaluator.never_called) if checked.view else []
    for result in missed:
        place = place_by_id.get(id(result.fact), path)
        yield Problem("contradicted-fact", place, _contradiction(result))
    for fact, place in zip(facts, places, strict=True):
        if isinstance(fact, Say) and not missed and _is_forbidden(fact, facts):
            message = f"no answer can pass: saying {fact_text(fact)} is also forbidden"
            yield Problem("contradicted-fact", place, message)
        if isinstance(fact, MakeCall | NotCall):
            yield from _unknown_tool(fact.name, place, checked.context)


def _malformed(
    error: MalformedFactsError, entry: Json, path: JsonPath, evaluator: Evaluator
) -> Problem:
    place = (*path, *error.path)
    key = error.path[-1]
    value = get_at(entry, error.path)
    is_top_level = len(error.path) == 1
    message = f"{error}, so {quoted(evaluator.name)} fails on this case"
    fix = None
    if key in LEGACY_CRITERIA:
        message += f"; evalset attach --evaluator {evaluator.id} turns it into facts"
    elif is_top_level and key in FACT_KEYS and isinstance(value, str):
        fix = put(place, [value])
    elif is_top_level and key not in FACT_KEYS:
        unused_keys = [known for known in FACT_KEYS if known not in entry]
        meant = closest_matches(str(key), unused_keys)
        message += did_you_mean(meant)
        fix = rename(place, meant[0], is_certain=False) if len(meant) == 1 else None
    return Problem("bad-criteria", place, message, fix)


def _contradiction(result: FactResult) -> str:
    fact = result.fact
    if isinstance(fact, Say):
        cause = "does not say it"
    elif isinstance(fact, NotSay):
        cause = "says it"
    elif isinstance(fact, NotCall):
        cause = "calls it"
    else:
        cause = "has other arguments" if result.other_calls else "does not make this call"
    rule = f"the agent must {fact.label} {fact_text(fact)}"
    return f"{rule}, but the expected answer {cause}; change the fact or the answer"


def _is_forbidden(fact: Say, facts: list[Fact]) -> bool:
    """Tell whether every phrase that would meet the fact contains a forbidden phrase."""
    forbidden: list[str] = []
    for other in facts:
        if isinstance(other, NotSay):
            forbidden += other.phrases
    return all(any(is_said(words, [phrase]) for words in forbidden) for phrase in fact.phrases)


def _unknown_tool(name: str, path: JsonPath, context: CheckContext) -> Iterator[Problem]:
    """Report a tool that the agent lacks. It is never called, so forbidding it always passes."""
    project = context.project
    if project is None or context.tool(name):
        return
    meant = closest_matches(name, [tool.call_name for tool in project.tools])
    if meant or project.lists_every_tool:
        message = f"the agent has no tool {quoted(name)}{did_you_mean(meant)}"
        yield Problem("unknown-tool", path, message)
    elif context.source_tools.lacks(name):
        yield not_in_source(name, path, context)


def evaluator_problems(context: CheckContext) -> Iterator[Problem]:
    """Check the files of the set's Key facts evaluators."""
    for evaluator in context.known_evaluators.values():
        if not evaluator.reads_facts:
            continue
        problems = [*_setting_problems(evaluator, context), *_outdated_code(evaluator, context)]
        for problem in problems:
            yield problem._replace(file=evaluator.path, line=_line_number(evaluator, problem.path))


def _line_number(evaluator: Evaluator, path: JsonPath) -> int:
    text, _ = decode_json(read_bytes(evaluator.path))
    return text.count("\n", 0, offset_in(text, path)) + 1


def _setting_problems(evaluator: Evaluator, context: CheckContext) -> Iterator[Problem]:
    path = ("evaluatorConfig",)
    for key in evaluator.config:
        if key not in both_spellings(*_SETTINGS):
            message = f"Key facts ignores the setting {quoted(key)}"
            advice = did_you_mean(closest_matches(key, _SETTINGS))
            yield Problem("unused-key", (*path, key), message + advice)
    # `never_called` has only the valid names, so it differs from a malformed setting.
    if get_field(evaluator.config, NotCall.key) not in (None, evaluator.never_called):
        message = '"notCall" must be a list of tool names, or the run stops'
        yield Problem("bad-evaluator", (*path, NotCall.key), message)
    for position, name in enumerate(evaluator.never_called):
        yield from _unknown_tool(name, (*path, NotCall.key, position), context)
    try:
        read_facts(evaluator.default_criteria)
    except MalformedFactsError as error:
        yield Problem("bad-evaluator", (*path, "defaultEvaluationCriteria"), str(error))


def _outdated_code(evaluator: Evaluator, context: CheckContext) -> Iterator[Problem]:
    file = code_file(evaluator, context.workspace.run_folder())
    try:
        if file is None or not is_outdated_copy(file):
            return
    except EvalSetError:
        return  # The run reports a file that cannot be read.
    message = (
        f"{file.name} is from another version of evalset, so a run may judge facts differently "
        "than the editor shows; evalset check --fix updates it"
    )
    fix = Fix(f"update {file.name}", edits=(), outdated_code=file)
    yield Problem("outdated-evaluator", ("evaluatorSchema",), message, fix)


declare_rules(warnings="contradicted-fact")
CHECKS = (case_problems,)
