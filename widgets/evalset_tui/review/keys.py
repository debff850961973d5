"""The review's keys. Bindings, footer and help all read this table."""

from __future__ import annotations

from typing import NamedTuple


class Key(NamedTuple):
    keys: str  # separated by spaces
    action: str  # of the screen
    title: str
    hint: str = ""  # its name in the footer


KEYS = (
    Key("n f8", "step(1)", "Next change, in any case or set", "Next"),
    Key("p N", "step(-1)", "Previous change", "Previous"),
    Key("right_square_bracket", "item(1)", "Next case"),
    Key("left_square_bracket", "item(-1)", "Previous case"),
    Key("pagedown space", "scroll(1)", "Scroll both sides down"),
    Key("pageup", "scroll(-1)", "Scroll both sides up"),
    Key("h", "hide", "Hide or show what is identical"),
    Key("r", "revert(False)", "Revert the change", "Revert"),
    Key("R", "revert(True)", "Revert the whole case", "Revert case"),
    Key("ctrl+z", "history('undo')", "Undo"),
    Key("ctrl+y", "history('redo')", "Redo"),
    Key("e enter", "edit", "Edit here", "Edit"),
    Key("ctrl+s", "save", "Save", "Save"),
    Key("1", "against('git')", "Compare with git"),
    Key("2", "against('saved')", "Compare with the saved file"),
    Key("3", "against('conversion')", "Compare with the conversion to the other format"),
    Key("g", "revision", "Compare with another git revision…"),
    Key("f", "folder", "Review every set below a folder…"),
    Key("s", "summary", "Go to the summary", "Summary"),
    Key("c", "copy", "Copy the summary as Markdown", "Copy"),
    Key("w", "write", "Write the summary to a file…", "Write"),
    Key("escape q", "close", "Close the review", "Close"),
    Key("question_mark f1", "help", "Help", "Help"),
)
