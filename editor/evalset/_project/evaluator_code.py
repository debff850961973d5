"""Where the code of a custom evaluator is."""

import codecs
import os
from pathlib import Path

from evalset._base.files import read_bytes
from evalset._json.values import Json
from evalset._model.evaluators import Evaluator, code_name, names_own_code


def custom_source(raw: Json, root: Path, folder: Path) -> Path | None:
    """The Python file of a custom evaluator in `folder`, looked up in the SDK's order."""
    if not (isinstance(raw, dict) and names_own_code(raw)):
        return None
    return next(filter(os.path.isfile, code_places(code_name(raw), root, folder)), None)


def code_file(evaluator: Evaluator, root: Path) -> Path | None:
    return custom_source(evaluator.raw, root, evaluator.path.parent)


def read_code(file: Path) -> bytes:
    """Without what a checkout on Windows adds, since that is the same code."""
    return read_bytes(file).removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def code_places(file: str, root: Path, folder: Path) -> list[Path]:
    return [base / file for base in (root, folder, folder / "custom")]
