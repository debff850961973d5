"""What a conversion would do, or what a change accepts, in a few sentences."""

from collections.abc import Iterator, Sequence
from itertools import chain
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
        is_serious = kind in (WeakeningKind.UNREADABLE, WeakeningKind.NOW_FAILING)
        findings.append(ReviewFinding("error" if is_serious else "warning", text))
    return findings


def pending_plans(sets: Sequence[ReviewedSet]) -> list[ConversionPlan]:
    """List the plans of the sets that can be converted, and are not in the target format yet."""
    return [each.plan for each in sets if each.plan and each.plan.changes_format]


def conversion_verdict(sets: Sequence[ReviewedSet], target: Format) -> list[ReviewFinding]:
    """List the findings, the worst first.

    A finding is "good" only if every set was compared and none differs.
    """
    plans = pending_plans(sets)
    diffs = [each.diff for each in sets if each.diff and each.diff.across_formats]
    findings = [*_failures(sets), *_differences(diffs, target), *_losses(plans, diffs, target)]
    identical = 0
    for diff in diffs:
        identical += sum(case.status == "identical" for case in diff.cases)
    if not findings:
        findings.append(ReviewFinding("good", _all_same_text(sets, identical, target)))
    elif identical:
        cases = pluralize(identical, "other case")
        findings.append(ReviewFinding("muted", _same_text(cases, identical, target)))
    return [*findings, *_warnings(plans, is_project=len(sets) > 1)]


def _all_same_text(sets: Sequence[ReviewedSet], identical: int, target: Format) -> str:
    plans = pending_plans(sets)
    if not plans:
        subject = "This set is" if len(sets) == 1 else f"All {len(sets):,} sets are"
        return f"{subject} {target} already."
    if not identical:
        return f"There are no cases. The settings mean the same in {target}."
    cases = pluralize(identical, "case")
    if len(sets) > 1:
        cases += f" in {pluralize(len(plans), 'set')}"
    return f"{_same_text(cases, identical, target)} Nothing is lost."


def _same_text(cases: str, count: int, target: Format) -> str:
    verb = "means" if count == 1 else "mean"
    return f"{cases} {verb} the same in {target}."


def _failures(sets: Sequence[ReviewedSet]) -> Iterator[ReviewFinding]:
    failed = [each.name for each in sets if each.plan is None]
    if failed:
        amount = pluralize(len(failed), "set")
        yield ReviewFinding("error", f"{amount} cannot be converted: {short_list(failed, 1)}.")


def _differences(diffs: Sequence[SetDiff], target: Format) -> Iterator[ReviewFinding]:
    cases = 0
    for diff in diffs:
        # A case that only has losses is reported with the losses.
        cases += sum(1 for case in diff.differing if case.changed_rows or not case.losses)
    if cases:
        amount = pluralize(cases, "case")
        yield ReviewFinding("error", f"{amount} would not mean the same in {target}.")
    changed_sets = sum(1 for diff in diffs if diff.changed_rows)
    if changed_sets:
        subject = f"The settings of {pluralize(changed_sets, 'set')}"
        yield ReviewFinding("error", f"{subject} would not mean the same in {target}.")


def _losses(
    plans: Sequence[ConversionPlan], diffs: Sequence[SetDiff], target: Format
) -> Iterator[ReviewFinding]:
    # The plans and the comparisons both find losses, mostly the same ones. Use the larger count.
    planned = list(chain.from_iterable(plan.conversion.losses for plan in plans))
    compared = 0
    for diff in diffs:
        compared += len(diff.losses) + sum(len(case.losses) for case in diff.cases)
    count = max(len(planned), compared)
    if not count:
        return
    text = f"{pluralize(count, 'loss', 'losses')} in {target}"
    if planned and count == 1:
        text += f": {planned[0]}"
    elif planned:
        text += f". The first: {planned[0]}"
    yield ReviewFinding("warning", f"{text}.")


def _warnings(plans: Sequence[ConversionPlan], *, is_project: bool) -> Iterator[ReviewFinding]:
    low_code = sum(LOW_CODE_WARNING in plan.warnings for plan in plans)
    if low_code:
        text = "This is a low-code agent's set."
        if len(plans) > 1:
            text = f"Low-code agents own {low_code:,} of these sets."
        yield ReviewFinding("warning", f"{text} Studio Web keeps those in the legacy format.")
    for plan in plans:
        for warning in plan.warnings:
            if warning != LOW_CODE_WARNING:
                yield ReviewFinding("warning", f"{plan.name}: {warning}" if is_project else warning)
