"""An audit in words, for the terminal and the editor, and as JSON."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from evalset._base.text import pluralize, quoted_list
from evalset._document.state import DocumentCase
from evalset._features.audit.answer import MadeUpAnswer, call_paths
from evalset._features.audit.causes import (
    Cause,
    checks_that_found_it_elsewhere,
    evaluators_passing_without_target,
)
from evalset._features.audit.findings import (
    Audit,
    AuditFinding,
    AuditVerdict,
    FindingCode,
    FindingGroup,
)
from evalset._features.audit.real_shape import real_output
from evalset._features.audit.scoring import ScoredMutation
from evalset._features.runs.answer import read_answer
from evalset._features.runs.explanation import (
    LineKind,
    PartPair,
    ReportLine,
    compare_answers,
    difference_lines,
)
from evalset._features.runs.results import score_text
from evalset._json.style import INLINE
from evalset._json.values import Json, JsonObject
from evalset._json.write import write
from evalset._model.call_text import call_text
from evalset._model.messages import Call

JSON_VERSION = 1
_CASES_NAMED = 3  # in one warning


def group_title(group: FindingGroup) -> str:
    case_count = len({finding.case.key for finding in group.findings})
    if group.code is FindingCode.CANNOT_PASS:
        return f"{pluralize(case_count, 'case')} cannot pass"
    if group.code is FindingCode.RIGHT_ANSWER_FAILS:
        return f"{pluralize(case_count, 'case rejects', 'cases reject')} other words"
    answers = pluralize(len(group.findings), "wrong answer passes", "wrong answers pass")
    return f"{answers} in {pluralize(case_count, 'case')}"


def group_changes(group: FindingGroup) -> str:
    counts = Counter(finding.faulty.kind for finding in group.findings)
    return ", ".join(f"{kind.title} ({count:,})" for kind, count in counts.most_common())


def finding_title(finding: AuditFinding) -> str:
    score = score_text(finding.score)
    if finding.faulty.audited.left_out:
        score = f"at least {score}" if finding.is_false_pass else f"at most {score}"
    return f'"{finding.case.label}": {finding.faulty.kind.title} scores {score}'


def finding_lines(finding: AuditFinding) -> list[ReportLine]:
    """Show how the answer differs from the expected one, and each evaluator's score."""
    right, faulty = finding.right.answer, finding.faulty
    lines = difference_lines(_compare_outputs(right.output, faulty.answer.output))
    # If the reply does not list its calls, a changed call does not show in the output.
    if not lines and not call_paths(right.output) and right.calls != faulty.answer.calls:
        lines = difference_lines(
            _compare_outputs(_calls_as_output(right), _calls_as_output(faulty.answer))
        )
    scores = [f"{score.name} {score_text(score.value)}" for score in faulty.outcome.scores]
    scores += [f"{name} not run" for name in faulty.audited.left_out]
    lines.append(ReportLine.plain(LineKind.SCORE, "scores", " · ".join(scores)))

    if finding.cause is Cause.FOUND_ELSEWHERE:
        for check in checks_that_found_it_elsewhere(faulty):
            label = f"{check.evaluator.name} finds"
            lines.append(ReportLine.plain(LineKind.NOTE, label, write(check.criterion, INLINE)))
    elif finding.cause is Cause.OTHER_SHAPE:
        output = write(real_output(right, faulty.audited.output_context), INLINE)
        lines.append(ReportLine.plain(LineKind.NOTE, "the agent would return", output))
    elif finding.code is FindingCode.CANNOT_PASS or finding.cause is Cause.NARROW_FACT:
        lines += _failure_lines(faulty)
    return lines


def _compare_outputs(expected: Json, actual: Json) -> list[PartPair]:
    return compare_answers(read_answer(expected), read_answer(actual))


def _failure_lines(failed: ScoredMutation) -> Iterator[ReportLine]:
    """Say what each evaluator that gave less than 100 wants."""
    if failed.outcome.error:
        yield ReportLine.plain(LineKind.ERROR, "error", failed.outcome.cause)
        return
    reasons = {score.evaluator: score.reason for score in failed.outcome.scores}
    for check in failed.audited.checks:
        name = check.evaluator.name
        if failed.score_from(check) == 100:
            continue
        if check.reads_facts:
            for reason in reasons.get(check.evaluator.id, "").splitlines():
                yield ReportLine.plain(LineKind.NOTE, name, reason)
            continue
        differences = []
        if check.expected_output:
            differences = difference_lines(_compare_outputs(check.criterion, failed.answer.output))
        if differences:
            yield ReportLine.plain(LineKind.NOTE, name, "expects another answer")
            yield from differences
            continue
        given = real_output(failed.answer, failed.audited.output_context)
        if check.reads_calls:
            given = _calls_as_output(failed.answer)
        verb = "forbids" if check.is_negated else "wants"
        yield ReportLine.plain(LineKind.NOTE, f"{name} {verb}", write(check.criterion, INLINE))
        yield ReportLine.plain(LineKind.NOTE, "the answer has", write(given, INLINE))


def _calls_as_output(answer: MadeUpAnswer) -> JsonObject:
    """Write the calls as an output with one field, so that they can be shown like any output."""
    listed = [call_text(Call(call.name, call.arguments), separator=" ") for call in answer.calls]
    return {"calls": ", ".join(listed) or "(none)"}


def is_sound_for_any_wording(audit: Audit) -> bool:
    """Tell whether the set is sound for an agent that rewords its answers too."""
    return audit.verdict is AuditVerdict.SOUND and not audit.fixed_wording


def summary(audit: Audit) -> str:
    total = audit.audited_count + len(audit.not_audited)
    if not audit.audited_count:
        return f"Not audited: {'no case could be audited' if total else 'the set has no cases'}."
    sentences = []
    if audit.verdict is AuditVerdict.SOUND:
        sentences.append("Sound for fixed wording only." if audit.fixed_wording else "Sound.")
    elif audit.verdict is AuditVerdict.PARTLY_AUDITED:
        condition = " for fixed wording" if audit.fixed_wording else ""
        sentences.append(f"No findings{condition}, but only partly audited.")
    sentences.append(f"Audited {audit.audited_count:,} of {pluralize(total, 'case')}.")
    if audit.wrong_count:
        share = f"{audit.caught_count:,} of {pluralize(audit.wrong_count, 'wrong answer')}"
        percent = 100 * audit.caught_count // audit.wrong_count
        pass_score = f"a pass score of {audit.pass_score:g}"
        sentences.append(f"The set catches {share} ({percent}%) at {pass_score}.")
    if audit.undecided_count:
        sentences.append(f"{audit.undecided_count:,} more depend on evaluators that did not run.")
    if audit.reworded_count:
        share = f"{len(audit.failing_rewording):,} of {pluralize(audit.reworded_count, 'case')}"
        sentences.append(f"A right answer in other words fails in {share}.")
    if audit.judge_model:
        sentences.append(f"The judges used {audit.judge_model}.")
    return " ".join(sentences)


def pass_score_advice(score: int) -> str:
    return (
        f"A pass score of {score} separates right from wrong answers: "
        f"run with --min-case-score {score}, and audit with --pass-score {score}."
    )


def warnings(audit: Audit) -> Iterator[str]:
    """Yield the remarks that are not findings, but that limit the verdict or need attention."""
    for message, cases in _by_reason(audit.limits).items():
        yield f"Not sound with the real agent: {_cases_text(cases)}: {message}"
    if audit.partly_passing_empty:
        empty = audit.partly_passing_empty[0]
        names = evaluators_passing_without_target(empty)
        count = empty.audited.evaluator_count
        yield (
            f"An empty answer scores 100 on {len(names):,} of {count:,} evaluators, though its "
            f"mean is only {score_text(empty.lowest_mean)}: {quoted_list(names)}. "
            f"{Cause.MISSING_TARGET.text} {Cause.MISSING_TARGET.manual_remedy}"
        )
    if audit.fixed_wording:
        yield (
            f"Only for fixed wording: {_cases_text(audit.fixed_wording)}: a right answer in other "
            "words fails. If the agent is a language model, use Key facts. To find out whether its "
            "wording varies, run the set with --repeat 3 and audit again."
        )
    yield from _not_audited_warnings(audit)


def _not_audited_warnings(audit: Audit) -> Iterator[str]:
    for reason, cases in _by_reason(audit.not_audited).items():
        yield f"Not audited: {_cases_text(cases)}: {reason}."
    names_by_reason_and_count: dict[tuple[str, int], list[str]] = {}
    for (name, reason), count in audit.left_out.items():
        names_by_reason_and_count.setdefault((reason, count), []).append(name)
    for (reason, count), names in names_by_reason_and_count.items():
        yield f"Not audited: {quoted_list(names)} in {pluralize(count, 'case')}: {reason}."
    if audit.with_unread_text:
        unread = _cases_text(audit.with_unread_text)
        yield f"Not audited: the reply's text in {unread}: no evaluator reads it."
    if audit.without_expected_text:
        yield (
            "Not audited: changed values and other words in "
            f"{_cases_text(audit.without_expected_text)}: there is no expected text to change."
        )
    if audit.passing_near_miss:
        yield (
            f"Not audited: small mistakes in {_cases_text(audit.passing_near_miss)}: an answer "
            "with one more word, or a number that is a tenth off, passes. If that can be wrong, "
            "require key facts or raise the pass score."
        )


def _by_reason(pairs: Iterable[tuple[DocumentCase, str]]) -> dict[str, list[DocumentCase]]:
    cases: dict[str, list[DocumentCase]] = {}
    for case, reason in pairs:
        cases.setdefault(reason, []).append(case)
    return cases


def _cases_text(cases: Sequence[DocumentCase]) -> str:
    labels = quoted_list((case.label for case in cases), _CASES_NAMED)
    return f"{pluralize(len(cases), 'case')} ({labels})"


def as_json(audits: Sequence[tuple[str, Audit]]) -> JsonObject:
    findings, skipped = [], []
    for file, audit in audits:
        for group in audit.groups:
            advice = group.advice
            findings += [_finding_json(file, finding, advice) for finding in group.findings]
        for case, reason in audit.not_audited:
            skipped.append({"file": file, "case": case.name, "caseId": case.id, "reason": reason})
    return {
        "version": JSON_VERSION,
        "findings": findings,
        "notAudited": skipped,
        "sets": [_set_json(file, audit) for file, audit in audits],
    }


def _finding_json(file: str, finding: AuditFinding, advice: str) -> JsonObject:
    audited, kind, answer, outcome = finding.faulty
    return {
        "file": file,
        "case": finding.case.name,
        "caseId": finding.case.id,
        "code": finding.code.value,
        "answer": real_output(answer, audited.output_context),
        "toolCalls": [{"name": call.name, "args": call.arguments} for call in answer.calls],
        "change": kind.json_name,
        "score": finding.score,
        "scores": {score.evaluator: score.value for score in outcome.scores},
        "cause": finding.cause.json_name,
        "remedy": advice,
    }


def _set_json(file: str, audit: Audit) -> JsonObject:
    return {
        "file": file,
        "verdict": audit.verdict.value,
        "fixedWordingOnly": bool(audit.fixed_wording),
        "judgeModel": audit.judge_model or None,
        "passScore": audit.pass_score,
        "suggestedPassScore": audit.suggested_pass_score,
        "audited": audit.audited_count,
        "notAudited": len(audit.not_audited),
        "wrongAnswers": audit.wrong_count,
        "caught": audit.caught_count,
        "undecided": audit.undecided_count,
        "rewordedCases": audit.reworded_count,
        "rejectingCases": len(audit.failing_rewording),
        "evaluatorsNotRun": [
            {"evaluator": name, "reason": reason, "cases": count}
            for (name, reason), count in audit.left_out.items()
        ],
        "warnings": list(warnings(audit)),
    }
