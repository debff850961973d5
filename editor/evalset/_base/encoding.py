"""Reading text files, whatever their Unicode encoding."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evalset._base.errors import EvalSetError, error_at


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
