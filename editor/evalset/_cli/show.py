"""`evalset show`. As a git textconv it must accept any file, because git stops if it fails."""

import argparse
import hashlib
import os
from pathlib import Path

from evalset._base.encoding import json_encoding
from evalset._base.errors import EvalSetError, error_location
from evalset._base.files import read_bytes
from evalset._base.text import visible
from evalset._cli.console import OK, emit, open_set, print_message
from evalset._cli.output import add_output_flag
from evalset._document.document import Document
from evalset._document.state import NotASetError
from evalset._features.diff.transcript import transcript


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a set, or - for standard input")
    add_output_flag(parser, "file")


def run(arguments: argparse.Namespace) -> int:
    name = arguments.file
    is_run_by_git = "GIT_EXEC_PATH" in os.environ
    is_textconv = is_run_by_git and os.path.isfile(name)
    if is_textconv and not arguments.output_file:
        emit(_textconv(name))
    else:
        emit(_lines(open_set(name)))
    return OK


def _lines(document: Document) -> list[str]:
    return [line + "\n" for line in transcript(document.state, document.workspace.input_form)]


def _textconv(name: str) -> list[str]:
    """Return a set's transcript. For any other file, return its text or its checksum."""
    try:
        data = read_bytes(Path(name))
    except EvalSetError as error:
        if not os.access(name, os.R_OK):
            raise
        print_message(f"{name}: warning: {error.message}; showing only its checksum")
        with open(name, "rb") as file:
            return [f"SHA-256: {hashlib.file_digest(file, 'sha256').hexdigest()}\n"]
    try:
        return _lines(Document.from_bytes(data, name))
    except NotASetError:
        pass  # no warning, because projects have many other JSON files
    except EvalSetError as error:
        print_message(
            f"{error_location(error) or name}: warning: {error.message}; showing the file as it is"
        )
    except Exception as error:  # even a bug here must not stop git
        from evalset._base.crash_log import crash_error

        print_message(f"{name}: warning: {crash_error(error).message}; showing the file as it is")
    text = json_encoding(data).decode(data, "backslashreplace")
    return [visible(text.replace("\r\n", "\n"))]
