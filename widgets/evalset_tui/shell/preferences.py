"""The settings that shape the screen: theme, right pane and keys."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError
from evalset._base.settings import RightPane, Settings, load_settings, settings_path
from evalset_tui.shell.actions import Action
from evalset_tui.shell.keymap import Keymap


class Preferences(NamedTuple):
    theme: str | None
    right_pane: RightPane
    keymap: Keymap
    error: EvalSetError | None  # if there is one, the defaults are used


def load_preferences(actions: Sequence[Action[Any]], themes: Collection[str]) -> Preferences:
    try:
        settings = load_settings()
        if settings.theme is not None and settings.theme not in themes:
            known = ", ".join(sorted(themes))
            raise settings.error("theme", f'there is no theme "{settings.theme}"; try {known}')
        return Preferences(settings.theme, settings.right_pane, Keymap(actions, settings), None)
    except EvalSetError as error:
        return Preferences(None, "preview", Keymap(actions, Settings()), error)


def remember_setting(name: str, value: str) -> None:
    """Change that one setting, keeping the file's comments."""
    import tomlkit

    document, path = tomlkit.parse(load_settings().text), settings_path()
    document[name] = value
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EvalSetError(f"cannot make its folder: {error.strerror}", file=str(path)) from None
    write_atomically(path, [tomlkit.dumps(document).encode()])
