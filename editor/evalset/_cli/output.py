"""`-o FILE`, for commands that print a document. Windows PowerShell's `>` would write UTF-16."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError


def add_output_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="OUT", type=Path, help="write here, not to standard output"
    )


def write_output(path: Path, chunks: Iterable[str], sources: Iterable[Path | None] = ()) -> None:
    """`sources` are the sets that the document is about."""
    if any(each and path.exists() and os.path.samefile(each, path) for each in sources):
        raise EvalSetError("this is the set itself; give -o another name", file=str(path))
    write_atomically(path, (each.encode("utf-8", "backslashreplace") for each in chunks))
