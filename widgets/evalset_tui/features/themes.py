"""Choosing the colours."""

from evalset_tui.shell.actions import Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Actions

ACTIONS: Actions = (
    Action(
        "dark_theme",
        "",
        "Use the dark theme",
        lambda session: session.app.use_theme("textual-dark"),
        words="dark, dark mode, night, black",
    ),
    Action(
        "light_theme",
        "",
        "Use the light theme",
        lambda session: session.app.use_theme("textual-light"),
        words="light, light mode, day, white",
    ),
)
FEATURE = Feature("View and help", ACTIONS)
