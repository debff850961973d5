"""Find the code of custom evaluators, and write the code of evalset's own evaluators."""

import ast
import codecs
import hashlib
import os
import re
from functools import cache
from importlib import import_module
from pathlib import Path

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError
from evalset._base.files import read_bytes
from evalset._json.values import Json
from evalset._model.evaluator_kinds import KEY_FACTS, SAME_ANSWER
from evalset._model.evaluators import Evaluator, code_name, names_own_code
from evalset._model.frameworks import LANGGRAPH, Framework

# Each template runs in the user's Python. What it imports of evalset is copied into it.
TEMPLATES = Path(__file__).parent / "templates"
SAME_ANSWER_TEMPLATE = TEMPLATES / "same_answer.py"
TEMPLATE_OF_KIND = {SAME_ANSWER.id: SAME_ANSWER_TEMPLATE, KEY_FACTS.id: TEMPLATES / "key_facts.py"}
# The SHA-256 of the first released Same answer, which reads only UiPath's and LangGraph's replies.
_FIRST_SAME_ANSWER = "58aa9f4fb7cb6ea2e17e90cb1af09cca0d09d2d65bd58addd35c1401ca954d09"
# The SHA-256 of its function `read_answer` alone, to recognise a copy that was changed elsewhere.
_FIRST_READER = "665adce7e18e729a3525779c5baa3b44aeba16276d1d7851c6b004bf349d88c8"


def find_custom_code(raw: Json, root: Path, folder: Path) -> Path | None:
    """Find the Python file of a custom evaluator in `folder`, looking in the SDK's order."""
    if not (isinstance(raw, dict) and names_own_code(raw)):
        return None
    for place in possible_code_files(code_name(raw), root, folder):
        if os.path.isfile(place):
            return place
    return None


def code_file(evaluator: Evaluator, root: Path) -> Path | None:
    return find_custom_code(evaluator.raw, root, evaluator.path.parent)


def read_code(file: Path) -> bytes:
    """Read code without the BOM and CRLF that a checkout on Windows may add."""
    return read_bytes(file).removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def possible_code_files(file: str, root: Path, folder: Path) -> list[Path]:
    return [base / file for base in (root, folder, folder / "custom")]


@cache
def standalone_code(template: Path) -> bytes:
    """Return a template's code, with the source of each module of evalset that it imports."""
    code = _with_imports_copied(read_code(template), copied=set(), heading=b"The evaluator")
    return code + _checksum_line(code, template.name)


def _checksum_line(code: bytes, template_name: str) -> bytes:
    """Make a copy's last line, whose checksum later shows whether the copy was edited."""
    checksum = hashlib.sha256(code.rstrip()).hexdigest()[:16]
    return (
        f"\n\n# Written by evalset from {template_name}, with the checksum {checksum}.\n".encode()
    )


def template_of_unchanged_copy(file: Path) -> Path | None:
    """Return the template from which evalset wrote this file, or None if it was edited."""
    if is_first_same_answer(file):
        return SAME_ANSWER_TEMPLATE
    code, _, last_line = read_code(file).rstrip().rpartition(b"\n")
    for template in TEMPLATE_OF_KIND.values():
        if last_line == _checksum_line(code, template.name).strip():
            return template
    return None


def is_outdated_copy(file: Path) -> bool:
    """Tell whether another version of evalset wrote this file, and nobody has edited it."""
    template = template_of_unchanged_copy(file)
    return template is not None and read_code(file).rstrip() != standalone_code(template).rstrip()


def _with_imports_copied(code: bytes, copied: set[str], heading: bytes) -> bytes:
    """Replace the imports from evalset by the source of the modules that are not yet `copied`.

    These imports must come after all others.
    """
    imports = [
        node
        for node in ast.parse(code).body
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("evalset.")
    ]
    if not imports:
        return code
    lines = code.splitlines(keepends=True)
    parts = lines[: imports[0].lineno - 1]
    for node in imports:
        name = str(node.module)
        if name not in copied:
            copied.add(name)
            parts += [_module_body(name, copied), b"\n\n"]
    parts.append(b"# %s\n" % heading)
    parts += lines[imports[-1].end_lineno :]
    return b"".join(parts)


def _module_body(name: str, copied: set[str]) -> bytes:
    """Return a module's source without its docstring, and with its own imports copied in."""
    code = read_code(Path(str(import_module(name).__file__)))
    docstring = ast.parse(code).body[0]
    body = b"".join(code.splitlines(keepends=True)[docstring.end_lineno :])
    heading = name.rpartition(".")[2].replace("_", " ").capitalize()
    return _with_imports_copied(body.lstrip(), copied, heading.encode())


def has_original_code(evaluator: Evaluator, root: Path) -> bool:
    """Tell whether evalset wrote this evaluator's code. Such code is known to call no model."""
    source = code_file(evaluator, root)
    if evaluator.kind is None or source is None:
        return False
    return template_of_unchanged_copy(source) is not None


def may_call_a_model(evaluator: Evaluator, root: Path) -> bool:
    """Tell whether the evaluator may cost money. Nothing is known about the user's own code."""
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
    """Tell whether only the current Same answer can read this framework's replies."""
    return bool(framework.reply_fields) and framework is not LANGGRAPH


def update_code_file(file: Path) -> None:
    """Replace a copy that evalset wrote with the current code. Changed code is never replaced."""

    def unchanged_template() -> Path:
        template = template_of_unchanged_copy(file)
        if template is None:
            raise EvalSetError("it has been changed, so it was not updated", file=str(file))
        return template

    # The file is checked again just before it is replaced, in case it was edited meanwhile.
    write_atomically(file, [standalone_code(unchanged_template())], last_check=unchanged_template)
