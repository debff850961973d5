"""The variables in a project's .env file."""

import re
from contextlib import suppress
from pathlib import Path

from evalset._base.encoding import json_encoding

_ASSIGNMENT = re.compile(r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*["']?([^\s"'#]*)""", re.M)


def read_dotenv(root: Path) -> dict[str, str]:
    """`${NAME}` is never expanded: a cloned project could use it to take the user's own key."""
    with suppress(OSError):
        data = (root / ".env").read_bytes()
        # Three bytes show a byte order mark, which PowerShell writes.
        return dict(_ASSIGNMENT.findall(json_encoding(data[:3].ljust(3)).decode(data, "replace")))
    return {}
