"""The review's one-line bars."""

from collections.abc import Callable
from functools import partial
from typing import Any

from evalset._base.text import one_line, pluralize, shorten
from evalset_tui.features.review.state import ReviewState
from evalset_tui.shell.keymap import Keymap
from evalset_tui.ui.bar import Item
from evalset_tui.ui.wrap import fit


def header(
    review: ReviewState,
    keymap: Keymap,
    is_dirty: bool,
    other: str,
    compare_with: Callable[[Any], None],
) -> list[Item]:
    baseline = review.baseline
    target = baseline.target if baseline.kind == "conversion" else other
    titles = {
        "git": f"git {one_line(shorten(baseline.revision, 12))}",
        "saved": "saved file",
        "conversion": f"conversion to {target}",
    }
    items = [Item(((" Review ", "strong"),))]
    for kind, title in titles.items():
        key = "".join(keymap.keys(f"review_with_{kind}")[:1])
        text = (f"[{title}]", "user") if kind == baseline.kind else (f" {title} ", "muted")
        items.append(Item(((f" {key}", "hotkey"), text), partial(compare_with, kind)))
    return [*items, Item(((" ● unsaved" if is_dirty else "", "warning"),))]


def side_titles(review: ReviewState, side_width: int) -> list[Item]:
    subject, baseline = review.item.subject, review.baseline
    if subject is None:
        return [Item(((" Markdown, to paste into a pull request", "strong"),))]
    if subject.diff is None:
        return []
    old, new = {
        "git": (baseline.revision, "now"),
        "saved": ("saved", "now"),
        "conversion": ("now", "converted"),
    }[baseline.kind]
    left = fit(f"Before: {old}, {subject.diff.earlier.format}", side_width)
    right = fit(f"After: {new}, {subject.diff.later.format}", side_width)
    return [Item(((f"   {left}", "strong"), (" │ ", "muted"), (f"  {right}", "strong")))]


def position(review: ReviewState, keymap: Keymap) -> str:
    if (stop := review.stop) is None:
        if review.item.subject:
            return "no difference"
        copy, write = map(keymap.key, ("review_copy", "review_write"))
        return f"{copy} copies it · {write} writes it to a file"
    number = f"{review.stop_number + 1:,} of {len(review.page.stops):,}"
    return f"{number} · {one_line(str(stop.change))}" if stop.change else number


def list_title(review: ReviewState) -> str:
    differing = review.differing
    total = sum(len(subject.diff.cases) for subject in review.subjects if subject.diff)
    return f"{differing:,} of {pluralize(total, 'case')} differ" + ("s" if differing == 1 else "")
