"""The text around the review's panes: the header, the verdict and the titles."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from evalset._base.styled import Paragraph
from evalset._base.text import one_line, pluralize, shorten
from evalset._features.diff.review import BaselineKind
from evalset._features.diff.verdict import ReviewFinding, pending_plans
from evalset._model.messages import Format
from evalset_tui.features.review.panes import short_name
from evalset_tui.features.review.state import ReviewState
from evalset_tui.shell.keymap import Keymap
from evalset_tui.ui.bar import BarItem, gap
from evalset_tui.ui.styles import SIGNS
from evalset_tui.ui.wrap import fit

_FINDING_SIGNS = SIGNS | {"muted": "= "}


class Verb(NamedTuple):
    plain: str
    past: str


# By the format that a set is converted to.
VERBS: dict[Format, Verb] = {
    "v1": Verb("Migrate", "Migrated"),
    "legacy": Verb("Convert", "Converted"),
}


def header(
    review: ReviewState,
    keymap: Keymap,
    is_dirty: bool,
    other_format: str,
    width: int,
    compare_with: Callable[[BaselineKind], None],
) -> list[BarItem]:
    baseline = review.baseline
    unsaved = BarItem(((" ● unsaved" if is_dirty else "", "warning"),))
    if baseline.kind == "conversion":
        title = f" {VERBS[baseline.target].plain} to {baseline.target} "
        items = [BarItem(((title, "strong"),)), unsaved]
        remark = " Each case is shown before and after. The agent is not run."
    else:
        titles: dict[BaselineKind, str] = {
            "git": f"git {one_line(shorten(baseline.revision, 12))}",
            "saved": "saved file",
            "conversion": f"{other_format} format",
        }
        items = [BarItem(((" Review ", "strong"), (" Compare with:", "muted")))]
        for kind, title in titles.items():
            keys = keymap.keys(f"review_with_{kind}")
            key = keys[0] if keys else ""
            if kind == baseline.kind:
                text = (f" [{title}]", "user")
            else:
                text = (f" {title}", "muted")
            items.append(BarItem(((f"  {key}", "hotkey"), text), partial(compare_with, kind)))
        items.append(unsaved)
        remark = "  Changes to the agent are not shown."
    if sum(item.width for item in items) + len(remark) <= width:
        items.append(BarItem(((remark, "muted"),)))
    return items


def finding_paragraph(finding: ReviewFinding) -> Paragraph:
    return Paragraph(
        finding.text, finding.level, label=_FINDING_SIGNS[finding.level], label_style=finding.level
    )


def buttons(review: ReviewState, keymap: Keymap, run: Callable[[str], None]) -> list[BarItem]:
    """Return the buttons below the verdict on a conversion. `run` takes the id of an action."""

    def button(action_id: str, label: str, style: str) -> BarItem:
        keys = keymap.keys(action_id, "review")
        text = f" {keys[0]} {label} " if keys else f" {label} "
        return BarItem(((text, style),), partial(run, action_id))

    items = [gap(2)]
    count = len(pending_plans(review.sets))
    if count:
        verb = VERBS[review.baseline.target].plain
        what = pluralize(count, "set") if review.folder else "this set"
        items += [button("migrate", f"{verb} {what}…", "button"), gap(2)]
    if review.folder is None:
        items += [button("migrate_project", "Show the whole project", "hotkey"), gap(2)]
    if count:
        items.append(BarItem((("Nothing is written yet.", "muted"),)))
    return items


def side_titles(review: ReviewState, side_width: int) -> list[BarItem]:
    reviewed = review.item.reviewed
    baseline = review.baseline
    if reviewed is None:
        return [BarItem(((" For a pull request: it is copied and written as Markdown.", "muted"),))]
    if reviewed.diff is None:
        return []
    version_names = {
        "git": (baseline.revision, "now"),
        "saved": ("saved", "now"),
        "conversion": ("now", "converted"),
    }
    old, new = version_names[baseline.kind]
    left = f"Before: {old}, {reviewed.diff.earlier.format}"
    right = f"After: {new}, {reviewed.diff.later.format}"
    if review.view.as_json and review.item.has_json and not review.view.shows_ids:
        right += " (ids hidden)"
    left = fit(left, side_width)
    right = fit(right, side_width)
    return [BarItem(((f"   {left}", "strong"), (" │ ", "muted"), (f"  {right}", "strong")))]


def page_title(review: ReviewState) -> str:
    reviewed, case = review.item
    if reviewed is None:
        return "Summary"
    if case is None:
        return reviewed.name
    if review.folder:
        return f"{short_name(reviewed)} › {case.case.label}"
    return case.case.label


def position(review: ReviewState) -> str:
    """Say which of the page's changes is selected, or that it has none."""
    stop = review.stop
    if stop is None:
        if review.item.has_json:
            return "means the same"
        return "no difference" if review.item.reviewed else ""
    number = f"{review.stop_number + 1:,} of {len(review.page.stops):,}"
    return f"{number} · {one_line(str(stop.change))}" if stop.change else number


def list_title(review: ReviewState) -> str:
    if review.baseline.kind == "conversion":  # the verdict has the numbers
        return "Sets and cases" if review.folder else "Cases"
    total = 0
    changed_evaluators: set[str] = set()
    for reviewed in review.sets:
        if reviewed.diff:
            total += len(reviewed.diff.cases)
            changed_evaluators.update(reviewed.diff.changed_evaluators)

    if changed_evaluators and not review.differing_cases:
        count = len(changed_evaluators)
        what = pluralize(count, "evaluator file")
    else:
        count = review.differing_cases
        what = f"{count:,} of {pluralize(total, 'case')}"
    verb = "differs" if count == 1 else "differ"
    return f"{what} {verb}"
