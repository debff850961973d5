"""Reading text files whatever their Unicode encoding, and replacing them atomically."""

from __future__ import annotations

import codecs
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from evalset._base.errors import EvalSetError, error_at
from evalset._json.limits import check_size
from evalset._json.parse import parse
from evalset._json.values import Json

_BLOCK = 1 << 20
_WAITS_FOR_WINDOWS = (0.02, 0.1, 0.3)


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
    Encoding("utf-32-le", codecs.BOM_UTF32_LE),  # begins like UTF-16's mark
    Encoding("utf-32-be", codecs.BOM_UTF32_BE),
    Encoding("utf-16-le", codecs.BOM_UTF16_LE),
    Encoding("utf-16-be", codecs.BOM_UTF16_BE),
)
# JSON starts with two ASCII characters, so without a mark the zero bytes tell.
_BY_ZEROS = {"x0x0": "utf-16-le", "0x0x": "utf-16-be", "x000": "utf-32-le", "000x": "utf-32-be"}
_NOT_TEXT = {b"PK\x03\x04": "a zip archive or an Office file", b"\x1f\x8b": "a gzip archive"}


def encoding_of(data: bytes) -> Encoding:
    zeros = "".join("x" if byte else "0" for byte in data[:4])
    unmarked = Encoding(_BY_ZEROS.get(zeros, "utf-8"))
    return next((each for each in _MARKED if data.startswith(each.mark)), unmarked)


def decode(data: bytes) -> tuple[str, Encoding]:
    for start, kind in _NOT_TEXT.items():
        if data.startswith(start):
            raise EvalSetError(f"this is {kind}, not text")
    encoding = encoding_of(data)
    body = memoryview(data)[len(encoding.mark) :]
    try:
        return str(body, encoding.codec), encoding
    except UnicodeDecodeError as error:
        good = str(body[: error.start], encoding.codec)
        raise error_at(good, len(good), _why_undecodable(error, encoding)) from None


def _why_undecodable(error: UnicodeDecodeError, encoding: Encoding) -> str:
    if error.reason in ("unexpected end of data", "truncated data"):
        return "it ends in the middle of a character, as if cut off"
    if encoding.codec != "utf-8":
        return f"this is not valid {encoding.codec[:6].upper()} text; save it as UTF-8"
    return (
        f"this is not UTF-8 text: byte 0x{error.object[error.start]:02X} is from another "
        "code page, such as Windows-1252; save it as UTF-8"
    )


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
        raise EvalSetError(f"cannot read it: {cause_of(error)}", file=str(path)) from None


def read_value(path: Path) -> Json:
    return parse(decode(read_bytes(path))[0])


def read_stream(stream: BinaryIO) -> bytes:
    """All of a pipe, which cannot say its size beforehand."""
    blocks, size = [], 0
    while block := stream.read(_BLOCK):
        check_size(size := size + len(block))
        blocks.append(block)
    return b"".join(blocks)


def write_atomically(
    path: Path,
    chunks: Iterable[bytes],
    *,
    private: bool = False,
    last_check: Callable[[], None] | None = None,
) -> os.stat_result:
    """Replace the file, or the one it links to, wholly or not at all. Gives the new one's status.

    `last_check` runs when the new content is safely on disk, and raises to keep the old.
    """
    with writing(path):
        old = require_writable(path)
        if old is not None and not stat.S_ISREG(old.st_mode):
            with open(path, "wb") as file:  # a pipe or a device is written to, not replaced
                file.writelines(chunks)
            return old
        target = Path(os.path.realpath(path))
        with staged(target, chunks, old, private=private) as temporary:
            status = os.stat(temporary)
            if last_check:
                last_check()
            put_in_place(temporary, target)
            return status


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's errors into ours."""
    try:
        yield
    except OSError as error:
        raise EvalSetError(f"cannot write it: {cause_of(error)}", file=str(path)) from None


def require_writable(path: Path) -> os.stat_result | None:
    """The file's status, if it exists. Renaming asks only the folder, so the file is asked here."""
    try:
        old = os.stat(path)
    except FileNotFoundError:
        return None
    if stat.S_ISREG(old.st_mode) and not (old.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise EvalSetError("cannot write it: the file is read-only", file=str(path))
    return old


@contextmanager
def staged(
    target: Path, chunks: Iterable[bytes], old: os.stat_result | None, *, private: bool = False
) -> Iterator[Path]:
    """The target's next content, safely on disk beside it."""
    mode = 0o600 if private or old else 0o666
    temporary = target.with_name(f".evalset-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb", _BLOCK, opener=lambda at, how: os.open(at, how, mode)) as file:
            if old is not None:
                _inherit(temporary, old)
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()


def put_in_place(temporary: Path, target: Path) -> None:
    _rename(temporary, target)
    _sync_folder(target.parent)


def _inherit(path: Path, old: os.stat_result) -> None:
    """Owner and permissions, as far as this user and this file system can set them."""
    if sys.platform != "win32":
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):
                os.chown(path, owner, group)
    with suppress(OSError):
        os.chmod(path, stat.S_IMODE(old.st_mode))


def _rename(source: Path, target: Path) -> None:
    # Windows refuses while a virus scanner or an indexer has either file open.
    for wait in _WAITS_FOR_WINDOWS if sys.platform == "win32" else ():
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(wait)
    return os.replace(source, target)


def _sync_folder(folder: Path) -> None:
    if sys.platform == "win32":
        return
    with suppress(OSError):  # some file systems cannot, and the file is already in place
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def cause_of(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
