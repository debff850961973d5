"""Reading a source to import. Its kind is recognised by content, never by file name."""

import re
from importlib import import_module
from pathlib import Path

from evalset._base.encoding import decode_import
from evalset._base.errors import EvalSetError, errors_in
from evalset._base.files import read_bytes
from evalset._features.importers import workbook
from evalset._features.importers.chat import Source, check_roles

_FENCED = re.compile(r"(\s*)```\w*(\n.*\n)```\s*", re.DOTALL)
_ZIP_START = b"PK\x03\x04"

# Modules of this package with `read(text, name) -> Source | None`, which are asked in this order.
IMPORTERS = (
    "json_source",
    "own_text",
    "csv_source",
    "plain_text",
    "prompt_list",  # it takes any text
)


def read_file(path: Path, encoding: str | None = None) -> Source:
    return read_source(read_bytes(path), str(path), encoding)


def read_source(content: bytes | str, name: str, encoding: str | None = None) -> Source:
    """Raises `EvalSetError` with `name` and the line."""
    with errors_in(name):
        if isinstance(content, bytes) and content.startswith(_ZIP_START):
            return workbook.read(content, name)
        text, codec = (
            (content, "utf-8") if isinstance(content, str) else decode_import(content, encoding)
        )
        text = _clean(text)
        results = (import_module(f"{__package__}.{each}").read(text, name) for each in IMPORTERS)
        source: Source = next(filter(None, results))
        check_roles(source.chats)
    if codec.startswith("utf") or text.isascii():
        return source
    if not encoding:
        page = codec.replace("cp125", "Windows-125")
        guess = f"this is not valid UTF-8, so as a guess it is read as {page}"
        source.notes.add(1, f"{guess}; if letters look wrong, save it as UTF-8 or give --encoding")
    return source._replace(code_page=codec)


def _clean(text: str) -> str:
    # Files that were joined have a byte order mark at the start of each.
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    if not text.strip():
        raise EvalSetError("it is empty")
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced and "\n```" not in fenced[2] else text
