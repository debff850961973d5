"""Warns when the value under a draft changes, for example by find and replace."""

from evalset._document.state import DocumentCase, DraftKey
from evalset._json.values import Json, JsonPath, get_at, identical, without
from evalset._model.keys import ERROR_FLAG, both_spellings
from evalset_tui.shell.rows import RowNote
from evalset_tui.shell.session import Session

_WARNING = "A draft of this case lacks your later edits, and finishing it would replace them."


class StaleDrafts:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._base_values: dict[DraftKey, Json] = {}  # what each draft would replace, at its start
        self._state = session.document.state
        self._warned_about = session.document.state
        session.notes.append(self._notes)
        session.watchers.append(self._watch)

    def _stale_paths(self, case: DocumentCase | None) -> list[JsonPath]:
        """Return the paths of the case's drafts whose value has changed under them."""
        self._follow_drafts()
        if case is None:
            return []
        drafts = self._session.document.state.drafts
        stale = []
        for (key, path), value in self._base_values.items():
            if key != case.key or (key, path) not in drafts:
                continue
            if not identical(value, _replaced_by_draft(case, path)):
                stale.append(path)
        return stale

    def _notes(self, case: DocumentCase | None) -> list[RowNote]:
        return [RowNote(path, _WARNING, "warning", "details") for path in self._stale_paths(case)]

    def _watch(self) -> None:
        session = self._session
        if self._warned_about is not session.document.state and self._stale_paths(session.case):
            session.say(_WARNING, "warning")
        self._warned_about = session.document.state

    def _follow_drafts(self) -> None:
        """Record, for each new draft, the value that it would replace."""
        state = self._session.document.state
        if state is self._state:
            return
        earlier = self._state
        known = self._base_values
        self._state = state
        self._base_values = {}
        for (key, path), text in state.drafts.items():
            case = state.case(key)
            if case is None:
                continue
            # If both the text and the value are new, then a form wrote both, or another draft has
            # moved here.
            is_new = earlier.drafts.get((key, path)) != text and earlier.case(key) is not case
            current_value = _replaced_by_draft(case, path)
            self._base_values[key, path] = (
                current_value if is_new else known.get((key, path), current_value)
            )


def _replaced_by_draft(case: DocumentCase, path: JsonPath) -> Json:
    """Return the value that a draft at this path would replace."""
    value = get_at(case.node.value, path)
    is_tool_result = len(path) > 2 and path[-1] == "result"
    if is_tool_result and isinstance(value, dict):
        return without(value, *both_spellings(ERROR_FLAG))  # a tool result keeps its flag
    return value
