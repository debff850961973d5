"""Questions that several commands ask before they write a file."""

from collections.abc import Sequence
from pathlib import Path

from evalset._model.messages import FORMATS, Format
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import Paragraph

_USED_BY = {"legacy": "low-code agents, Studio Web", "v1": "coded agents"}
_LOSSES_LISTED = 500


def confirm_replace(path: Path) -> Choose[bool]:
    options = [Option("Cancel", False, "c"), Option("Replace it", True, "r")]
    return Choose("Replace the file?", options, [Paragraph(f"{path} exists.")])


def choose_format(title: str, first: Format, remark_on_first: str = "") -> Choose[Format]:
    options = [
        Option(each + remark_on_first if each == first else each, each, each[0], _USED_BY[each])
        for each in sorted(FORMATS, key=lambda each: each != first)
    ]
    return Choose(title, options)


def confirm_losses(title: str, losses: Sequence[object], advice_on_rest: str = "") -> Choose[bool]:
    listed = losses[:_LOSSES_LISTED]
    body = [Paragraph(str(loss), label="• ", label_style="warning") for loss in listed]
    if more := len(losses) - len(listed):
        body.append(Paragraph(f"… and {more:,} more. {advice_on_rest}".rstrip(), "muted"))
    options = [Option("Cancel", False, "c"), Option("Accept the losses and go on", True, "a")]
    return Choose(title, options, body)
