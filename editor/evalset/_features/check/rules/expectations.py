"""Whether a case expects enough for its evaluators to give a useful score."""

from contextlib import suppress

from evalset._base.errors import EvalSetError
from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import Problem, Problems, declare_rules, put, quoted
from evalset._json.parse import parse
from evalset._json.values import ABSENT, JsonPath, get_at, is_blank, kind_of
from evalset._model.case_view import CaseView, chat_dialect, with_migrated_reply
from evalset._model.criteria import Expectation
from evalset._model.evaluators import Evaluator, target_path
from evalset._model.keys import BEHAVIOR, OUTPUT, RESPONSE_KEY, actual_key, get_field
from evalset._model.tool_names import sanitize_tool_name


def expectations(checked: CheckedCase) -> Problems:
    if (view := checked.view) is None:
        return
    running = checked.criteria.running(checked.context.evaluator_ids)
    scorers = checked.context.scorers
    has_reply = any(turn.message.text.strip() or turn.message.calls for turn in view.expected)
    has_output = has_reply or any(not is_blank(group[0].value) for group in view.output.groups)
    place = view.response.path if view.is_conversation else view.output.path
    is_read = False
    for evaluator in running:
        scorer = scorers.get(evaluator)
        if scorer is None or scorer.reads_facts or (scorer.has_derived_criteria and has_reply):
            is_read = True
        elif scorer.reads_behavior:
            yield _no_behavior(checked, scorer)
        elif scorer.reads_output:
            is_read = True
            given = checked.criteria.expectation(scorer, OUTPUT)
            if given.source == "default" and not has_output:
                has_output = not is_blank(given.value)
            if scorer.targets:
                yield from _targets(given, scorer, view)
            elif has_output and not checked.traits.is_migrated_to_run:
                problem = _unmatchable_output(given, scorer, checked)
                yield problem if scorer.compares_json or scorer.reads_any_reply else None
    if has_output and not is_read:
        yield _no_evaluator(checked, place, is_scored=bool(running))
    elif not has_output and _needs_output(checked, view, running):
        what = "response" if view.is_conversation else "output"
        yield Problem("empty-expectation", place, f"the expected {what} is empty")
    elif not running:
        yield _no_evaluator(checked, place, is_scored=False)
    used = [scorers[each] for each in running if each in scorers]
    if has_reply and any(each.compares_json and not each.targets for each in used):
        yield from _empty_messages(view)
    exact = (each for each in used if each.is_exact)
    if view.expected and (scorer := next(exact, None)):
        yield from _tool_spellings(view, scorer)


def _empty_messages(view: CaseView) -> Problems:
    for turn in view.expected:
        if not (turn.message.text or turn.message.calls or turn.message.attachments):
            message = "this expected message is empty, so a right answer loses points"
            yield Problem("empty-expectation", turn.path, f"{message}; fill it in or delete it")


def _unmatchable_output(
    given: Expectation, scorer: Evaluator, checked: CheckedCase
) -> Problem | None:
    """One evaluator's own copy of the output can be wrong while the others are right."""
    path, output, source = given
    name, project = quoted(scorer.name), checked.context.project
    if source == "none":
        return None
    if is_blank(output) or output in ({RESPONSE_KEY: []}, {RESPONSE_KEY: None}):
        return Problem("empty-expectation", path, f"the expected output for {name} is empty")
    is_text = isinstance(output, str)
    if isinstance(output, dict) or (is_text and output.startswith("{'")):  # v1 can match a repr
        return None
    message = f"the expected output is {kind_of(output)}, but {name} compares it with an object"
    with suppress(EvalSetError):
        if is_text and source != "default" and isinstance(parsed := parse(output), dict):
            fix = put(path, parsed, "read the text as JSON", is_certain=False)
            return Problem("expected-shape", path, message, fix)
    may_answer_in_text = is_text and not (project and project.is_low_code)
    return None if may_answer_in_text else Problem("expected-shape", path, message)


def _needs_output(checked: CheckedCase, view: CaseView, running: list[str]) -> bool:
    scorers = checked.context.scorers
    if any(scorers[each].reads_output for each in running if each in scorers):
        return True
    if running and scorers.keys() >= set(running):
        return False
    # Without its file, an evaluator might read any expectation that the case has.
    if view.response.groups:
        return True
    if not checked.traits.has_criteria or not running:
        return not view.behavior.value
    return all(
        isinstance(each, dict) and all(map(is_blank, each.values()))
        for each in map(checked.criteria.entries.get, running)
    )


def _no_evaluator(checked: CheckedCase, place: JsonPath, *, is_scored: bool) -> Problem:
    if is_scored:
        message = "no evaluator of this case reads its expected output"
    elif checked.context.evaluator_ids:
        message = "this case has criteria for none of the set's evaluators, so nothing scores it"
    else:
        message = "the set has no evaluator, so nothing scores this case"
    return Problem("no-evaluator", place, message)


def _no_behavior(checked: CheckedCase, scorer: Evaluator) -> Problem | None:
    path, text, _ = checked.criteria.expectation(scorer, BEHAVIOR)
    if scorer.traits.reads_behavior_from_case:
        path, text = (actual_key(checked.case, BEHAVIOR),), get_field(checked.case, BEHAVIOR) or ""
    if not isinstance(text, str) or text.strip():
        return None
    message = f"{quoted(scorer.name)} judges by the case's expected behaviour, which is empty"
    return Problem("no-behavior", path, message)


def _targets(given: Expectation, scorer: Evaluator, view: CaseView) -> Problems:
    output = with_migrated_reply(given.value, view)
    is_lenient = not scorer.traits.fails_on_missing_target
    if output is None or (is_lenient and not isinstance(output, dict)):
        return
    if isinstance(output, str):
        with suppress(EvalSetError):
            output = parse(output)
    for target in scorer.targets:
        if get_at(output, target_path(target), ABSENT) is ABSENT:
            effect = "the score is 0"
            if is_lenient:
                effect = "any answer scores 100" if scorer.is_exact else "the score is meaningless"
            message = (
                f"{quoted(scorer.name)} compares {quoted(target)} (its targetOutputKey),"
                f" which is not in the expected output, so {effect}"
            )
            yield Problem("target-key", given.path, message)


def _tool_spellings(view: CaseView, scorer: Evaluator) -> Problems:
    for turn in view.expected:
        for number, call in enumerate(turn.message.calls):
            if (emitted := sanitize_tool_name(call.name)) and emitted != call.name:
                key, _ = turn.dialect.slots(turn.raw, "call")
                inner = (turn.number, key, number, "name")
                fixes = [put((*copy.path, *inner), emitted) for copy in view.response.shown]
                edits = tuple(fix.edits[0] for fix in fixes)
                fix = fixes[0]._replace(edits=edits, is_certain=False)
                message = (
                    f'agents call {quoted(call.name)} as "{emitted}",'
                    f" so {quoted(scorer.name)} never matches it"
                )
                yield Problem("tool-spelling", edits[0].path, message, fix)


def conversation(checked: CheckedCase) -> Problems:
    if (view := checked.view) is None or not view.is_conversation:
        return
    prompt = view.prompt
    if prompt is None:
        # Without a conversation of UiPath's kind, the agent's own inputs may hold the prompt.
        project = checked.context.project
        needs_messages = project and project.is_conversational and not view.inputs.get("messages")
        is_unread = view.input_dialect is None and (needs_messages or not any(view.inputs.values()))
        # Other agents can take a list of roles and texts that is not a chat with them.
        is_chat = view.input_dialect is chat_dialect("v1", view.input_form)
        if not checked.simulation.inputs.is_on and (is_unread or is_chat):
            path = view.history[-1].path if view.history else ("inputs",)
            yield Problem("empty-prompt", path, "no user message comes last, so there is no prompt")
    elif not (
        prompt.message.text.strip() or prompt.message.attachments or checked.simulation.inputs.is_on
    ):
        yield Problem("empty-prompt", prompt.path, "the prompt is empty")
    if view.expected and (last := view.expected[-1]).message.calls:
        message = "the expected response ends on a tool call, but agents answer after a call"
        yield Problem("ends-on-call", last.path, message)


declare_rules(
    warnings="no-evaluator empty-prompt empty-expectation no-behavior ends-on-call target-key"
)
CHECKS = (conversation, expectations)
