"""Questions that several commands ask before they write a file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from evalset._formats.model import FORMATS, Format
from evalset_tui.dialogs.ask import typed_path
from evalset_tui.dialogs.choose import Choose, Option
from evalset_tui.dialogs.reading import Paragraph

_USED_BY = {"legacy": "low-code agents, Studio Web", "v1": "coded agents"}
_LOSSES_LISTED = 500


def why_no_file(answer: str) -> str | None:
    """Why a typed path cannot name a file to write."""
    path = typed_path(answer)
    if os.path.isdir(path):
        return "That is a folder: add a file name."
    return None if os.path.isdir(path.parent) else f"There is no folder {path.parent}."


def set_path(answer: str, folder: Path) -> Path:
    """Where to write a set. A name alone goes in `folder`, and only a .json file is found again."""
    path = typed_path(answer)
    if not os.path.dirname(answer) and not path.is_absolute():
        path = folder / path
    is_complete = path.suffix[1:].isalpha() or os.path.lexists(path)
    return path if is_complete else path.with_name(f"{path.name}.json")


def path_question(folder: Path) -> str:
    return f"Its path, or a name for a file in {os.path.abspath(folder)}"


def may_replace(path: Path) -> Choose[bool]:
    options = [Option("Cancel", False, "c"), Option("Replace it", True, "r")]
    return Choose("Replace the file?", options, [Paragraph(f"{path} exists.")])


def which_format(title: str, first: Format, remark_on_first: str = "") -> Choose[Format]:
    options = [
        Option(each + remark_on_first * (each == first), each, each[0], _USED_BY[each])
        for each in sorted(FORMATS, key=lambda each: each != first)
    ]
    return Choose(title, options)


def may_lose(title: str, losses: Sequence[object], advice_on_rest: str = "") -> Choose[bool]:
    listed = losses[:_LOSSES_LISTED]
    body = [Paragraph(str(loss), label="• ", label_ink="warning") for loss in listed]
    if more := len(losses) - len(listed):
        body.append(Paragraph(f"… and {more:,} more. {advice_on_rest}".rstrip(), "muted"))
    options = [Option("Cancel", False, "c"), Option("Accept the losses and go on", True, "a")]
    return Choose(title, options, body)
