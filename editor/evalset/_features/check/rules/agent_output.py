"""Evaluators that cannot match the agent's output, however right its answer is."""

from collections.abc import Iterator

from evalset._document.agent_form import with_reply_in_field
from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import Fix, Problem, Problems, declare_rules, quoted, rewrite
from evalset._json.values import JsonPath, is_blank
from evalset._model.case_view import CaseView
from evalset._model.evaluators import Evaluator, target_path
from evalset._model.keys import OUTPUT, RESPONSE_KEY


def evaluator_mismatches(checked: CheckedCase) -> Problems:
    """Evaluators with the same cause are reported together."""
    context = checked.context
    if context.project is None or (view := checked.view) is None:
        return
    if view.has_uipath_chat and context.project.takes_plain_inputs(context.header_info.entry_point):
        return  # "not-conversational" says more
    if view.expected:
        yield from context.output.read_source()
    names: dict[tuple[JsonPath, str], list[str]] = {}
    for id in checked.criteria.running(context.evaluator_ids):
        if (scorer := context.scorers.get(id)) and not scorer.reads_behavior:
            for cause in (*_reply(scorer, view, checked), *_fields(scorer, view, checked)):
                names.setdefault(cause, []).append(quoted(scorer.name))
    for (path, cause_text), listed in names.items():
        message = f"{' and '.join(listed)} cannot match the agent's output: {cause_text}"
        is_about_reply = bool(view.expected) and path == view.response.path
        fix = _move_reply(view, checked) if is_about_reply else None
        yield Problem("evaluator-mismatch", path, message, fix)
    if view.expected and not names and context.project.framework and context.output.lacks_reply:
        fields = ", ".join(map(quoted, context.output.fields))
        message = f"the case expects messages, but the agent's output has only {fields}"
        fix = _move_reply(view, checked)
        yield Problem("agent-schema", view.response.path, f"{message}; expect those instead", fix)


def _move_reply(view: CaseView, checked: CheckedCase) -> Fix | None:
    field = checked.context.output.reply_field(checked.context.scorers.values())
    if not field:
        return None
    title = f"expect the reply's last text in {quoted(field)}"
    return rewrite(view.raw, with_reply_in_field(view, field), title, is_certain=False)


def _reply(
    scorer: Evaluator, view: CaseView, checked: CheckedCase
) -> Iterator[tuple[JsonPath, str]]:
    output = checked.context.output
    if (view.expected or scorer.targets) and output.hides_reply_from(scorer):
        if output.lacks_reply:
            cause = "its schema has no messages; expect the fields that it lists instead"
        else:
            cause = (
                f'it has "{output.reply_key}", not "{RESPONSE_KEY}"; '
                'in the Evaluators tab, choose "Score this agent offline"'
            )
        yield view.response.path if view.expected else view.output.path, cause


def _fields(
    scorer: Evaluator, view: CaseView, checked: CheckedCase
) -> Iterator[tuple[JsonPath, str]]:
    output = checked.context.output
    path, expected, source = checked.criteria.expectation(scorer, OUTPUT)
    if not scorer.reads_output or not isinstance(expected, dict):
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
    if is_whole and scorer.is_exact and expected and missing and not view.has_uipath_chat:
        listed = ", ".join(map(quoted, missing))
        yield path, f"it always has {listed}; expect that too, or set a targetOutputKey"


declare_rules(warnings="evaluator-mismatch")
CHECKS = (evaluator_mismatches,)
