"""Evaluators that cannot match the agent's output, however right its answer is."""

from collections.abc import Iterator
from typing import NamedTuple

from evalset._document.agent_form import with_reply_in_field
from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import Fix, Problem, Problems, declare_rules, quoted, rewrite
from evalset._json.values import JsonPath, is_blank
from evalset._model.case_view import CaseView
from evalset._model.evaluators import Evaluator, target_path
from evalset._model.keys import OUTPUT, RESPONSE_KEY


class _MismatchCause(NamedTuple):
    path: JsonPath
    text: str


def evaluator_mismatches(checked: CheckedCase) -> Problems:
    context, view = checked.context, checked.view
    if context.project is None or view is None:
        return
    if view.has_uipath_chat and context.project.takes_plain_inputs(context.header_info.entry_point):
        return  # "not-conversational" explains this better.
    if view.expected:
        yield from context.output.read_source()

    # Evaluators with the same cause are reported together.
    names_by_cause: dict[_MismatchCause, list[str]] = {}
    for evaluator in checked.known_case_evaluators():
        if evaluator.reads_behavior:
            continue
        causes = [
            *_reply_causes(evaluator, view, checked),
            *_field_causes(evaluator, view, checked),
        ]
        for cause in causes:
            names_by_cause.setdefault(cause, []).append(quoted(evaluator.name))
    for cause, names in names_by_cause.items():
        message = f"{' and '.join(names)} cannot match the agent's output: {cause.text}"
        is_about_reply = bool(view.expected) and cause.path == view.response.path
        fix = _move_reply_fix(view, checked) if is_about_reply else None
        yield Problem("evaluator-mismatch", cause.path, message, fix)
    if names_by_cause:
        return

    if view.expected and context.project.framework and context.output.lacks_reply:
        fields = ", ".join(map(quoted, context.output.fields))
        message = f"the case expects messages, but the agent's output has only {fields}"
        fix = _move_reply_fix(view, checked)
        yield Problem("agent-schema", view.response.path, f"{message}; expect those instead", fix)


def _move_reply_fix(view: CaseView, checked: CheckedCase) -> Fix | None:
    field = checked.context.output.reply_field(checked.context.known_evaluators.values())
    if not field:
        return None
    title = f"expect the reply's last text in {quoted(field)}"
    return rewrite(view.raw, with_reply_in_field(view, field), title, is_certain=False)


def _reply_causes(
    evaluator: Evaluator, view: CaseView, checked: CheckedCase
) -> Iterator[_MismatchCause]:
    """Say why the evaluator cannot find the agent's reply."""
    output = checked.context.output
    if not (view.expected or evaluator.targets) or not output.hides_reply_from(evaluator):
        return
    if output.lacks_reply:
        text = "its schema has no messages; expect the fields that it lists instead"
    else:
        text = (
            f'it has "{output.reply_key}", not "{RESPONSE_KEY}"; '
            'in the Evaluators tab, choose "Score this agent offline"'
        )
    path = view.response.path if view.expected else view.output.path
    yield _MismatchCause(path, text)


def _field_causes(
    evaluator: Evaluator, view: CaseView, checked: CheckedCase
) -> Iterator[_MismatchCause]:
    """Report compared fields that the case has and the agent lacks, or the other way round."""
    output = checked.context.output
    path, expected, source = checked.criteria.expectation(evaluator, OUTPUT)
    if not evaluator.reads_output or not isinstance(expected, dict):
        return
    reads_whole_output = not (evaluator.targets or evaluator.is_by_line)
    compares_all = reads_whole_output and evaluator.needs_same_words
    if compares_all and checked.context.replies_as_uipath:
        return  # "expected-shape" reports these keys, with a fix.

    target_keys = []  # the top-level key of each target
    for target in evaluator.targets:
        steps = target_path(target)
        target_keys.append(steps[0] if steps else "")
    for key, value in expected.items():
        is_compared = key in target_keys or (compares_all and not is_blank(value))
        if is_compared and key != RESPONSE_KEY and output.lacks(key):
            known = ", ".join(map(quoted, output.fields))
            key_path = path if source == "default" else (*path, key)
            yield _MismatchCause(key_path, f"its schema has no {quoted(key)}, only {known}")

    missing = [key for key in output.required if key not in expected]
    needs_every_field = reads_whole_output and evaluator.is_exact
    if needs_every_field and expected and missing and not view.has_uipath_chat:
        listed = ", ".join(map(quoted, missing))
        text = f"it always has {listed}; expect that too, or set a targetOutputKey"
        yield _MismatchCause(path, text)


declare_rules(warnings="evaluator-mismatch")
CHECKS = (evaluator_mismatches,)
