"""An audit in words, for the terminal and the editor, and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence

from evalset._base.text import pluralize, quoted_list
from evalset._features.audit.answer import Answer, call_paths
from evalset._features.audit.causes import WORDINGS, blind_evaluators
from evalset._features.audit.findings import CANNOT_PASS, Audit, Finding, Group
from evalset._features.audit.wrong_answers import Change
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

JSON_VERSION = 1
_CHANGES: dict[Change, str] = {
    "none": "its own answer",
    "empty": "an empty answer",
    "nonsense": "nonsense text",
    "number": "a changed number",
    "negation": "a negation",
    "wrong-field": "a wrong field",
    "missing-field": "a missing field",
    "dropped-call": "a dropped call",
    "extra-call": "an extra call",
    "wrong-argument": "a wrong argument",
    "other-case": "another case's answer",
}


def group_title(group: Group) -> str:
    cases = pluralize(len({finding.case.key for finding in group.findings}), "case")
    if group.findings[0].code == CANNOT_PASS:
        return f"{cases} cannot pass"
    answers = pluralize(len(group.findings), "wrong answer passes", "wrong answers pass")
    return f"{answers} in {cases}"


def group_changes(group: Group) -> str:
    counts = Counter(finding.trial.attempt.change for finding in group.findings)
    return ", ".join(f"{_CHANGES[change]} ({count:,})" for change, count in counts.most_common())


def finding_title(finding: Finding) -> str:
    bound = ""
    if finding.trial.subject.left_out:
        bound = "at most " if finding.code == CANNOT_PASS else "at least "
    change = _CHANGES[finding.trial.attempt.change]
    return f'"{finding.case.label}": {change} scores {bound}{score_text(finding.score)}'


def finding_lines(finding: Finding) -> list[ReportLine]:
    """How the answer differs from the expected one, and each evaluator's score."""
    right, (subject, attempt, outcome) = finding.right.attempt.answer, finding.trial
    lines = difference_lines(_compare_outputs(right.output, attempt.answer.output))
    if right.calls != attempt.answer.calls and not (call_paths(right.output) or lines):
        lines = difference_lines(_compare_outputs(_calls(right), _calls(attempt.answer)))
    scores = [f"{score.name} {score_text(score.value)}" for score in outcome.scores]
    scores += [f"{name} not run" for name in subject.left_out]
    lines.append(ReportLine.plain(LineKind.SCORE, "scores", " · ".join(scores)))
    if finding.code == CANNOT_PASS:
        lines += _failures(finding)
    return lines


def _compare_outputs(expected: Json, actual: Json) -> list[PartPair]:
    return compare_answers(read_answer(expected), read_answer(actual))


def _failures(finding: Finding) -> Iterator[ReportLine]:
    subject, attempt, outcome = finding.trial
    if outcome.error:
        yield ReportLine.plain(LineKind.ERROR, "error", outcome.cause)
        return
    low = {score.evaluator for score in outcome.scores if score.value != 100}
    for check in (check for check in subject.checks if check.evaluator.id in low):
        name = check.evaluator.name
        pairs = check.expected_output and _compare_outputs(check.criterion, attempt.answer.output)
        if lines := difference_lines(pairs or []):
            yield ReportLine.plain(LineKind.NOTE, name, "expects another answer")
            yield from lines
            continue
        given = _calls(attempt.answer) if check.reads_calls else attempt.answer.output
        verb = "forbids" if check.is_negated else "wants"
        yield ReportLine.plain(LineKind.NOTE, f"{name} {verb}", write(check.criterion, INLINE))
        yield ReportLine.plain(LineKind.NOTE, "the answer has", write(given, INLINE))


def _calls(answer: Answer) -> JsonObject:
    listed = (f"{call.name} {write(call.arguments, INLINE)}" for call in answer.calls)
    return {"calls": ", ".join(listed) or "(none)"}


def summary(audit: Audit) -> str:
    total = audit.audited + len(audit.not_audited)
    if not audit.audited:
        return f"Not audited: {'no case could be audited' if total else 'the set has no cases'}."
    lead = {"sound": "Sound. ", "partly-audited": "No findings, but only partly audited. "}
    text = f"{lead.get(audit.verdict, '')}Audited {audit.audited:,} of {pluralize(total, 'case')}."
    if audit.tried:
        share = f"{audit.caught:,} of {pluralize(audit.tried, 'wrong answer')}"
        percent = 100 * audit.caught // audit.tried
        text += f" The set catches {share} ({percent}%) at a pass score of {audit.pass_score:g}."
    if audit.judge_model:
        text += f" The judges used {audit.judge_model}."
    if audit.undecided:
        text += f" {audit.undecided:,} more depend on evaluators that did not run."
    return text


def threshold_advice(score: int) -> str:
    return (
        f"A pass score of {score} separates right from wrong answers: "
        f"run with --min-case-score {score}, and audit with --pass-score {score}."
    )


def warnings(audit: Audit) -> Iterator[str]:
    """What is not a finding, but keeps the set from being called sound or deserves a look."""
    by_limit: dict[str, list[str]] = {}
    for case, message in audit.limits:
        by_limit.setdefault(message, []).append(case.label)
    for message, labels in by_limit.items():
        yield f"Not sound with the real agent: {_cases(labels)}: {message}"
    if audit.blind_spots:
        trial = audit.blind_spots[0]
        names, count = blind_evaluators(trial), trial.subject.evaluator_count
        yield (
            f"An empty answer scores 100 on {len(names):,} of {count:,} evaluators, though its "
            f"mean is only {score_text(trial.lowest)}: {quoted_list(names)}. "
            + " ".join(WORDINGS["missing-target"])
        )
    by_reason: dict[str, list[str]] = {}
    for case, reason in audit.not_audited:
        by_reason.setdefault(reason, []).append(case.label)
    for reason, labels in by_reason.items():
        yield f"Not audited: {_cases(labels)}: {reason}."
    by_use: dict[tuple[str, int], list[str]] = {}
    for (name, reason), count in audit.left_out.items():
        by_use.setdefault((reason, count), []).append(name)
    for (reason, count), names in by_use.items():
        yield f"Not audited: {quoted_list(names)} in {pluralize(count, 'case')}: {reason}."
    if labels := [case.label for case in audit.unread]:
        yield f"Not audited: the reply's text in {_cases(labels)}: no evaluator reads it."
    if labels := [case.label for case in audit.tolerant]:
        yield (
            f"Not audited: small mistakes in {_cases(labels)}: an answer with one more word, or "
            "a number that is a tenth off, passes. If that can be wrong, attach a stricter "
            "evaluator or raise the pass score."
        )


def _cases(labels: Sequence[str]) -> str:
    return f"{pluralize(len(labels), 'case')} ({quoted_list(labels, 3)})"


def as_json(audits: Sequence[tuple[str, Audit]]) -> JsonObject:
    return {
        "version": JSON_VERSION,
        "findings": [
            _finding_json(file, group, finding)
            for file, audit in audits
            for group in audit.groups
            for finding in group.findings
        ],
        "notAudited": [
            {"file": file, "case": case.name, "caseId": case.id, "reason": reason}
            for file, audit in audits
            for case, reason in audit.not_audited
        ],
        "sets": [_set_json(file, audit) for file, audit in audits],
    }


def _finding_json(file: str, group: Group, finding: Finding) -> JsonObject:
    _, attempt, outcome = finding.trial
    return {
        "file": file,
        "case": finding.case.name,
        "caseId": finding.case.id,
        "code": finding.code,
        "answer": attempt.answer.output,
        "toolCalls": [{"name": call.name, "args": call.arguments} for call in attempt.answer.calls],
        "change": attempt.change,
        "score": finding.score,
        "scores": {score.evaluator: score.value for score in outcome.scores},
        "cause": group.cause,
        "remedy": group.advice,
    }


def _set_json(file: str, audit: Audit) -> JsonObject:
    return {
        "file": file,
        "verdict": audit.verdict,
        "judgeModel": audit.judge_model or None,
        "passScore": audit.pass_score,
        "suggestedPassScore": audit.threshold,
        "audited": audit.audited,
        "notAudited": len(audit.not_audited),
        "wrongAnswers": audit.tried,
        "caught": audit.caught,
        "undecided": audit.undecided,
        "evaluatorsNotRun": [
            {"evaluator": name, "reason": reason, "cases": count}
            for (name, reason), count in audit.left_out.items()
        ],
        "warnings": list(warnings(audit)),
    }
