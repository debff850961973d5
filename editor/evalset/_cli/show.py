"""`evalset show`. As a textconv it meets any file, and git gives up if it fails on one."""

from __future__ import annotations

import argparse
import hashlib
import os
import sys
from pathlib import Path

from evalset._base.errors import EvalSetError, place_of
from evalset._base.text import visible
from evalset._cli.console import OK, STDIN, emit, tell
from evalset._document.document import Document
from evalset._document.state import NotASetError
from evalset._features.review.transcript import transcript
from evalset._json.files import encoding_of, read_bytes, read_stream


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a set, or - for standard input")


def run(arguments: argparse.Namespace) -> int:
    is_piped = arguments.file == STDIN
    name = "<stdin>" if is_piped else arguments.file
    try:
        data = read_stream(sys.stdin.buffer) if is_piped else read_bytes(Path(name))
    except EvalSetError as error:
        if is_piped or not (os.path.isfile(name) and os.access(name, os.R_OK)):
            raise
        tell(f"{name}: warning: {error.message}; showing only its checksum")
        with open(name, "rb") as file:
            emit([f"SHA-256: {hashlib.file_digest(file, 'sha256').hexdigest()}\n"])
    else:
        emit(_readable(data, name))
    return OK


def _readable(data: bytes, name: str) -> list[str]:
    try:
        return [line + "\n" for line in transcript(Document.from_bytes(data, name).state)]
    except EvalSetError as error:
        place, cause = place_of(error) or name, error.message
        is_other_json = isinstance(error, NotASetError)
    except Exception as error:  # not even a fault of ours may stop git
        from evalset._base.crashes import crash_error

        place, cause, is_other_json = name, crash_error(error).message, False
    # Under git, the other JSON files of a project would each bring a warning.
    if sys.stdout.isatty() or not is_other_json:
        tell(f"{place}: warning: {cause}; showing the file as it is")
    text = data.decode(encoding_of(data).codec, "backslashreplace")
    return [visible(text.replace("\r\n", "\n"))]
