"""What a conversion would do, or what a change accepts, in a few sentences."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from evalset._base.text import pluralize, quoted, short_list
from evalset._document.conversion_plan import LOW_CODE_WARNING, ConversionPlan
from evalset._features.diff.review import ReviewedSet
from evalset._features.diff.sets import SetDiff
from evalset._features.diff.weakenings import WeakeningKind, Weakenings
from evalset._model.messages import Format


class ReviewFinding(NamedTuple):
    level: Literal["good", "warning", "error", "muted"]
    text: str


def accepted_verdict(accepted: Weakenings) -> list[ReviewFinding]:
    """Write one line for each kind. The summary has the details."""
    findings = []
    for kind, group in accepted.items():
        names = short_list((quoted(each.name, 30) for each in group), 2)
        text = f"{kind.headline(len(group))}: {names}."
        is_grave = kind in (WeakeningKind.UNREADABLE, WeakeningKind.NOW_FAILING)
        findings.append(ReviewFinding("error" if is_grave else "warning", text))
    return findings


def pending_plans(sets: Sequence[ReviewedSet]) -> list[ConversionPlan]:
    """For the sets that can be converted, and are not in the target format yet."""
    return [each.plan for each in sets if each.plan and each.plan.changes_format]


def conversion_verdict(sets: Sequence[ReviewedSet], target: Format) -> list[ReviewFinding]:
    """The worst first. A finding is "good" only if every set was compared and none differs."""
    plans = pending_plans(sets)
    diffs = [each.diff for each in sets if each.diff and each.diff.is_across]
    findings = [*_failures(sets), *_differences(diffs, target), *_losses(plans, diffs, target)]
    same = sum(case.status == "identical" for diff in diffs for case in diff.cases)
    cases = pluralize(same, "other case" if findings else "case")
    if len(sets) > 1 and not findings:
        cases += f" in {pluralize(len(plans), 'set')}"
    sentence = f"{cases} {'means' if same == 1 else 'mean'} the same in {target}."
    if findings:
        findings += [ReviewFinding("muted", sentence)] if same else []
    elif not plans:
        subject = "This set is" if len(sets) == 1 else f"All {len(sets):,} sets are"
        findings = [ReviewFinding("good", f"{subject} {target} already.")]
    elif same:
        findings = [ReviewFinding("good", f"{sentence} Nothing is lost.")]
    else:
        findings = [
            ReviewFinding("good", f"There are no cases. The settings mean the same in {target}.")
        ]
    return [*findings, *_warnings(plans, is_project=len(sets) > 1)]


def _failures(sets: Sequence[ReviewedSet]) -> Iterator[ReviewFinding]:
    if failed := [each.name for each in sets if each.plan is None]:
        amount = pluralize(len(failed), "set")
        yield ReviewFinding("error", f"{amount} cannot be converted: {short_list(failed, 1)}.")


def _differences(diffs: Sequence[SetDiff], target: Format) -> Iterator[ReviewFinding]:
    cases = [case for diff in diffs for case in diff.differing if case.changed or not case.losses]
    if cases:
        amount = pluralize(len(cases), "case")
        yield ReviewFinding("error", f"{amount} would not mean the same in {target}.")
    if count := sum(1 for diff in diffs if diff.changed):
        amount = pluralize(count, "set")
        yield ReviewFinding(
            "error", f"The settings of {amount} would not mean the same in {target}."
        )


def _losses(
    plans: Sequence[ConversionPlan], diffs: Sequence[SetDiff], target: Format
) -> Iterator[ReviewFinding]:
    losses = [loss for plan in plans for loss in plan.conversion.losses]
    compared = sum(len(diff.losses) + sum(len(c.losses) for c in diff.cases) for diff in diffs)
    if count := max(len(losses), compared):
        first = f"{':' if count == 1 else '. The first:'} {losses[0]}" if losses else ""
        yield ReviewFinding("warning", f"{pluralize(count, 'loss', 'losses')} in {target}{first}.")


def _warnings(plans: Sequence[ConversionPlan], *, is_project: bool) -> Iterator[ReviewFinding]:
    if low_code := sum(LOW_CODE_WARNING in plan.warnings for plan in plans):
        text = "This is a low-code agent's set."
        if len(plans) > 1:
            text = f"Low-code agents own {low_code:,} of these sets."
        yield ReviewFinding("warning", f"{text} Studio Web keeps those in the legacy format.")
    for plan in plans:
        for warning in (each for each in plan.warnings if each != LOW_CODE_WARNING):
            yield ReviewFinding("warning", f"{plan.name}: {warning}" if is_project else warning)
