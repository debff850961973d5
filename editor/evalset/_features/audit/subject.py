"""A case as an audit sees it: its right answers, and the evaluators that can score them."""

from collections.abc import Sequence
from typing import NamedTuple

from evalset._document.document import Document
from evalset._document.state import Case
from evalset._features.audit.answer import Answer, call_paths, has_reply
from evalset._features.audit.checks import Check, why_not_run
from evalset._features.audit.expected_calls import calls_in_criteria, calls_in_reply
from evalset._features.audit.expected_output import expected_outputs
from evalset._formats.conversion import convert_case
from evalset._formats.validation import case_problems
from evalset._json.values import ABSENT, Json, JsonObject, get_at, walk
from evalset._model.case_view import read_case
from evalset._model.criteria import CaseCriteria
from evalset._model.keys import OUTPUT, RESPONSE_KEY
from evalset._model.messages import UnreadableError
from evalset._model.v1_messages import ATTACHMENT_URI

NO_ANSWER = "no full expected answer"


class NotAuditableError(Exception):
    """Its argument says why a case cannot be audited."""


class Subject(NamedTuple):
    case: Case
    value: JsonObject  # the case in v1
    answers: list[Answer]  # the candidates for its right answer
    checks: list[Check]
    left_out: dict[str, str]  # the names of its other evaluators, each with the reason
    evaluator_count: int  # runnable plus left out

    @property
    def judges(self) -> set[str]:
        """The ids of the judges that are tried."""
        return {check.evaluator.id for check in self.checks if check.evaluator.is_judge}


class SubjectReader:
    def __init__(self, document: Document, with_judges: bool = False) -> None:
        self._format, self._context = document.format, document.context
        root, agent = document.workspace.run_folder(), document.workspace.agent()
        self._tool_ids = {t.call_name: t.id for t in (agent.tools if agent else ()) if t.id}
        self._reasons = {
            id: why_not_run(self._context.evaluators.get(id), root, with_judges)
            for id in self._context.evaluator_ids
        }

    def read(self, case: Case) -> Subject:
        """Raises `NotAuditableError`."""
        value = self._as_v1(case.node.peek())
        criteria, checks, left_out = CaseCriteria(value), [], {}
        if not (running := criteria.running(self._context.evaluator_ids)):
            raise NotAuditableError("no evaluator scores the case")
        for id in running:
            evaluator = self._context.evaluators.get(id)
            if evaluator is None or self._reasons[id]:
                left_out[evaluator.name if evaluator else id] = self._reasons[id] or ""
            else:
                criterion = criteria.expectation(evaluator, evaluator.reads or OUTPUT).value
                checks.append(Check(evaluator, criterion))
        if not checks:
            raise NotAuditableError(f"no evaluator can run: {reasons_text(left_out)}")
        outputs = expected_outputs(value, checks) or [{}]
        if any(map(_has_attachment, outputs)):
            raise NotAuditableError("the answer is an attachment URI, which UiPath would download")
        if not all(isinstance(output, dict) for output in outputs):
            # The SDK would turn it into {"result": text}, which is another answer.
            raise NotAuditableError("the expected output is plain text, which cannot be replayed")
        answers = [self._with_calls(output, checks) for output in outputs]
        known = [check for check in checks if _is_covered(check, answers[0], checks)]
        if not known or (answers[0] == Answer({}) and not any(each.reads_calls for each in known)):
            raise NotAuditableError(NO_ANSWER)
        for check in checks:
            if check not in known:
                left_out[check.evaluator.name] = f"{NO_ANSWER} for the part that it reads"
        return Subject(case, value, answers, known, left_out, len(running))

    def _as_v1(self, raw: Json) -> JsonObject:
        if problems := case_problems(raw, self._format):
            raise NotAuditableError(f"UiPath refuses the case: {problems[0].message}")
        try:
            return convert_case(read_case(raw, self._format), "v1", self._context).value
        except UnreadableError as error:
            raise NotAuditableError(f"the case cannot be read: {error}") from None

    def _with_calls(self, output: Json, checks: Sequence[Check]) -> Answer:
        if lists_all_calls(output, checks):
            return Answer(output, calls_in_reply(output, checks, self._tool_ids))
        return Answer(output, calls_in_criteria(checks))


def reasons_text(left_out: dict[str, str]) -> str:
    return "; ".join(dict.fromkeys(left_out.values()))


def lists_all_calls(output: Json, checks: Sequence[Check]) -> bool:
    """A reply without calls may only have left them out, unless it is compared exactly."""
    exact = (check for check in checks if check.is_exact or check.evaluator.is_on("wholeAnswer"))
    is_compared = any(path in ((), (RESPONSE_KEY,)) for check in exact for path in check.paths)
    return bool(call_paths(output)) or (is_compared and has_reply(output))


def _is_covered(check: Check, answer: Answer, checks: Sequence[Check]) -> bool:
    """Does the right answer say what this evaluator reads? If not, its score would be a guess."""
    if check.reads_calls:
        is_known = bool(answer.calls) or lists_all_calls(answer.output, checks)
        return is_known or not check.criterion
    if check.expected_output is not None or check.criterion is None:
        return True
    if check.paths != [()]:
        return all(get_at(answer.output, path, ABSENT) is not ABSENT for path in check.paths)
    expecting = [each for each in checks if each.expected_output]
    is_partial = bool(expecting) and all(each.paths != [()] for each in expecting)
    return bool(answer.output) and (has_reply(answer.output) or not is_partial)


def _has_attachment(output: Json) -> bool:
    texts = (value for _, value in walk(output) if isinstance(value, str))
    return any(text.lower().startswith(ATTACHMENT_URI) for text in texts)
