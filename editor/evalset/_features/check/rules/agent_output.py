"""Evaluators that cannot match the agent's output, however right its answer is."""

from collections.abc import Iterator

from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import Problem, Problems, declare_rules, quoted
from evalset._json.values import JsonPath, is_blank
from evalset._model.case_view import CaseView
from evalset._model.evaluators import Evaluator, target_path
from evalset._model.keys import BEHAVIOR, OUTPUT, RESPONSE_KEY


def evaluator_mismatches(checked: CheckedCase) -> Problems:
    """Evaluators with the same cause are reported together."""
    context = checked.context
    if context.project is None or (view := checked.view) is None:
        return
    if view.is_conversation and context.project.takes_plain_inputs(context.header_info.entry_point):
        return  # "not-conversational" says more
    if view.expected:
        yield from context.output.read_source()
    names: dict[tuple[JsonPath, str], list[str]] = {}
    for id in checked.criteria.running(context.evaluator_ids):
        if (scorer := context.scorers.get(id)) and scorer.reads != BEHAVIOR:
            for cause in (*_reply(scorer, view, checked), *_fields(scorer, view, checked)):
                names.setdefault(cause, []).append(quoted(scorer.name))
    for (path, cause_text), listed in names.items():
        message = f"{' and '.join(listed)} cannot match the agent's output: {cause_text}"
        yield Problem("evaluator-mismatch", path, message)


def _reply(
    scorer: Evaluator, view: CaseView, checked: CheckedCase
) -> Iterator[tuple[JsonPath, str]]:
    output = checked.context.output
    if (view.expected or scorer.targets) and output.hides_reply_from(scorer):
        if output.lacks("messages"):
            cause = "its schema has no messages; expect the fields that it lists instead"
        else:
            cause = (
                f'it has "messages", not "{RESPONSE_KEY}"; '
                'in the Evaluators tab, choose "Score this agent offline"'
            )
        yield view.response.path if view.expected else view.output.path, cause


def _fields(
    scorer: Evaluator, view: CaseView, checked: CheckedCase
) -> Iterator[tuple[JsonPath, str]]:
    output = checked.context.output
    path, expected, source = checked.criteria.expectation(scorer, OUTPUT)
    if scorer.reads != OUTPUT or not isinstance(expected, dict):
        return
    targets = [next(iter(target_path(target)), "") for target in scorer.targets]
    is_whole = not (targets or scorer.is_by_line)
    compares_all = is_whole and (scorer.compares_json or scorer.reads_any_reply)
    if compares_all and checked.context.replies_as_uipath:
        return  # "expected-shape" reports these keys, with a fix
    for key, value in expected.items():
        is_compared = key in targets or (compares_all and not is_blank(value))
        if is_compared and key != RESPONSE_KEY and output.lacks(key):
            known = ", ".join(map(quoted, output.fields))
            at = path if source == "default" else (*path, key)
            yield at, f"its schema has no {quoted(key)}, only {known}"
    missing = [key for key in output.required if key not in expected]
    if is_whole and scorer.is_exact and expected and missing and not view.is_conversation:
        listed = ", ".join(map(quoted, missing))
        yield path, f"it always has {listed}; expect that too, or set a targetOutputKey"


declare_rules(warnings="evaluator-mismatch")
CHECKS = (evaluator_mismatches,)
