"""The review's one-line bars."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from evalset._base.text import counted, one_line, shorten
from evalset_tui.action import key_name
from evalset_tui.draw.bar import Item
from evalset_tui.draw.wrap import fitted
from evalset_tui.review.keys import KEYS
from evalset_tui.review.session import Session

Run = Callable[[str], object]


def header(session: Session, is_dirty: bool, other_format: str, run: Run) -> list[Item]:
    baseline = session.baseline
    target = baseline.target if baseline.kind == "conversion" else other_format
    titles = {
        "git": f"git {one_line(shorten(baseline.revision, 12))}",
        "saved": "saved file",
        "conversion": f"conversion to {target}",
    }
    items = [Item(((" Review ", "strong"),))]
    for number, (kind, title) in enumerate(titles.items(), 1):
        text = (f"[{title}]", "user") if kind == baseline.kind else (f" {title} ", "muted")
        items.append(Item(((f" {number}", "hotkey"), text), partial(run, f"against({kind!r})")))
    return [*items, Item(((" ● unsaved" * is_dirty, "warning"),))]


def side_titles(session: Session, side_width: int) -> list[Item]:
    subject, baseline = session.item.subject, session.baseline
    if subject is None:
        return [Item(((" Markdown, to paste into a pull request", "strong"),))]
    if subject.diff is None:
        return []
    old, new = {
        "git": (baseline.revision, "now"),
        "saved": ("saved", "now"),
        "conversion": ("now", "converted"),
    }[baseline.kind]
    left = fitted(f"Before: {old}, {subject.diff.earlier.format}", side_width)
    right = fitted(f"After: {new}, {subject.diff.later.format}", side_width)
    return [Item(((f"   {left}", "strong"), (" │ ", "muted"), (f"  {right}", "strong")))]


def position(session: Session) -> str:
    if (stop := session.stop) is None:
        return "no difference" if session.item.subject else "c copies it · w writes it to a file"
    number = f"{session.stop_number + 1:,} of {len(session.page.stops):,}"
    return f"{number} · {one_line(str(stop.change))}" if stop.change else number


def list_title(session: Session) -> str:
    differing = session.differing
    total = sum(len(subject.diff.cases) for subject in session.subjects if subject.diff)
    return f"{differing:,} of {counted(total, 'case')} differ" + "s" * (differing == 1)


def footer(session: Session, width: int, run: Run) -> list[Item]:
    hidden = {"Copy", "Write"}
    if session.item.subject is None:
        hidden = {"Next", "Revert", "Revert case", "Edit", "Summary"}
    elif session.baseline.kind == "conversion":
        hidden |= {"Revert", "Revert case"}
    items = {
        hint: Item(
            (
                (f" {key_name(keys.split()[0]).replace('ctrl+', '^')}", "hotkey"),
                (f" {hint} ", "plain"),
            ),
            partial(run, action),
        )
        for keys, action, _, hint in KEYS
        if hint and hint not in hidden
    }
    for hint in ("Previous", "Revert case", "Summary"):
        if sum(item.width for item in items.values()) > width:
            items.pop(hint, None)
    return list(items.values())
