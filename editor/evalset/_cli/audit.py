"""`evalset audit`."""

import argparse
from collections import Counter
from collections.abc import Iterator

from evalset._base.errors import EvalSetError
from evalset._base.progress import progress_in
from evalset._base.styled import StyledLine
from evalset._base.text import one_line, pluralize, quoted_list
from evalset._cli.console import (
    FAILED,
    FOUND_PROBLEMS,
    OK,
    STDIN,
    emit_styled,
    print_error,
    print_json,
    print_message,
)
from evalset._cli.output import add_output_flag
from evalset._cli.progress import show_progress
from evalset._cli.run_flags import add_judge_flags, parse_score, warn_if_fraction
from evalset._cli.set_paths import open_all_sets
from evalset._features.audit import report
from evalset._features.audit.findings import (
    DEFAULT_PASS_SCORE,
    Audit,
    AuditVerdict,
    FindingGroup,
    make_audit,
)
from evalset._features.audit.scoring import ScoredSet, SkippedCase, count_judge_calls, score_set
from evalset._features.runs.explanation import LineKind
from evalset._features.runs.own_model import ModelChoice
from evalset._features.runs.plan import RunFilter, RunPlan, make_plans
from evalset._features.runs.run import RunError
from evalset._features.runs.staging import REPLAY_ENTRY_POINT

_LINE_STYLES = {LineKind.EXPECTED: "green", LineKind.ACTUAL: "red", LineKind.ERROR: "red"}
_FIXED_WORDING = "sound for fixed wording only"
_VERDICT_TEXTS = {
    AuditVerdict.FINDINGS: "with findings",
    AuditVerdict.SOUND: "sound",
    AuditVerdict.PARTLY_AUDITED: "partly audited",
    AuditVerdict.NOT_AUDITED: "not audited",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="+", help="a set, or a folder of sets")
    add(
        "--case",
        metavar="NAME_OR_ID",
        action="append",
        help="audit only this case; can be repeated",
    )
    add(
        "--pass-score",
        metavar="N",
        type=parse_score,
        default=DEFAULT_PASS_SCORE,
        help="an answer passes if its mean score is N or more, out of 100; by default, %(default)g",
    )
    add("--json", action="store_true", help="print every finding as JSON")
    add_output_flag(parser, "paths")
    add_judge_flags(parser, "also try the answers on UiPath's output judges, with this model")
    add(
        "--dry-run",
        action="store_true",
        help="with --judge-model, only say how many calls it takes",
    )


def run(arguments: argparse.Namespace) -> int:
    if STDIN in arguments.paths:
        raise EvalSetError("an audit needs the set's path, to find its evaluators")
    warn_if_fraction("--pass-score", arguments.pass_score)
    if (arguments.dry_run or arguments.base_url) and not arguments.judge_model:
        raise EvalSetError("--dry-run and --base-url need --judge-model")
    # With None as the name, the model would come from the settings. An audit must not use that one.
    model = ModelChoice(name=arguments.judge_model or "", base_url=arguments.base_url)
    run_filter = RunFilter(cases=arguments.case or (), entry_point=REPLAY_ENTRY_POINT, model=model)
    plans = make_plans(open_all_sets(arguments.paths), run_filter)
    if arguments.judge_model:
        _announce_calls(plans)
    if arguments.dry_run:
        return OK

    audits: list[tuple[str, Audit]] = []
    has_error = False
    for plan in plans:
        if arguments.case and not plan.cases:
            continue
        file = plan.path.as_posix()
        try:
            with show_progress(), progress_in(plan.path.name):
                scored = score_set(plan.document, plan.cases, plan.own_model)
        except RunError as error:
            has_error = True
            error.file = file
            print_error(error)
            skipped = [SkippedCase(case, error.message) for case in plan.cases]
            scored = ScoredSet(cases=[], skipped=skipped)
        audit = make_audit(plan.document, scored, arguments.pass_score)
        if not arguments.json:
            if audits:
                emit_styled([[]])  # an empty line between sets
            emit_styled(_lines(file, audit))
        audits.append((file, audit))

    if arguments.json:
        print_json(report.as_json(audits))
    results = [audit for _, audit in audits]
    if len(results) > 1:
        print_message(_totals_text(results))
    if has_error or not any(audit.audited_count for audit in results):
        return FAILED
    return FOUND_PROBLEMS if any(audit.groups for audit in results) else OK


def _announce_calls(plans: list[RunPlan]) -> None:
    """Say how many calls go to each model. Each project can have its own server."""
    calls: Counter[str] = Counter()
    with show_progress():
        for plan in plans:
            if plan.own_model:
                place = f"{plan.own_model.model} at {plan.own_model.host}"
                calls[place] += count_judge_calls(plan.document, plan.cases)
    for place, count in calls.items():
        if count:
            print_message(f"Trying the judges takes about {pluralize(count, 'call')} to {place}.")
    if not calls.total():
        print_message("No case has a judge that an audit can try, so no model is called.")


def _totals_text(audits: list[Audit]) -> str:
    counts = dict.fromkeys([*_VERDICT_TEXTS.values(), _FIXED_WORDING], 0)
    for audit in audits:
        if audit.verdict is AuditVerdict.SOUND and audit.fixed_wording:
            counts[_FIXED_WORDING] += 1
        else:
            counts[_VERDICT_TEXTS[audit.verdict]] += 1
    verdicts = ", ".join(f"{count:,} {text}" for text, count in counts.items() if count)
    audited = sum(audit.audited_count for audit in audits)
    not_audited = sum(len(audit.not_audited) for audit in audits)
    return (
        f"{pluralize(len(audits), 'set')}: {verdicts}; "
        f"{pluralize(audited, 'case')} audited, {not_audited:,} not audited"
    )


def _lines(file: str, audit: Audit) -> Iterator[StyledLine]:
    yield [(one_line(file), "bold")]
    for group in audit.groups:
        yield from _group_lines(group)
        yield []
    for warning in report.warnings(audit):
        yield [("! ", "yellow"), (one_line(warning), "")]
    yield [(report.summary(audit), "green" if report.is_sound_for_any_wording(audit) else "bold")]
    if audit.suggested_pass_score:
        yield [(report.pass_score_advice(audit.suggested_pass_score), "")]


def _group_lines(group: FindingGroup) -> Iterator[StyledLine]:
    worst, *others = group.findings
    yield [(f"✗ {worst.code}: ", "bold red"), (report.group_title(group), "bold")]
    yield [(f"  Cause: {group.cause.text}", "")]
    if others and worst.is_false_pass:
        yield [(f"  Answers: {report.group_changes(group)}", "")]
    yield [(f"  {one_line(report.finding_title(worst))}", "")]
    for line in report.finding_lines(worst):
        yield [(f"    {line.text}", _LINE_STYLES.get(line.kind, ""))]
    # A case can have several findings, and is named only once.
    labels = {each.case.key: each.case.label for each in others if each.case.key != worst.case.key}
    if labels:
        yield [(one_line(f"  Also in: {quoted_list(labels.values())}"), "")]
    editor_hint = ' In the editor, "Audit this set" can do it.' if group.remedy else ""
    yield [("  Remedy: ", "bold"), (group.advice + editor_hint, "")]
