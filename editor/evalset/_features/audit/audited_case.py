"""A case as an audit sees it: its right answers, and the evaluators that can score them."""

from collections.abc import Sequence
from typing import NamedTuple

from evalset._document.document import Document
from evalset._document.state import DocumentCase
from evalset._features.audit.answer import MadeUpAnswer, call_paths, has_reply, reply_output
from evalset._features.audit.checks import Check, why_not_run
from evalset._features.audit.expected_calls import calls_in_criteria, calls_in_reply
from evalset._features.audit.expected_output import expected_outputs
from evalset._features.audit.past_runs import PastRuns
from evalset._features.audit.real_shape import OutputContext, find_shape
from evalset._formats.conversion import convert_case
from evalset._formats.validation import case_problems
from evalset._json.values import ABSENT, Json, get_at, walk
from evalset._model.answer_reader import read_expected_reply
from evalset._model.case_facts import given_facts, readable_facts
from evalset._model.case_view import CaseView, read_case
from evalset._model.evaluators import Evaluator
from evalset._model.key_facts import NotCall, plain_values
from evalset._model.keys import OUTPUT, RESPONSE_KEY
from evalset._model.messages import USER, UnreadableError
from evalset._model.v1_messages import ATTACHMENT_URI

NO_ANSWER = "no full expected answer"


class NotAuditableError(Exception):
    """A case cannot be audited. The message says why."""


class AuditedCase(NamedTuple):
    case: DocumentCase
    view: CaseView  # the case in v1
    answers: list[MadeUpAnswer]  # the candidates for its right answer
    checks: list[Check]
    left_out: dict[str, str]  # the names of its other evaluators, each with the reason
    evaluator_count: int  # runnable plus left out
    output_context: OutputContext
    has_only_required_words: bool  # It expects no text, so its right answer is made from them.

    @property
    def judges(self) -> set[str]:
        """The ids of the judges that are tried."""
        return {check.evaluator.id for check in self.checks if check.evaluator.is_judge}

    @property
    def user_texts(self) -> list[str]:
        """The inputs, and what the user says in the chat."""
        messages = [turn.message for turn in self.view.input_turns]
        said = [message.text for message in messages if message.role == USER]
        return [*plain_values(self.view.inputs), *said]


class CaseReader:
    def __init__(self, document: Document, past: PastRuns, *, with_judges: bool) -> None:
        self._format = document.format
        self._context = document.context
        self._past = past
        self._shape = find_shape(document, past.last_outputs())
        agent = document.workspace.agent()
        tools = agent.tools if agent else ()
        self._tool_ids = {tool.call_name: tool.id for tool in tools if tool.id}
        root = document.workspace.run_folder()
        self._why_not_run = {
            id: why_not_run(self._context.evaluators.get(id), root, with_judges)
            for id in self._context.evaluator_ids
        }

    def read(self, case: DocumentCase) -> AuditedCase:
        """Build the case's right answers. Raise `NotAuditableError` if that is not possible."""
        view = self._as_v1(case.node.peek())
        running = view.criteria.running_evaluators(self._context.evaluator_ids)
        checks, left_out = self._read_checks(view, running)

        outputs = expected_outputs(view.raw, checks) or [{}]
        _require_replayable(outputs)
        minimal_reply = _reply_from_required_words(view, outputs[0], checks)
        if minimal_reply:
            outputs = [minimal_reply]
        if has_reply(outputs[0]):
            checks = [self._with_reply_target(check) for check in checks]
        answers = [self._with_calls(output, checks) for output in outputs]

        covered = [check for check in checks if _is_covered(check, answers[0], checks)]
        is_empty = answers[0] == MadeUpAnswer(output={})
        if not covered or (is_empty and not any(check.reads_calls for check in covered)):
            raise NotAuditableError(NO_ANSWER)
        for check in checks:
            if check not in covered:
                left_out[check.evaluator.name] = f"{NO_ANSWER} for the part that it reads"

        last_answer = self._past.last_answer(case)
        input_messages = [turn.message for turn in view.input_turns]
        last_calls = last_answer.calls if last_answer else ()
        return AuditedCase(
            case=case,
            view=view,
            answers=answers,
            checks=covered,
            left_out=left_out,
            evaluator_count=len(running),
            output_context=OutputContext(self._shape, input_messages, last_calls),
            has_only_required_words=bool(minimal_reply),
        )

    def _as_v1(self, raw: Json) -> CaseView:
        problems = case_problems(raw, self._format)
        if problems:
            raise NotAuditableError(f"UiPath refuses the case: {problems[0].message}")
        try:
            value = convert_case(read_case(raw, self._format), "v1", self._context).value
            return read_case(value, "v1", input_form=self._context.input_form)
        except UnreadableError as error:
            raise NotAuditableError(f"the case cannot be read: {error}") from None

    def _read_checks(self, view: CaseView, ids: list[str]) -> tuple[list[Check], dict[str, str]]:
        """Return the checks that an audit can run, and why it leaves out each other evaluator."""
        if not ids:
            raise NotAuditableError("no evaluator scores the case")
        checks, left_out = [], {}
        for id in ids:
            evaluator = self._context.evaluators.get(id)
            reason = self._why_not_run[id]
            if evaluator is None or reason:
                name = evaluator.name if evaluator else id
                left_out[name] = reason or ""
            else:
                checks.append(_read_check(view, evaluator))
        if not checks:
            raise NotAuditableError(f"no evaluator can run: {reasons_text(left_out)}")
        if all(check.reads_facts and check.criterion == [] for check in checks):
            raise NotAuditableError("no key facts, so no expectation")
        return checks, left_out

    def _with_reply_target(self, check: Check) -> Check:
        """Mark a "contains" evaluator whose target is the field that holds the agent's reply."""
        evaluator = check.evaluator
        targets_reply = evaluator.searches_text and evaluator.targets == [self._shape.key]
        return check._replace(targets_reply=targets_reply)

    def _with_calls(self, output: Json, checks: Sequence[Check]) -> MadeUpAnswer:
        if lists_all_calls(output, checks):
            return MadeUpAnswer(output, calls_in_reply(output, checks, self._tool_ids))
        return MadeUpAnswer(output, calls_in_criteria(checks))


def _read_check(view: CaseView, evaluator: Evaluator) -> Check:
    if not evaluator.reads_facts:
        expectation = view.criteria.expectation(evaluator, evaluator.criterion_key or OUTPUT)
        return Check(evaluator, expectation.value)
    own_facts = readable_facts(given_facts(view.criteria, evaluator))  # None if malformed
    facts = [*(own_facts or ()), *map(NotCall, evaluator.never_called)]
    return Check(evaluator, own_facts, facts)


def _require_replayable(outputs: Sequence[Json]) -> None:
    for _, value in walk(list(outputs)):
        if isinstance(value, str) and value.lower().startswith(ATTACHMENT_URI):
            raise NotAuditableError("the answer is an attachment URI, which UiPath would download")
    if not all(isinstance(output, dict) for output in outputs):
        # The SDK would turn it into {"result": text}, which is another answer.
        raise NotAuditableError("the expected output is plain text, which cannot be replayed")


def _reply_from_required_words(view: CaseView, output: Json, checks: Sequence[Check]) -> Json:
    """Make a reply from the required words, for a chat that expects no text. Else return None."""
    expected = read_expected_reply(output)
    if view.prompt is None or expected.texts or expected.fields:
        return None
    if any(check.expected_output for check in checks):
        return None
    phrases = [check.search_text for check in checks if check.search_text]
    for check in checks:
        phrases += [fact.phrases[0] for fact in check.required_words]
    # Without required words, a reply is made only for key facts that would have nothing to read.
    needs_reply = not expected.calls and any(check.facts for check in checks)
    if not phrases and not needs_reply:
        return None
    messages = output[RESPONSE_KEY] if has_reply(output) else []
    new_messages = reply_output("; ".join(phrases))[RESPONSE_KEY]
    return {RESPONSE_KEY: [*messages, *new_messages]}


def reasons_text(left_out: dict[str, str]) -> str:
    distinct_reasons = dict.fromkeys(left_out.values())
    return "; ".join(distinct_reasons)


def lists_all_calls(output: Json, checks: Sequence[Check]) -> bool:
    """Tell whether the expected reply lists every tool call of the right answer.

    If it lists none, its author may have left them out. Only an exact comparison rules that out.
    """
    if call_paths(output):
        return True
    for check in checks:
        is_exact = check.is_exact or check.evaluator.is_on("wholeAnswer")
        reads_whole_reply = () in check.paths or (RESPONSE_KEY,) in check.paths
        if is_exact and reads_whole_reply:
            return has_reply(output)
    return False


def _is_covered(check: Check, answer: MadeUpAnswer, checks: Sequence[Check]) -> bool:
    """Tell whether the right answer has what this evaluator reads. If not, a score is a guess."""
    if check.reads_calls:
        is_known = bool(answer.calls) or lists_all_calls(answer.output, checks)
        return is_known or not check.criterion
    if check.expected_output is not None or check.criterion is None:
        return True
    if check.reads_facts and len(check.required_calls) == len(check.facts):
        return True
    if not check.reads_whole_output:
        return all(get_at(answer.output, path, ABSENT) is not ABSENT for path in check.paths)
    expecting = [each for each in checks if each.expected_output]
    # If the others expect only some fields, the rest of the output is unknown.
    is_partial = bool(expecting) and not any(each.reads_whole_output for each in expecting)
    return bool(answer.output) and (has_reply(answer.output) or not is_partial)
