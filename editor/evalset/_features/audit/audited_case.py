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
    """Its argument says why a case cannot be audited."""


class AuditedCase(NamedTuple):
    case: DocumentCase
    view: CaseView  # the case in v1
    answers: list[MadeUpAnswer]  # the candidates for its right answer
    checks: list[Check]
    left_out: dict[str, str]  # the names of its other evaluators, each with the reason
    evaluator_count: int  # runnable plus left out
    output_context: OutputContext
    has_only_required_words: (
        bool  # it expects no text, so the right answer has only the required words
    )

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
        self._shape = find_shape(document, past.any_outputs())
        agent = document.workspace.agent()
        tools = agent.tools if agent else ()
        self._tool_ids = {tool.call_name: tool.id for tool in tools if tool.id}
        root = document.workspace.run_folder()
        self._reasons = {
            id: why_not_run(self._context.evaluators.get(id), root, with_judges)
            for id in self._context.evaluator_ids
        }

    def read(self, case: DocumentCase) -> AuditedCase:
        """Raises `NotAuditableError`."""
        view = self._as_v1(case.node.peek())
        running = view.criteria.running_evaluators(self._context.evaluator_ids)
        checks, left_out = self._read_checks(view, running)

        outputs = expected_outputs(view.raw, checks) or [{}]
        _require_replayable(outputs)
        sketch = _sketched_reply(view, outputs[0], checks)
        if sketch:
            outputs = [sketch]
        if has_reply(outputs[0]):
            checks = [self._aimed_at_reply(check) for check in checks]
        answers = [self._with_calls(output, checks) for output in outputs]

        known = [check for check in checks if _is_covered(check, answers[0], checks)]
        is_empty = answers[0] == MadeUpAnswer({})
        if not known or (is_empty and not any(check.reads_calls for check in known)):
            raise NotAuditableError(NO_ANSWER)
        for check in checks:
            if check not in known:
                left_out[check.evaluator.name] = f"{NO_ANSWER} for the part that it reads"

        last_answer = self._past.last_answer(case)
        input_messages = [turn.message for turn in view.input_turns]
        around = OutputContext(
            self._shape, input_messages, last_answer.calls if last_answer else ()
        )
        return AuditedCase(case, view, answers, known, left_out, len(running), around, bool(sketch))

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
        if not ids:
            raise NotAuditableError("no evaluator scores the case")
        checks, left_out = [], {}
        for id in ids:
            evaluator = self._context.evaluators.get(id)
            if evaluator is None or self._reasons[id]:
                left_out[evaluator.name if evaluator else id] = self._reasons[id] or ""
            else:
                checks.append(_read_check(view, evaluator))
        if not checks:
            raise NotAuditableError(f"no evaluator can run: {reasons_text(left_out)}")
        if all(check.reads_facts and check.criterion == [] for check in checks):
            raise NotAuditableError("no key facts, so no expectation")
        return checks, left_out

    def _aimed_at_reply(self, check: Check) -> Check:
        is_aimed = check.evaluator.searches_text and check.evaluator.targets == [self._shape.key]
        return check._replace(targets_reply=is_aimed)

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


def _sketched_reply(view: CaseView, output: Json, checks: Sequence[Check]) -> Json:
    """Make a reply from the required words, for a chat that expects no text. Else return None."""
    expected = read_expected_reply(output)
    if view.prompt is None or expected.texts or expected.fields:
        return None
    if any(check.expected_output for check in checks):
        return None
    phrases = [check.search_text for check in checks if check.search_text]
    for check in checks:
        phrases += [fact.phrases[0] for fact in check.required_words]
    if not phrases and (expected.calls or not any(check.facts for check in checks)):
        return None
    messages = output[RESPONSE_KEY] if has_reply(output) else []
    return {RESPONSE_KEY: [*messages, *reply_output("; ".join(phrases))[RESPONSE_KEY]]}


def reasons_text(left_out: dict[str, str]) -> str:
    return "; ".join(dict.fromkeys(left_out.values()))


def lists_all_calls(output: Json, checks: Sequence[Check]) -> bool:
    """A reply without calls may only have left them out, unless it is compared exactly."""
    if call_paths(output):
        return True
    for check in checks:
        is_exact = check.is_exact or check.evaluator.is_on("wholeAnswer")
        if is_exact and {(), (RESPONSE_KEY,)} & set(check.paths):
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
    if check.paths != [()]:
        return all(get_at(answer.output, path, ABSENT) is not ABSENT for path in check.paths)
    expecting = [each for each in checks if each.expected_output]
    is_partial = bool(expecting) and all(each.paths != [()] for each in expecting)
    return bool(answer.output) and (has_reply(answer.output) or not is_partial)
