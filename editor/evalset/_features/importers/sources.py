"""Read a source to import. Its kind is recognised by its content, never by its file name."""

import re
from importlib import import_module
from pathlib import Path

from evalset._base.encoding import decode_import
from evalset._base.errors import EvalSetError, errors_in
from evalset._base.files import read_bytes
from evalset._features.importers import workbook
from evalset._features.importers.chat import Source, check_roles

_FENCED = re.compile(r"(?P<space>\s*)```\w*(?P<body>\n.*\n)```\s*", re.DOTALL)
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
    """Read a file's bytes or pasted text. An `EvalSetError` has `name` and the line."""
    with errors_in(name):
        if isinstance(content, str):
            text, codec = content, "utf-8"
        elif content.startswith(_ZIP_START):
            return workbook.read(content, name)
        else:
            text, codec = decode_import(content, encoding)
        text = _clean(text)
        source = _read_text(text, name)
        check_roles(source.chats)
    if codec.startswith("utf") or text.isascii():
        return source
    if not encoding:
        page = codec.replace("cp125", "Windows-125")  # users know "cp1252" as "Windows-1252"
        guess = f"this is not valid UTF-8, so as a guess it is read as {page}"
        source.notes.add(1, f"{guess}; if letters look wrong, save it as UTF-8 or give --encoding")
    return source._replace(code_page=codec)


def _read_text(text: str, name: str) -> Source:
    for importer in IMPORTERS:
        source: Source | None = import_module(f"{__package__}.{importer}").read(text, name)
        if source is not None:
            return source
    raise AssertionError("the last importer takes any text")


def _clean(text: str) -> str:
    """Normalize line ends, and remove invisible marks and a code fence around the whole text."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Files that were joined have a byte order mark at the start of each.
    text = text.lstrip("\ufeff").replace("\n\ufeff", "\n")
    text = text.removesuffix("\x1a")  # the end-of-file mark of DOS
    if not text.strip():
        raise EvalSetError("it is empty")
    fenced = _FENCED.fullmatch(text)
    if fenced and "\n```" not in fenced["body"]:
        return fenced["space"] + fenced["body"]  # the lines keep their numbers
    return text
