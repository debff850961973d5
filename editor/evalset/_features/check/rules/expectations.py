"""Whether a case expects enough for its evaluators to give a useful score."""

from evalset._base.errors import EvalSetError
from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import (
    Fix,
    FixEdit,
    Problem,
    Problems,
    declare_rules,
    put,
    quoted,
)
from evalset._json.parse import parse
from evalset._json.values import ABSENT, Json, JsonPath, get_at, is_blank, kind_of
from evalset._model.case_view import CaseView, chat_dialect, with_migrated_reply
from evalset._model.criteria import Expectation
from evalset._model.evaluators import Evaluator, target_path
from evalset._model.keys import BEHAVIOR, OUTPUT, RESPONSE_KEY, actual_key, get_field
from evalset._model.tool_names import sanitize_tool_name


def expectations(checked: CheckedCase) -> Problems:
    view = checked.view
    if view is None:
        return
    running = checked.running_ids()
    has_reply = any(turn.message.text.strip() or turn.message.calls for turn in view.expected)
    has_output = has_reply or any(not is_blank(group[0].value) for group in view.output.groups)
    is_output_read = False
    for evaluator_id in running:
        evaluator = checked.context.known_evaluators.get(evaluator_id)
        if (
            evaluator is None
            or evaluator.reads_facts
            or (evaluator.has_derived_criteria and has_reply)
        ):
            is_output_read = True
        elif evaluator.reads_behavior:
            yield _no_behavior(checked, evaluator)
        elif evaluator.reads_output:
            is_output_read = True
            expected = checked.criteria.expectation(evaluator, OUTPUT)
            if expected.source == "default" and not is_blank(expected.value):
                has_output = True
            if evaluator.targets:
                yield from _missing_targets(expected, evaluator, view)
            elif (
                has_output and evaluator.needs_same_words and not checked.traits.is_migrated_to_run
            ):
                yield _unmatchable_output(expected, evaluator, checked)

    place = view.response.path if view.is_conversation else view.output.path
    if has_output and not is_output_read:
        yield _no_evaluator(checked, place, is_scored=bool(running))
    elif not has_output and _needs_output(checked, view, running):
        what = "response" if view.is_conversation else "output"
        yield Problem("empty-expectation", place, f"the expected {what} is empty")
    elif not running:
        yield _no_evaluator(checked, place, is_scored=False)

    known_evaluators = checked.known_case_evaluators()
    if has_reply and any(
        evaluator.compares_json and not evaluator.targets for evaluator in known_evaluators
    ):
        yield from _empty_messages(view)
    exact_evaluators = [evaluator for evaluator in known_evaluators if evaluator.is_exact]
    if exact_evaluators:
        yield from _tool_spellings(view, exact_evaluators[0])


def _empty_messages(view: CaseView) -> Problems:
    for turn in view.expected:
        if not (turn.message.text or turn.message.calls or turn.message.attachments):
            message = "this expected message is empty, so a right answer loses points"
            yield Problem("empty-expectation", turn.path, f"{message}; fill it in or delete it")


def _unmatchable_output(
    expected: Expectation, evaluator: Evaluator, checked: CheckedCase
) -> Problem | None:
    """Check one evaluator's own copy of the output. It can be wrong while the others are right."""
    path, output, source = expected
    if source == "none":
        return None
    name = quoted(evaluator.name)
    if is_blank(output) or output in ({RESPONSE_KEY: []}, {RESPONSE_KEY: None}):
        return Problem("empty-expectation", path, f"the expected output for {name} is empty")
    if isinstance(output, dict):
        return None
    message = f"the expected output is {kind_of(output)}, but {name} compares it with an object"
    if not isinstance(output, str):
        return Problem("expected-shape", path, message)

    if output.startswith("{'"):  # A v1 evaluator can match the Python repr of an object.
        return None
    parsed = _parse_or_keep(output)
    if isinstance(parsed, dict) and source != "default":
        fix = put(path, parsed, "read the text as JSON", is_certain=False)
        return Problem("expected-shape", path, message, fix)
    project = checked.context.project
    if project and project.is_low_code:  # Any other agent may answer with a text.
        return Problem("expected-shape", path, message)
    return None


def _parse_or_keep(text: str) -> Json:
    """Read a text as JSON. If it is not JSON, return the text itself."""
    try:
        return parse(text)
    except EvalSetError:
        return text


def _needs_output(checked: CheckedCase, view: CaseView, running: list[str]) -> bool:
    """Tell whether an empty expected output is a problem for this case."""
    if any(evaluator.reads_output for evaluator in checked.known_case_evaluators()):
        return True
    if running and all(id in checked.context.known_evaluators for id in running):
        return False
    # Without its file, an evaluator might read any expectation that the case has.
    if view.response.is_stored:
        return True
    if not checked.traits.has_criteria or not running:
        return not view.behavior.value
    entries = [checked.criteria.entries.get(id) for id in running]
    return all(isinstance(entry, dict) and all(map(is_blank, entry.values())) for entry in entries)


def _no_evaluator(checked: CheckedCase, place: JsonPath, *, is_scored: bool) -> Problem:
    if is_scored:
        message = "no evaluator of this case reads its expected output"
    elif checked.context.evaluator_ids:
        message = "this case has criteria for none of the set's evaluators, so nothing scores it"
    else:
        message = "the set has no evaluator, so nothing scores this case"
    return Problem("no-evaluator", place, message)


def _no_behavior(checked: CheckedCase, evaluator: Evaluator) -> Problem | None:
    path, text, _ = checked.criteria.expectation(evaluator, BEHAVIOR)
    if evaluator.traits.reads_behavior_from_case:
        path = (actual_key(checked.case, BEHAVIOR),)
        text = get_field(checked.case, BEHAVIOR) or ""
    if not isinstance(text, str) or text.strip():
        return None
    message = f"{quoted(evaluator.name)} judges by the case's expected behaviour, which is empty"
    return Problem("no-behavior", path, message)


def _missing_targets(expected: Expectation, evaluator: Evaluator, view: CaseView) -> Problems:
    output = with_migrated_reply(expected.value, view)
    is_lenient = not evaluator.traits.fails_on_missing_target
    if output is None or (is_lenient and not isinstance(output, dict)):
        return
    if isinstance(output, str):
        output = _parse_or_keep(output)
    if not is_lenient:
        effect = "the score is 0"
    elif evaluator.is_exact:
        effect = "any answer scores 100"
    else:
        effect = "the score is meaningless"
    for target in evaluator.targets:
        if get_at(output, target_path(target), ABSENT) is ABSENT:
            message = (
                f"{quoted(evaluator.name)} compares {quoted(target)} (its targetOutputKey),"
                f" which is not in the expected output, so {effect}"
            )
            yield Problem("target-key", expected.path, message)


def _tool_spellings(view: CaseView, evaluator: Evaluator) -> Problems:
    """Report expected calls whose name is not spelled as an agent would write it."""
    for turn in view.expected:
        for number, call in enumerate(turn.message.calls):
            called_as = sanitize_tool_name(call.name)
            if not called_as or called_as == call.name:
                continue
            calls_key, _ = turn.dialect.item_indexes(turn.raw, "call")
            name_path = (turn.number, calls_key, number, "name")
            paths = [(*copy.path, *name_path) for copy in view.response.shown]
            edits = tuple(FixEdit("put", path, called_as) for path in paths)
            fix = Fix(f'set "name" to {quoted(called_as)}', edits, is_certain=False)
            message = (
                f'agents call {quoted(call.name)} as "{called_as}",'
                f" so {quoted(evaluator.name)} never matches it"
            )
            yield Problem("tool-spelling", paths[0], message, fix)


def conversation(checked: CheckedCase) -> Problems:
    view = checked.view
    if view is None or not view.is_conversation:
        return
    prompt = view.prompt
    if prompt is None:
        if _needs_prompt(checked, view) and not checked.simulation.inputs.is_on:
            path = view.history[-1].path if view.history else ("inputs",)
            yield Problem("empty-prompt", path, "no user message comes last, so there is no prompt")
    else:
        has_content = prompt.message.text.strip() or prompt.message.attachments
        if not has_content and not checked.simulation.inputs.is_on:
            yield Problem("empty-prompt", prompt.path, "the prompt is empty")
    if view.expected and view.expected[-1].message.calls:
        message = "the expected response ends on a tool call, but agents answer after a call"
        yield Problem("ends-on-call", view.expected[-1].path, message)


def _needs_prompt(checked: CheckedCase, view: CaseView) -> bool:
    if view.input_dialect is not None:
        # Only the agent's own chat form needs a prompt. In another form, messages may be just data.
        return view.input_dialect is chat_dialect("v1", view.input_form)
    # Without a conversation of UiPath's kind, the agent's own inputs may hold the prompt.
    project = checked.context.project
    if project and project.is_conversational and not view.inputs.get("messages"):
        return True
    return not any(view.inputs.values())


declare_rules(
    warnings="no-evaluator empty-prompt empty-expectation no-behavior ends-on-call target-key"
)
CHECKS = (conversation, expectations)
