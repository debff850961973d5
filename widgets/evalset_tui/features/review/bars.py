"""The review's one-line bars."""

from collections.abc import Callable
from functools import partial

from evalset._base.text import one_line, pluralize, shorten
from evalset._features.diff.review import BaselineKind
from evalset_tui.features.review.state import ReviewState
from evalset_tui.shell.keymap import Keymap
from evalset_tui.ui.bar import Item
from evalset_tui.ui.wrap import fit


def header(
    review: ReviewState,
    keymap: Keymap,
    is_dirty: bool,
    other: str,
    compare_with: Callable[[BaselineKind], None],
) -> list[Item]:
    baseline = review.baseline
    target = baseline.target if baseline.kind == "conversion" else other
    titles: dict[BaselineKind, str] = {
        "git": f"git {one_line(shorten(baseline.revision, 12))}",
        "saved": "saved file",
        "conversion": f"conversion to {target}",
    }
    items = [Item(((" Review ", "strong"),))]
    for kind, title in titles.items():
        key = "".join(keymap.keys(f"review_with_{kind}")[:1])
        text = (f"[{title}]", "user") if kind == baseline.kind else (f" {title} ", "muted")
        items.append(Item(((f" {key}", "hotkey"), text), partial(compare_with, kind)))
    unsaved = (" ● unsaved" if is_dirty else "", "warning")
    return [*items, Item((unsaved, ("  Sets and evaluators, not the agent", "muted")))]


def side_titles(review: ReviewState, side_width: int) -> list[Item]:
    reviewed, baseline = review.item.reviewed, review.baseline
    if reviewed is None:
        return [Item(((" Markdown, to paste into a pull request", "strong"),))]
    if reviewed.diff is None:
        return []
    old, new = {
        "git": (baseline.revision, "now"),
        "saved": ("saved", "now"),
        "conversion": ("now", "converted"),
    }[baseline.kind]
    left = fit(f"Before: {old}, {reviewed.diff.earlier.format}", side_width)
    right = fit(f"After: {new}, {reviewed.diff.later.format}", side_width)
    return [Item(((f"   {left}", "strong"), (" │ ", "muted"), (f"  {right}", "strong")))]


def position(review: ReviewState, keymap: Keymap) -> str:
    if (stop := review.stop) is None:
        if review.item.reviewed:
            return "no difference"
        copy, write = map(keymap.key, ("review_copy", "review_write"))
        return f"{copy} copies it · {write} writes it to a file"
    number = f"{review.stop_number + 1:,} of {len(review.page.stops):,}"
    return f"{number} · {one_line(str(stop.change))}" if stop.change else number


def list_title(review: ReviewState) -> str:
    diffs = [each.diff for each in review.sets if each.diff]
    count = review.differing
    what = f"{count:,} of {pluralize(sum(len(diff.cases) for diff in diffs), 'case')}"
    evaluators = {name for diff in diffs for name in diff.changed_evaluators}
    if evaluators and not count:
        count, what = len(evaluators), pluralize(len(evaluators), "evaluator file")
    return f"{what} {'differs' if count == 1 else 'differ'}"
