"""`evalset show`. As a textconv it meets any file, and git gives up if it fails on one."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from evalset._base.errors import EvalSetError, place_of
from evalset._base.text import visible
from evalset._cli.console import OK, STDIN, emit, tell
from evalset._document.document import Document
from evalset._features.review.transcript import transcript
from evalset._json.files import encoding_of, read_bytes, read_stream


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a set, or - for standard input")


def run(arguments: argparse.Namespace) -> int:
    is_piped = arguments.file == STDIN
    data = read_stream(sys.stdin.buffer) if is_piped else read_bytes(Path(arguments.file))
    try:
        document = Document.from_bytes(data, "<stdin>" if is_piped else arguments.file)
    except EvalSetError as error:
        # Under git, the other JSON files of a project would each bring a warning.
        if sys.stdout.isatty() or not error.message.startswith("not an evaluation set"):
            tell(f"{place_of(error)}: warning: {error.message}; showing the file as it is")
        text = data.decode(encoding_of(data).codec, "backslashreplace")
        emit([visible(text.replace("\r\n", "\n"))])
    else:
        emit(line + "\n" for line in transcript(document.state))
    return OK
