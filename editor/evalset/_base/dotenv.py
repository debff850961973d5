"""The variables in a project's .env file."""

import re
from contextlib import suppress
from pathlib import Path

from evalset._base.encoding import decode_text

_ASSIGNMENT = re.compile(r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*["']?([^\s"'#]*)""", re.M)


def read_dotenv(root: Path) -> dict[str, str]:
    """`${NAME}` is never expanded: a cloned project could use it to take the user's own key."""
    with suppress(OSError):
        return dict(_ASSIGNMENT.findall(decode_text((root / ".env").read_bytes(), "replace")))
    return {}
