"""The user's settings file."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_config_path

from evalset._base.errors import EvalSetError

_TABLES = {"keys": None, "check": {"ignore"}, "run": {"command"}}
_TOML_PLACE = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")


class Settings(NamedTuple):
    text: str = ""  # as it was read, for placing errors
    theme: str | None = None
    keys: Mapping[str, tuple[str, ...]] = {}  # by action id
    ignored_checks: tuple[str, ...] = ()
    run_command: tuple[str, ...] = ()  # stands for `uipath eval`

    def error(self, word: str, message: str) -> EvalSetError:
        """An error on the first line that names `word`."""
        named = re.compile(rf"[^#]*(?<![\w-]){re.escape(word)}(?![\w-])")
        lines = (at for at, line in enumerate(self.text.split("\n"), 1) if named.match(line))
        return EvalSetError(message, file=str(settings_path()), line=next(lines, None))


def settings_path() -> Path:
    return user_config_path("evalset", appauthor=False) / "settings.toml"


def load_settings() -> Settings:
    """Raises `EvalSetError` for a mistake in the file. No file means the defaults."""
    path = settings_path()
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except OSError as error:
        raise EvalSetError(f"cannot read it: {error.strerror}", file=str(path)) from None
    except UnicodeDecodeError:
        raise EvalSetError("this is not UTF-8 text; save it as UTF-8", file=str(path)) from None
    import tomllib  # most people have no such file, and the first frame waits for this

    try:
        return _checked(Settings(text), tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        place = _TOML_PLACE.search(str(error))
        line, column = map(int, place.groups()) if place and place[1] else (None, None)
        message = f"invalid TOML: {_TOML_PLACE.sub('', str(error))}"
        raise EvalSetError(message, file=str(path), line=line, column=column) from None


def _checked(settings: Settings, data: dict[str, Any]) -> Settings:
    for name, value in data.items():
        if name == "theme":
            if not isinstance(value, str):
                raise settings.error(name, '"theme" must be a name in quotes')
        elif name not in _TABLES:
            known = ", ".join(["theme", *(f"[{table}]" for table in _TABLES)])
            raise settings.error(name, f'there is no setting "{name}"; there are {known}')
        elif not isinstance(value, dict):
            raise settings.error(name, f'"{name}" must be a table: [{name}]')
        elif (allowed := _TABLES[name]) and (unknown := sorted(value.keys() - allowed)):
            message = f'[{name}] has no setting "{unknown[0]}", only "{min(allowed)}"'
            raise settings.error(unknown[0], message)

    def words(table: str, key: str) -> tuple[str, ...]:
        value = data.get(table, {}).get(key, [])
        if isinstance(value, str):
            return tuple(value.split())
        if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
            raise settings.error(key, f'"{key}" must be text in quotes, or a list of such')
        return tuple(value)

    return settings._replace(
        theme=data.get("theme"),
        keys={action: words("keys", action) for action in data.get("keys", {})},
        ignored_checks=words("check", "ignore"),
        run_command=words("run", "command"),
    )
