"""Setting `updatedAt` in changed cases. It is done when saving, so undo does not record it."""

from evalset._document.state import CaseKey, DocumentCase, State
from evalset._json.patch import Margin, patch
from evalset._json.style import Style
from evalset._json.tree import Node
from evalset._json.values import get_at
from evalset._model.keys import actual_key
from evalset._model.stamps import now


class Stamper:
    def __init__(self) -> None:
        # This has each case's node before and after stamping. A case keeps that stamp from save
        # to save until it changes again.
        self._last: dict[CaseKey, tuple[Node, Node]] = {}

    def stamp(self, state: State) -> list[Node]:
        """Return every case as it is to be written."""
        return [
            case.node if case.node is case.origin else self._stamped(case, state)
            for case in state.cases
        ]

    def as_last_stamped(self, case: DocumentCase) -> Node:
        """Return the case with the stamp that it was saved with, if it has not changed since."""
        unstamped, stamped = self._last.get(case.key, (None, case.node))
        return stamped if unstamped is case.node else case.node

    def _stamped(self, case: DocumentCase, state: State) -> Node:
        node, origin = case.node, case.origin
        value = node.value
        if not isinstance(value, dict):
            return node
        if origin and origin.text == node.text:
            return node
        key = actual_key(value, "updatedAt")
        if key not in value:
            return node
        if origin and get_at(origin.value, (key,)) != value[key]:
            return node  # The user set the stamp by hand.
        last_unstamped, stamped = self._last.get(case.key, (None, node))
        if last_unstamped is None or last_unstamped.text != node.text:
            stamped = patch(node, {**value, key: now()}, state.case_margin)
        self._last[case.key] = (node, stamped)
        return stamped


def with_saved_stamp(node: Node, saved: Node, stamped: Node, style: Style) -> Node:
    """Give `node`, which is an edit of `saved`, the stamp that `saved` got when it was written.

    Otherwise its older stamp would look like a manual edit when compared with the file.
    """
    if stamped is saved or not isinstance(node.value, dict):
        return node
    value = node.value
    key = actual_key(saved.value, "updatedAt")
    if key not in value or value[key] != saved.value[key]:
        return node
    return patch(node, {**value, key: stamped.value[key]}, Margin(style))
