"""Whether the evaluators can tell good from bad by what a case expects."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._features.check.context import CheckedCase, Scorer
from evalset._features.check.problem import Problem, Problems, put, quoted
from evalset._json.parse import parse
from evalset._json.values import ABSENT, Json, JsonObject, JsonPath, get_at, is_blank
from evalset._model.case_view import CaseView
from evalset._model.keys import RESPONSE_KEY, actual_key, get_field
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.stamps import fresh_stamps
from evalset._model.tool_criteria import DERIVED_KEYS
from evalset._model.tool_names import sanitize_tool_name
from evalset._model.v1_messages import V1_MESSAGES

_OUTPUT, _BEHAVIOR = "expectedOutput", "expectedAgentBehavior"
_STEP = re.compile(r"\[(\d{1,9})\]|([^.\[\]]+)")


class Given(NamedTuple):
    """What an evaluator is given for a case, and where that is written."""

    path: JsonPath
    value: Json
    is_default: bool = False


def _criteria(subject: CheckedCase) -> tuple[str, JsonObject]:
    """By the id of each evaluator that runs for the case."""
    case, ids = subject.case, subject.context.evaluator_ids
    key = actual_key(case, "evaluationCriterias")
    if subject.format == "legacy":
        return key, dict.fromkeys(ids)
    written = case[key] if isinstance(case.get(key), dict) else {}
    return key, {each: written[each] for each in ids if each in written}


def _given(
    subject: CheckedCase, path: JsonPath, written: Json, key: str, scorer: Scorer | None
) -> Given:
    case = subject.case
    if isinstance(written, dict) and (name := actual_key(written, key)) in written:
        return Given((*path, name), written[name])
    own = Given((actual_key(case, key),), get_field(case, key))
    if subject.format == "legacy" or (key == _OUTPUT and own.value is not None):
        return own
    if scorer and not written and isinstance(scorer.default, dict):
        return Given(path, get_field(scorer.default, key), is_default=True)
    return Given(path, None)


def expectations(subject: CheckedCase) -> Problems:
    if (view := subject.view) is None:
        return
    key, running = _criteria(subject)
    scorers = subject.context.scorers
    has_reply = any(turn.message.text.strip() or turn.message.calls for turn in view.expected)
    has_output = has_reply or any(not is_blank(group[0].value) for group in view.output.groups)
    place = view.response.path if view.is_conversation else view.output.path
    is_read = False
    for evaluator, written in running.items():
        scorer = scorers.get(evaluator)
        if scorer is None or (scorer.reads in DERIVED_KEYS and has_reply):
            is_read = True
        elif scorer.reads == _BEHAVIOR:
            yield _no_behavior(subject, (key, evaluator), written, scorer)
        elif scorer.reads == _OUTPUT:
            is_read = True
            given = _given(subject, (key, evaluator), written, _OUTPUT, scorer)
            if given.is_default and not has_output:
                has_output = not is_blank(given.value)
            if scorer.targets:
                yield from _targets(given, scorer, view)
    if has_output and not is_read:
        yield _no_evaluator(subject, place, is_scored=bool(running))
    elif not has_output and _needs_output(subject, view, running):
        what = "response" if view.is_conversation else "output"
        yield Problem("empty-expectation", place, f"the expected {what} is empty")
    elif not running:
        yield _no_evaluator(subject, place, is_scored=False)
    exact = (scorers[each] for each in running if each in scorers and scorers[each].is_exact)
    if view.expected and (scorer := next(exact, None)):
        yield from _tool_spellings(view, scorer)


def _needs_output(subject: CheckedCase, view: CaseView, running: JsonObject) -> bool:
    scorers = subject.context.scorers
    if any(scorers[each].reads == _OUTPUT for each in running if each in scorers):
        return True
    if running and running.keys() <= scorers.keys():
        return False
    # With no file to say what an evaluator reads, anything that the case says may be it.
    if view.response.groups:
        return True
    if subject.format == "legacy" or not running:
        return not view.behavior.value
    return all(
        isinstance(each, dict) and all(map(is_blank, each.values())) for each in running.values()
    )


def _no_evaluator(subject: CheckedCase, place: JsonPath, *, is_scored: bool) -> Problem:
    if is_scored:
        message = "no evaluator of this case reads its expected output"
    elif subject.context.evaluator_ids:
        message = "this case has criteria for none of the set's evaluators, so nothing scores it"
    else:
        message = "the set has no evaluator, so nothing scores this case"
    return Problem("no-evaluator", place, message)


def _no_behavior(
    subject: CheckedCase, path: JsonPath, written: Json, scorer: Scorer
) -> Problem | None:
    given = _given(subject, path, written, _BEHAVIOR, scorer)
    if scorer.is_legacy:  # it reads the case's own text, whatever its criteria say
        given = Given(
            (actual_key(subject.case, _BEHAVIOR),), get_field(subject.case, _BEHAVIOR) or ""
        )
    if not isinstance(given.value, str) or given.value.strip():
        return None
    message = f"{quoted(scorer.name)} judges by the case's expected behaviour, which is empty"
    return Problem("no-behavior", given.path, message)


def _targets(given: Given, scorer: Scorer, view: CaseView) -> Problems:
    output = given.value
    if view.response_dialect is LEGACY_MESSAGES and view.response.groups:
        stamps = fresh_stamps()
        reply = [V1_MESSAGES.build(turn.message, "expected", stamps) for turn in view.expected]
        output = {**(output if isinstance(output, dict) else {}), RESPONSE_KEY: reply}
    if output is None or (scorer.is_legacy and not isinstance(output, dict)):
        return
    if isinstance(output, str):
        with suppress(EvalSetError):
            output = parse(output)
    for target in scorer.targets:
        steps = tuple(key or int(index) for index, key in _STEP.findall(target))
        if get_at(output, steps, ABSENT) is ABSENT:
            effect = "the score is 0"
            if scorer.is_legacy:
                effect = "any answer scores 100" if scorer.is_exact else "the score means little"
            message = (
                f"{quoted(scorer.name)} compares {quoted(target)} (its targetOutputKey),"
                f" which the expected output lacks, so {effect}"
            )
            yield Problem("target-key", given.path, message)


def _tool_spellings(view: CaseView, scorer: Scorer) -> Problems:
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


def conversation(subject: CheckedCase) -> Problems:
    if (view := subject.view) is None or not view.is_conversation:
        return
    prompt = view.prompt
    if prompt is None:
        # Without a conversation of UiPath's kind, the agent's own inputs may hold the prompt.
        is_unread = view.input_dialect is None and not any(view.inputs.values())
        if not subject.generates_input and (is_unread or view.input_dialect is V1_MESSAGES):
            path = view.history[-1].path if view.history else ("inputs",)
            yield Problem("empty-prompt", path, "no user message comes last, so there is no prompt")
    elif not (prompt.message.text.strip() or prompt.message.attachments or subject.generates_input):
        yield Problem("empty-prompt", prompt.path, "the prompt is empty")
    if view.expected and (last := view.expected[-1]).message.calls:
        message = "the expected response ends on a tool call, but an agent goes on to answer"
        yield Problem("ends-on-call", last.path, message)
