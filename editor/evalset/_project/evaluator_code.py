"""Where the code of a custom evaluator is."""

import os
from pathlib import Path

from evalset._json.values import Json, get_at
from evalset._model.evaluators import CUSTOM_PREFIX


def custom_source(raw: Json, root: Path, folder: Path) -> Path | None:
    """The Python file of a custom evaluator in `folder`, looked up in the SDK's order."""
    schema = get_at(raw, ("evaluatorSchema",))
    if not (isinstance(schema, str) and schema.startswith(CUSTOM_PREFIX)):
        return None
    file = schema.removeprefix(CUSTOM_PREFIX).rpartition(":")[0]
    return next(filter(os.path.isfile, code_places(file, root, folder)), None)


def code_places(file: str, root: Path, folder: Path) -> list[Path]:
    return [base / file for base in (root, folder, folder / "custom")]
