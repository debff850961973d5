"""Text that is typed on the main screen while no field is open."""

from evalset_tui.shell.actions import PANES
from evalset_tui.shell.session import Session
from evalset_tui.ui.key_names import is_printable


class StrayTyping:
    """Catches the text and explains how to edit.

    Alone, a space marks a case or unfolds a row. After a stray character it is text too.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._typing_at: object = None  # the pane and the selection of the last stray character

    def catches(self, key: str) -> bool:
        session = self._session
        place = (session.scope, session.document.selection)
        is_between_words = key == "space" and self._typing_at == place
        self._typing_at = None
        if session.scope not in PANES or not is_printable(key):
            return False
        if not is_between_words and session.app.keymap.action_for(key, session.scope, session):
            return False
        self._typing_at = place
        session.say(f"Nothing was typed. {self._advice()}")
        return True

    def _advice(self) -> str:
        session = self._session
        edit = session.key("edit", "outline")
        if session.case is None:
            return f"Press {session.key('new_case')} to add a case."
        if session.scope == "cases":
            return f"To edit this case, press {session.key('open_case')}, then {edit} on a text."
        if session.scope == "preview":
            return f"To edit, press {session.key('back')} to leave the preview, then {edit}."
        if session.row and (session.row.field or session.row.activate):
            return f"Press {edit} to edit the selected row."
        return f"Select a text with the arrow keys, and press {edit} to edit it."
