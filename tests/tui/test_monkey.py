"""Random keys, clicks and hostile text. EVALSET_MONKEY_SEEDS=50 makes it a long hunt."""

import json
import os
import random
import sys

import pytest
from textual.widgets import Input

from evalset._base.settings import settings_path
from evalset_tui.action import PANES
from evalset_tui.actions import ACTIONS
from evalset_tui.dialogs.ask import typed_path
from support.files import SAMPLE
from support.sdk import sdk_load

STEPS = 500
SEEDS = range(int(os.environ.get("EVALSET_MONKEY_SEEDS", "2")))
HOSTILE = [
    *(
        "[/]",
        "[@click=app.quit]x[/]",
        "$x {y} %s \\",
        "\x1b]52;c;eA==\x07\x1b[2J\x00",
        "a\r\nb\u2028c",
    ),
    *("注文 👩‍👩‍👧 é\u0301", "\ud83d", "word " * 300, "x" * 700, "", " ", "-1", "1e400", "(*"),
    *('{"a": [1.10, null]}', '{"messages": [{"contentParts": 1}]}', "[]", "null", '{"a":'),
    *("User: hi\nAgent: hello", "order", "Find_Order", "../eval-sets/support-chat-v1.json"),
]
MOVES = ["up", "down", "down", "down", "enter", "enter", "tab", "home", "end", "pagedown", "right"]
EDITS = ["backspace", "delete", "f7", "left", "space", "ctrl+x", "ctrl+v", "ctrl+k"]
LEAVING = {"quit", "open"}
COMMANDS = [action for action in ACTIONS if action.id not in LEAVING]
KEYS = [key for action in COMMANDS for key in action.keys.split()]
SIZES = [(160, 45), (80, 24), (120, 30), (40, 12)]


async def step(ui, chance, sandbox):
    app, luck = ui.app, chance.random()
    in_editor = app.screen is ui.editor and not ui.editor.field.is_open
    if luck < 0.01:
        await ui.pilot.resize_terminal(*chance.choice(SIZES))
    elif luck < 0.03 and in_editor:
        await ui.pilot.click(
            offset=(chance.randrange(app.size.width), chance.randrange(app.size.height - 1))
        )
    elif luck < 0.08 and in_editor:
        offered = [each for each in COMMANDS if each.where & PANES and each.is_available(ui.editor)]
        await ui.command(chance.choice(offered).title.rstrip("…")[:18])
    elif luck < 0.2 and not in_editor:
        await ui.paste(chance.choice(HOSTILE))
    elif luck < 0.3 and not in_editor:
        await ui.press("escape")
    else:
        key = chance.choice(chance.choice([MOVES, KEYS if in_editor else KEYS + EDITS * 4]))
        await ui.press("escape" if key == "enter" and leaves(app.focused, sandbox) else key)


def leaves(widget, sandbox):
    """Is a path being typed that lies outside the test's folder?"""
    text = widget.value.strip() if isinstance(widget, Input) else ""
    return not os.path.abspath(typed_path(text)).startswith(str(sandbox))


@pytest.mark.parametrize("seed", SEEDS)
async def test_nothing_crashes_and_nothing_is_lost(editor, format, seed, tmp_path, monkeypatch):
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("VISUAL", f'"{sys.executable}" -c pass')
    monkeypatch.setattr("evalset_tui.system.clipboard.copy", lambda text: False)
    settings_path().parent.mkdir(parents=True)
    runner = json.dumps([sys.executable, "-c", "raise SystemExit(1)"])
    keys = "".join(f"{action} = []\n" for action in LEAVING)
    settings_path().write_text(f"[run]\ncommand = {runner}\n[keys]\n{keys}", encoding="utf-8")
    chance = random.Random(f"{format} {seed}")

    async with editor(SAMPLE[format], size=SIZES[seed % 2]) as ui:
        document, seen = ui.document, ui.document.state
        for _ in range(STEPS):
            await step(ui, chance, tmp_path)
            if ui.app._exit:  # chosen in the palette
                break
            if document.state is not seen:
                seen = document.state
                sdk_load("".join(document.chunks()))
    assert not ui.app.return_code
    sdk_load(ui.path)
    while document.undo():
        pass
    assert "".join(document.chunks()).encode() == ui.original_bytes
