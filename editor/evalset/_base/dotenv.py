"""Read the variables in a project's .env file, with the same parser as UiPath uses."""

import io
from pathlib import Path

from dotenv.parser import Binding, parse_stream

from evalset._base.encoding import decode_text


def read_dotenv(root: Path) -> dict[str, str]:
    """Return the variables of the .env file in `root`.

    `${NAME}` is never expanded, because a cloned project could use it to take the user's own key.
    """
    return {line.key: line.value for line in _parse(root) if line.key and line.value is not None}


def unreadable_dotenv_lines(root: Path) -> list[str]:
    """Return the text that `read_dotenv` skips, such as a line with an unclosed quote."""
    return [line.original.string for line in _parse(root) if line.error]


def _parse(root: Path) -> list[Binding]:
    try:
        data = (root / ".env").read_bytes()
    except OSError:
        return []
    # `dotenv_values` would print its warnings over the screen.
    return list(parse_stream(io.StringIO(decode_text(data, "replace"), newline=None)))
