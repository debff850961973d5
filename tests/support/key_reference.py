"""Writes the tables of docs/keys.md from the actions: `uv run tests/support/key_reference.py`."""

from pathlib import Path

from evalset._base.settings import Settings
from evalset_tui.app import REGISTRY
from evalset_tui.shell.actions import EDITOR, PANES
from evalset_tui.shell.keymap import Keymap

PAGE = Path(__file__).parents[2] / "docs" / "keys.md"
MARKER = "<!-- tests/support/key_reference.py writes the rest of this page. -->\n"
PLACES = {"outline": "middle pane", "job": "while waiting"}
SCREENS = {
    "review": "the review screen",
    "scores": "the scores page",
    "compare": "the compare page",
    "log": "the log page",
    "history": "the page of two past runs",
    "talk": "the chat with the agent",
}


def where(action):
    if action.scopes >= EDITOR:
        return "every screen" if action.scopes > EDITOR else "anywhere"
    whole = ["any pane"] if action.scopes >= PANES else []
    rest = action.scopes - PANES if whole else action.scopes
    return ", ".join(whole + sorted(PLACES.get(place, place) for place in rest))


def written(action, scope=""):
    keys = Keymap(REGISTRY.actions, Settings()).keys(action.id, scope)
    return " ".join(f"`{key}`" for key in keys)


def key_reference():
    introduction, _ = PAGE.read_text("utf-8").split(MARKER)
    lines = [introduction + MARKER]
    for title, actions in REGISTRY.groups.items():
        lines += [f"### {title}", "", "| Keys | Does | Where | Name |", "|---|---|---|---|"]
        for action in (each for each in actions if each.scopes.isdisjoint(SCREENS)):
            lines.append(
                f"| {written(action)} | {action.title} | {where(action)} | `{action.id}` |"
            )
        lines.append("")
    for scope, screen in SCREENS.items():
        lines += [f"### On {screen}", "", "| Keys | Does | Name |", "|---|---|---|"]
        actions = (each for each in REGISTRY.actions if scope in each.scopes)
        lines += [f"| {written(each, scope)} | {each.title} | `{each.id}` |" for each in actions]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(key_reference(), encoding="utf-8", newline="\n")
