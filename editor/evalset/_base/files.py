"""Read files and streams, up to a size limit."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

from evalset._base.errors import EvalSetError, errors_in, os_errors

MAX_BYTES = 256 << 20
_BLOCK = 1 << 20


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise EvalSetError(f"it is larger than the limit of {MAX_BYTES >> 20} MB")


def read_bytes(path: Path) -> bytes:
    with errors_in(str(path)), os_errors("read it", path):
        try:
            with open(path, "rb") as file:
                status = os.fstat(file.fileno())
                check_size(status.st_size)
                return file.read() if stat.S_ISREG(status.st_mode) else read_stream(file)
        except FileNotFoundError:
            path.absolute()  # fails if the real cause is a deleted working folder
            raise EvalSetError("no such file") from None


def read_stream(stream: BinaryIO) -> bytes:
    """Read a pipe to its end. Its size is not known in advance."""
    blocks = []
    size = 0
    while block := stream.read(_BLOCK):
        size += len(block)
        check_size(size)
        blocks.append(block)
    return b"".join(blocks)
