"""The review's one-line bars."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from evalset._base.text import counted, one_line, shorten
from evalset_tui.draw.bar import Item, key_hint
from evalset_tui.draw.wrap import fitted
from evalset_tui.keyboard.keymap import Keymap
from evalset_tui.review.keys import KEYS
from evalset_tui.review.session import Session

Run = Callable[[str], object]


def header(session: Session, keymap: Keymap, is_dirty: bool, other: str, run: Run) -> list[Item]:
    baseline = session.baseline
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
        items.append(Item(((f" {key}", "hotkey"), text), partial(run, f"against({kind!r})")))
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


def position(session: Session, keymap: Keymap) -> str:
    if (stop := session.stop) is None:
        if session.item.subject:
            return "no difference"
        copy, write = map(keymap.first, ("review_copy", "review_write"))
        return f"{copy} copies it · {write} writes it to a file"
    number = f"{session.stop_number + 1:,} of {len(session.page.stops):,}"
    return f"{number} · {one_line(str(stop.change))}" if stop.change else number


def list_title(session: Session) -> str:
    differing = session.differing
    total = sum(len(subject.diff.cases) for subject in session.subjects if subject.diff)
    return f"{differing:,} of {counted(total, 'case')} differ" + "s" * (differing == 1)


def footer(session: Session, keymap: Keymap, width: int, run: Run) -> list[Item]:
    hidden = {"Copy", "Write"}
    if session.item.subject is None:
        hidden = {"Next", "Revert", "Revert case", "Edit", "Summary"}
    elif session.baseline.kind == "conversion":
        hidden |= {"Revert", "Revert case"}
    items = {}
    for name, _, action, _, hint in KEYS:
        if hint and hint not in hidden and (keys := keymap.keys(name)):
            items[hint] = key_hint(keys[0], hint, partial(run, action))
    for hint in ("Previous", "Revert case", "Summary"):
        if sum(item.width for item in items.values()) > width:
            items.pop(hint, None)
    return list(items.values())
