"""The command palette and the help. Both work on every screen."""

from typing import Any, cast

from evalset_tui.shell.action_screen import ActionScreen
from evalset_tui.shell.actions import EDITOR, OTHER_SCREENS, Action
from evalset_tui.shell.jobs import CANCEL_JOB
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Host, Session
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import Paragraph, Read, key_list


def _current(target: Session | ActionScreen[Any]) -> tuple[Host, ActionScreen[Any]]:
    app = cast(Host, target.app)
    return app, cast(ActionScreen[Any], app.screen)


async def _palette(target: Session | ActionScreen[Any]) -> None:
    app, screen = _current(target)
    if isinstance(target, Session):
        target.close_field()
    options = [
        Option(action.title, action, detail="  ".join(app.keymap.keys(action.id)))
        for action in screen.commands()
        if action.id != "palette"
    ]
    if action := await app.ask(Choose("Commands", options, filter_hint="type a command")):
        screen.perform(action)


async def _help(target: Session | ActionScreen[Any]) -> None:
    app, screen = _current(target)
    actions = [*app.keymap.actions(frozenset(screen.FOOTER)), CANCEL_JOB]
    entries = key_list(
        [(app.keymap.keys(each.id) or ["(palette)"], each.title) for each in actions]
    )
    text = [Paragraph(screen.HELP_INTRO, "muted")]
    for title, group in app.groups.items():
        if listed := [
            entry for action, entry in zip(actions, entries, strict=True) if action in group
        ]:
            text += [Paragraph(), Paragraph(title, "heading"), *listed]
    await app.ask(Read("Keys", text))


FEATURE = Feature(
    "View and help",
    [
        Action(
            "palette",
            "ctrl+p",
            "Command palette",
            _palette,
            EDITOR | OTHER_SCREENS,
            "Commands",
        ),
        Action(
            "help",
            "question_mark f1",
            "Help",
            _help,
            EDITOR | OTHER_SCREENS,
            "Help",
            words="keys, shortcuts, keyboard, manual",
        ),
        CANCEL_JOB,
    ],
)
