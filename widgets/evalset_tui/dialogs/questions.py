"""Questions that several commands ask before they write a file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from evalset._formats.model import FORMATS, Format
from evalset_tui.dialogs.choose import Choose, Option
from evalset_tui.dialogs.reading import Paragraph

_USED_BY = {"legacy": "low-code agents, Studio Web", "v1": "coded agents"}
_LOSSES_LISTED = 500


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
