"""Remembers the commands last chosen in the palette. Deleting their file does no other harm."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path
from pydantic import BaseModel, ValidationError

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError

_VERSION = 1
_MOST_KEPT = 20


class _Versioned(BaseModel):
    version: int


class _Recent(_Versioned):
    commands: list[str]  # action ids, latest first


def recent_commands_path() -> Path:
    return user_state_path("evalset", appauthor=False) / "recent-commands.json"


def load_recent_commands() -> list[str]:
    """Return the ids of the recent commands, with the latest first.

    A file from a newer evalset must not be overwritten, so it raises `EvalSetError`.
    """
    path = recent_commands_path()
    try:
        data = path.read_bytes()
        if _Versioned.model_validate_json(data).version > _VERSION:
            message = "a newer evalset wrote this; upgrade, or delete it, to see recent commands"
            raise EvalSetError(message, file=str(path))
        return _Recent.model_validate_json(data).commands
    except (OSError, ValidationError):
        return []


def remember_command(action_id: str) -> None:
    with suppress(OSError, EvalSetError):
        latest_first = [action_id, *load_recent_commands()]
        ids = list(dict.fromkeys(latest_first))[:_MOST_KEPT]  # without duplicates
        recent_commands_path().parent.mkdir(parents=True, exist_ok=True)
        text = _Recent(version=_VERSION, commands=ids).model_dump_json()
        write_atomically(recent_commands_path(), [text.encode()])
