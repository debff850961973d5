"""Reading files and streams, up to a size limit."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

from evalset._base.errors import EvalSetError, os_error_text

MAX_BYTES = 256 << 20


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise EvalSetError(f"it is larger than the limit of {MAX_BYTES >> 20} MB")


_BLOCK = 1 << 20


def read_bytes(path: Path) -> bytes:
    try:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            check_size(status.st_size)
            return file.read() if stat.S_ISREG(status.st_mode) else read_stream(file)
    except EvalSetError as error:
        raise EvalSetError(error.message, file=str(path)) from None
    except FileNotFoundError:
        raise EvalSetError("no such file", file=str(path)) from None
    except OSError as error:
        raise EvalSetError(f"cannot read it: {os_error_text(error)}", file=str(path)) from None


def read_stream(stream: BinaryIO) -> bytes:
    """All of a pipe, which cannot say its size beforehand."""
    blocks, size = [], 0
    while block := stream.read(_BLOCK):
        check_size(size := size + len(block))
        blocks.append(block)
    return b"".join(blocks)
