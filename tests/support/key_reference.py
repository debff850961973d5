"""Writes docs/keys.md from the action table: `uv run tests/support/key_reference.py`."""

from pathlib import Path

from evalset_tui.actions import BY_ID, GROUPS
from evalset_tui.features.review.keys import KEYS
from evalset_tui.shell.actions import ANYWHERE, PANES, key_name

PAGE = Path(__file__).parents[2] / "docs" / "keys.md"
INTRODUCTION = """# Keys

<!-- Written by tests/support/key_reference.py. -->

Arrows, `j`, `k`, `home`, `end`, `pageup` and `pagedown` move within a pane. In a field, `f7`
selects all, and `ctrl+x`, `ctrl+c` and `ctrl+v` cut, copy and paste; printable keys are text there.
An action without a key is in the command palette. The last column is its name in
[the settings](settings.md).
"""
PLACES = {"outline": "middle pane"}


def where(action):
    if action.where == ANYWHERE:
        return "anywhere"
    whole = ["any pane"] if action.where >= PANES else []
    rest = action.where - PANES if whole else action.where
    return ", ".join(whole + sorted(PLACES.get(place, place) for place in rest))


def written(keys):
    return " ".join(f"`{key_name(key)}`" for key in keys.split())


def key_reference():
    lines = [INTRODUCTION]
    for title, actions in GROUPS.items():
        lines += [f"## {title}", "", "| Keys | Does | Where | Name |", "|---|---|---|---|"]
        for action in actions:
            keys = written(action.keys)
            lines.append(f"| {keys} | {action.title} | {where(action)} | `{action.id}` |")
        lines.append("")
    lines += ["## On the review screen", "", "| Keys | Does | Name |", "|---|---|---|"]
    for key in KEYS:
        lines.append(f"| {written(key.keys or BY_ID[key.id].keys)} | {key.title} | `{key.id}` |")
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    PAGE.write_text(key_reference(), encoding="utf-8", newline="\n")
