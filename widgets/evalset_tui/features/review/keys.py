"""The review's keys. The keymap, footer, help and key reference all read this table."""

from __future__ import annotations

from typing import NamedTuple


class Key(NamedTuple):
    id: str  # its name in the settings
    keys: str | None  # separated by spaces. None: those of the editor's action with this id
    action: str  # of the screen
    title: str
    hint: str = ""  # its name in the footer


KEYS = (
    Key("review_next", "n f8", "step(1)", "Next change, in any case or set", "Next"),
    Key("review_previous", "p N", "step(-1)", "Previous change", "Previous"),
    Key("next_case", None, "item(1)", "Next case"),
    Key("previous_case", None, "item(-1)", "Previous case"),
    Key("review_down", "pagedown space", "scroll(1)", "Scroll both sides down"),
    Key("review_up", "pageup", "scroll(-1)", "Scroll both sides up"),
    Key("review_hide", "h", "hide", "Hide or show what is identical"),
    Key("review_revert", "r", "revert(False)", "Revert the change", "Revert"),
    Key("review_revert_case", "R", "revert(True)", "Revert the whole case", "Revert case"),
    Key("undo", None, "history('undo')", "Undo"),
    Key("redo", None, "history('redo')", "Redo"),
    Key("review_edit", "e enter", "edit", "Edit here", "Edit"),
    Key("save", None, "save", "Save", "Save"),
    Key("review_with_git", "1", "against('git')", "Compare with git"),
    Key("review_with_saved", "2", "against('saved')", "Compare with the saved file"),
    Key(
        "review_with_conversion",
        "3",
        "against('conversion')",
        "Compare with the conversion to the other format",
    ),
    Key("review_revision", "g", "revision", "Compare with another git revision…"),
    Key("review_folder", "f", "folder", "Review every set below a folder…"),
    Key("review_summary", "s", "summary", "Go to the summary", "Summary"),
    Key("review_copy", "c", "copy", "Copy the summary as Markdown", "Copy"),
    Key("review_write", "w", "write", "Write the summary to a file…", "Write"),
    Key("review_close", "escape q", "close", "Close the review", "Close"),
    Key("help", None, "help", "Help", "Help"),
)
