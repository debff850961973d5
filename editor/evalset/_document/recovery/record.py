"""The recovery file's format. Every later release must read version 1 as defined here."""

import json
from pathlib import Path

from typing_extensions import TypedDict

from evalset._base.errors import EvalSetError, os_errors
from evalset._base.text import pluralize

VERSION = 1


class Base(TypedDict):
    """A case as it was in the set's file."""

    position: int
    id: str
    sha256: str


class Draft(TypedDict):
    path: list[int | str]
    text: str


class RecoveredCase(TypedDict):
    """A case that is new, was edited, or has a draft."""

    position: int
    base: Base | None
    text: str
    drafts: list[Draft]


class Header(TypedDict):
    base: str
    text: str
    drafts: list[Draft]


class Moved(TypedDict):
    position: int  # in the set's file
    id: str


class Record(TypedDict):
    version: int
    path: str
    time: str
    sha256: str
    header: Header
    cases: list[RecoveredCase]
    removed: list[Base]
    order: list[Moved]  # all the cases that stay, if any of them moved


class NewerVersionError(EvalSetError):
    """The file is not damaged, and a later release can restore it."""


def read_record(path: Path) -> Record:
    from pydantic import TypeAdapter

    try:
        with os_errors("read it", path):
            value = json.loads(path.read_bytes())
        version = value.get("version") if isinstance(value, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise NewerVersionError("a newer version of evalset wrote it", file=str(path))
        return TypeAdapter(Record).validate_python(value, strict=True)
    except (ValueError, RecursionError):
        raise EvalSetError("it is damaged", file=str(path)) from None


def describe_edits(record: Record) -> str:
    """Summarize the recorded edits, as in "2 cases edited, 1 draft"."""
    cases, header = record["cases"], record["header"]
    added = sum(entry["base"] is None for entry in cases)
    amounts = {"edited": len(cases) - added, "added": added, "deleted": len(record["removed"])}
    parts = [f"{pluralize(amount, 'case')} {verb}" for verb, amount in amounts.items() if amount]
    if record["order"]:
        parts.append("cases moved")
    if header["text"] != header["base"]:
        parts.append("the set's details")
    drafts = len(header["drafts"]) + sum(len(entry["drafts"]) for entry in cases)
    if drafts:
        parts.append(pluralize(drafts, "draft"))
    return ", ".join(parts)
