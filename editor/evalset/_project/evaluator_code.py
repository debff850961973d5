"""The code of custom evaluators: where it is, and what evalset writes for its own."""

import ast
import codecs
import hashlib
import os
import re
from pathlib import Path

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError
from evalset._base.files import read_bytes
from evalset._json.values import Json
from evalset._model import answer_reader
from evalset._model.evaluator_kinds import SAME_ANSWER
from evalset._model.evaluators import Evaluator, code_name, names_own_code
from evalset._model.frameworks import LANGGRAPH, Framework

# Each template runs in the user's Python. Of evalset, it may import only the answer reader.
TEMPLATES = Path(__file__).parent / "templates"
SAME_ANSWER_TEMPLATE = TEMPLATES / "same_answer.py"
# The SHA-256 of the first released Same answer, which reads only UiPath's and LangGraph's replies.
_FIRST_SAME_ANSWER = "58aa9f4fb7cb6ea2e17e90cb1af09cca0d09d2d65bd58addd35c1401ca954d09"
# The same for its function `read_answer` alone, to recognise a copy that was changed elsewhere.
_FIRST_READER = "665adce7e18e729a3525779c5baa3b44aeba16276d1d7851c6b004bf349d88c8"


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


def standalone_code(template: Path) -> bytes:
    """Return a template's code, with the answer reader's source in place of its import."""
    lines = read_code(template).splitlines(keepends=True)
    reader_import = next(
        node
        for node in ast.parse(b"".join(lines)).body
        if isinstance(node, ast.ImportFrom) and node.module == answer_reader.__name__
    )
    reader = read_code(Path(answer_reader.__file__))
    docstring = ast.parse(reader).body[0]
    reader_body = b"".join(reader.splitlines(keepends=True)[docstring.end_lineno :])
    before, after = lines[: reader_import.lineno - 1], lines[reader_import.end_lineno :]
    return b"".join([*before, reader_body.lstrip(), b"\n\n# The evaluator\n", *after])


def has_original_code(evaluator: Evaluator, root: Path) -> bool:
    """Tell whether evalset wrote this evaluator's code. Such code is known to call no model."""
    source = code_file(evaluator, root)
    if evaluator.kind is not SAME_ANSWER or source is None:
        return False
    is_current = read_code(source).rstrip() == standalone_code(SAME_ANSWER_TEMPLATE).rstrip()
    return is_current or is_first_same_answer(source)


def may_call_a_model(evaluator: Evaluator, root: Path) -> bool:
    """Tell whether running it may cost money. Nothing is known about the user's own code."""
    return evaluator.is_judge or (evaluator.is_custom and not has_original_code(evaluator, root))


def is_first_same_answer(file: Path) -> bool:
    """Tell whether a file is an unchanged copy of the first released Same answer."""
    code = read_code(file).rstrip() + b"\n"
    return hashlib.sha256(code).hexdigest() == _FIRST_SAME_ANSWER


def has_first_reader(file: Path) -> bool:
    """Tell whether a file still reads answers as the first released Same answer did."""
    try:
        code = read_code(file)
    except EvalSetError:
        return False
    function = re.search(rb"^def read_answer\(.*?\n\n\n", code, re.DOTALL | re.MULTILINE)
    return function is not None and hashlib.sha256(function[0]).hexdigest() == _FIRST_READER


def needs_current_reader(framework: Framework) -> bool:
    """Tell whether only today's Same answer can read this framework's replies."""
    return bool(framework.reply_fields) and framework is not LANGGRAPH


def update_same_answer(file: Path) -> None:
    """Replace the first released Same answer with today's. Changed code is never replaced."""

    def require_unchanged() -> None:
        if not is_first_same_answer(file):
            raise EvalSetError("it has been changed, so it was not updated", file=str(file))

    write_atomically(file, [standalone_code(SAME_ANSWER_TEMPLATE)], last_check=require_unchanged)
