"""Read the user's settings file."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from platformdirs import user_config_path

from evalset._base.errors import EvalSetError

# This pane stays beside the conversation if the screen has room for only one of the two.
RightPane: TypeAlias = Literal["preview", "cases"]

_TOML_PLACE = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")


class LlmSettings(NamedTuple):
    base_url: str = ""
    model: str = ""
    judge_model: str = ""  # for judges and simulation; empty leaves them to UiPath
    api_key_env: str = ""  # the name of a variable, so that no key is ever stored
    timeout: float = 120  # seconds


class Settings(NamedTuple):
    text: str = ""  # the file's text, to find the line of an error
    theme: str | None = None
    keys: Mapping[str, tuple[str, ...]] = {}  # by action id
    ignored_checks: tuple[str, ...] = ()
    run_command: tuple[str, ...] = ()  # replaces `uipath eval`
    llm: LlmSettings = LlmSettings()
    right_pane: RightPane = "preview"

    def error(self, word: str, message: str) -> EvalSetError:
        """Make an error that points to the first line that names `word` outside a comment."""
        pattern = re.compile(rf"[^#]*(?<![\w-]){re.escape(word)}(?![\w-])")
        file = str(settings_path())
        for number, line in enumerate(self.text.split("\n"), 1):
            if pattern.match(line):
                return EvalSetError(message, file=file, line=number)
        return EvalSetError(message, file=file)


def settings_path() -> Path:
    return user_config_path("evalset", appauthor=False) / "settings.toml"


def load_settings() -> Settings:
    """Return the settings, or the defaults without a file. A mistake raises `EvalSetError`."""
    path = settings_path()
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except OSError as error:
        raise EvalSetError(f"cannot read it: {error.strerror}", file=str(path)) from None
    except UnicodeDecodeError:
        raise EvalSetError("this is not UTF-8 text; save it as UTF-8", file=str(path)) from None
    import tomllib  # imported late: most users have no settings file

    try:
        return _validated(Settings(text), tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        place = _TOML_PLACE.search(str(error))
        line = column = None
        if place and place[1]:
            line, column = int(place[1]), int(place[2])
        message = f"invalid TOML: {_TOML_PLACE.sub('', str(error))}"
        raise EvalSetError(message, file=str(path), line=line, column=column) from None


def _validated(settings: Settings, data: dict[str, Any]) -> Settings:
    from pydantic import ValidationError

    from evalset._base.settings_schema import SettingsFile, explain

    try:
        file = SettingsFile.model_validate(data)
    except ValidationError as error:
        name, message = explain(error)
        raise settings.error(name, message) from None
    llm = LlmSettings(**file.llm.model_dump(exclude_none=True))
    return settings._replace(
        theme=file.theme,
        right_pane=file.right_pane,
        keys=file.keys,
        ignored_checks=file.check.ignore,
        run_command=file.run.command,
        llm=llm,
    )
