"""Registers the command palette and the help. Both work on every screen."""

from typing import Any, cast

from evalset._base.errors import EvalSetError
from evalset_tui.shell.action_screen import ActionScreen
from evalset_tui.shell.actions import EDITOR, OTHER_SCREENS, Action
from evalset_tui.shell.jobs import CANCEL_JOB
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Session, SessionApp


def _current(target: Session | ActionScreen[Any]) -> tuple[SessionApp, ActionScreen[Any]]:
    app = cast(SessionApp, target.app)
    return app, cast(ActionScreen[Any], app.screen)


async def _palette(target: Session | ActionScreen[Any]) -> None:
    from evalset_tui.features.help.menus import editor_entries, own_entry
    from evalset_tui.features.help.palette import Palette, menu_of
    from evalset_tui.features.help.recent_commands import load_recent_commands, remember_command

    app, screen = _current(target)
    if isinstance(target, Session):
        target.close_field()
        entries = editor_entries(screen.commands())
    else:
        entries = [own_entry(action) for action in screen.commands() if action.id != "palette"]
    try:
        recent, note = load_recent_commands(), ""
    except EvalSetError as error:
        recent, note = [], str(error)
    chosen = await app.ask(Palette(app, screen.scope, entries, recent, note))
    if chosen and chosen.action is None:  # The entry is a menu.
        chosen = await app.ask(menu_of(app, chosen))
    if chosen and chosen.action:
        if not app.read_only:
            remember_command(chosen.action.id)
        screen.perform(chosen.action)


async def _help(target: Session | ActionScreen[Any]) -> None:
    from evalset_tui.features.help.key_help import KeyHelp

    app, screen = _current(target)
    await app.ask(KeyHelp(app, screen))


FEATURE = Feature(
    "View and help",
    [
        Action(
            "palette",
            "ctrl+p",
            "Command palette",
            _palette,
            scopes=EDITOR | OTHER_SCREENS,
            hint="Commands",
        ),
        Action(
            "help",
            "f1 question_mark",
            "Help",
            _help,
            scopes=EDITOR | OTHER_SCREENS,
            hint="Help",
            words="keys, shortcuts, keyboard, manual",
        ),
        CANCEL_JOB,
    ],
)
