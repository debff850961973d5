"""Reading text files whatever their Unicode encoding, and replacing them atomically."""

from __future__ import annotations

import codecs
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError


class Encoding(NamedTuple):
    codec: str = "utf-8"
    mark: bytes = b""

    def encode(self, chunks: Iterable[str]) -> Iterator[bytes]:
        yield self.mark
        for chunk in chunks:
            yield chunk.encode(self.codec)


UTF8 = Encoding()
_MARKED = (
    Encoding("utf-8", codecs.BOM_UTF8),
    Encoding("utf-16-le", codecs.BOM_UTF16_LE),
    Encoding("utf-16-be", codecs.BOM_UTF16_BE),
)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise EvalSetError("no such file", file=str(path)) from None
    except OSError as error:
        raise EvalSetError(f"cannot read it: {_cause(error)}", file=str(path)) from None


def decode(data: bytes) -> tuple[str, Encoding]:
    encoding = next((each for each in _MARKED if data.startswith(each.mark)), UTF8)
    try:
        return str(memoryview(data)[len(encoding.mark) :], encoding.codec), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise EvalSetError("this is not UTF-8 text; save it as UTF-8", line=line) from None


def write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    """Replace the file, or the one it links to, wholly or not at all."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".evalset-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb", buffering=1 << 20) as file:
            with suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(target.stat().st_mode))
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
        _sync_folder(target.parent)
    except OSError as error:
        raise EvalSetError(f"cannot write it: {_cause(error)}", file=str(path)) from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def _sync_folder(folder: Path) -> None:
    if sys.platform == "win32":
        return
    with suppress(OSError):  # some file systems cannot, and the file is already in place
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
