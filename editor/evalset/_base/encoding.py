"""Decode bytes to text. Each kind of input has its own way to detect the encoding."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evalset._base.errors import EvalSetError, error_at

_OFFICE_FILE = "this is a zip archive or an Office file, not text; save a sheet as CSV"
_BINARY_FILES = {
    b"PK\x03\x04": _OFFICE_FILE,
    b"\xd0\xcf\x11\xe0": _OFFICE_FILE,
    b"\x1f\x8b": "this is a gzip archive, not text; unpack it first",
}
# Without this list, chardet mistakes short Windows-1252 files for rarer encodings.
_IMPORT_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be"
    " cp1250 cp1251 cp1252 cp932 gb18030 cp949"
)


class Encoding(NamedTuple):
    codec: str = "utf-8"
    mark: bytes = b""  # the byte order mark

    def encode(self, chunks: Iterable[str]) -> Iterator[bytes]:
        yield self.mark
        for chunk in chunks:
            yield chunk.encode(self.codec)

    def decode(self, data: bytes, errors: str = "strict") -> str:
        """Decode the data, or raise an error with the place of the first invalid byte."""
        body = memoryview(data)[len(self.mark) :]
        try:
            return str(body, self.codec, errors)
        except UnicodeDecodeError as error:
            valid = str(body[: error.start], self.codec, "replace")
            raise error_at(valid, len(valid), self._explain(error)) from None

    def _explain(self, error: UnicodeDecodeError) -> str:
        if error.reason in ("unexpected end of data", "truncated data"):
            return "it ends in the middle of a character, as if cut off; save it again as UTF-8"
        if self.codec != "utf-8":
            name = self.codec.upper().removesuffix("-LE").removesuffix("-BE")
            return f"this is not valid {name} text; save it as UTF-8"
        return (
            f"this is not UTF-8 text: byte 0x{error.object[error.start]:02X} is from another "
            "code page, such as Windows-1252; save it as UTF-8"
        )


UTF8 = Encoding()


def json_encoding(data: bytes) -> Encoding:
    """Detect the encoding of a JSON file, exactly enough to write the same bytes again."""
    name = json.detect_encoding(data)
    if name not in ("utf-8-sig", "utf-16", "utf-32"):
        return Encoding(name)
    # These three names mean that there is a byte order mark, but do not say which.
    if name == "utf-8-sig":
        codec = "utf-8"
    elif data[0] == 0xFF:
        codec = name + "-le"
    else:
        codec = name + "-be"
    return Encoding(codec, "\ufeff".encode(codec))


def decode_json(data: bytes) -> tuple[str, Encoding]:
    _refuse_binary(data)
    encoding = json_encoding(data)
    return encoding.decode(data), encoding


def decode_import(data: bytes, codec: str | None = None) -> tuple[str, str]:
    """Return the text of a file to import, and its codec. Without a `codec`, it is guessed."""
    _refuse_binary(data)
    if codec is None:
        import chardet

        known = _IMPORT_ENCODINGS.split()
        guess = chardet.detect(
            data, max_bytes=len(data) + 1, include_encodings=known, compat_names=False
        )
        codec = guess["encoding"] or "utf-8"
    return Encoding(codec).decode(data), codec


def decode_text(data: bytes, errors: str) -> str:
    """Decode what an editor or a shell saved. It is UTF-8, unless it has a byte order mark."""
    # Pass exactly three bytes. That is enough to find a mark. With more, `json_encoding` would
    # also guess from the content, which works only for JSON.
    return json_encoding(data[:3].ljust(3)).decode(data, errors)


def _refuse_binary(data: bytes) -> None:
    for start, message in _BINARY_FILES.items():
        if data.startswith(start):
            raise EvalSetError(message)
