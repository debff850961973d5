"""Edits that say nothing new, and yet decide whether the SDK loads the file at all."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from evalset._features.review.changes import Entry, Place, cannot_hold
from evalset._features.review.sheet import Sheet, restore_branches
from evalset._formats.model import Remark
from evalset._json.values import Json, path_text


def compare_refusals(
    sheet: Sheet, section: str, source: Json, before: Sequence[Remark], after: Sequence[Remark]
) -> None:
    """Such as null for an empty list, or a date that is gone. `source` is the earlier version."""
    if bool(before) == bool(after):
        return
    for path, message in (*before, *after):
        entries = Entry("the SDK", "loads it"), Entry("the SDK", f"refuses the set: {message}")
        old, new = entries if after else entries[::-1]
        revert = cannot_hold if sheet.across else partial(restore_branches, source, [path])
        sheet.differ(Place(section, field=path_text(path)), old, new, path, revert)
