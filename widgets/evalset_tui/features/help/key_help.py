"""The help dialog. It lists the keys for where the focus is, and searches every command."""

from collections.abc import Sequence
from typing import Any, ClassVar

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset_tui.features.help.menus import UNLISTED
from evalset_tui.features.help.search import matches
from evalset_tui.shell.action_screen import ActionScreen
from evalset_tui.shell.actions import Action
from evalset_tui.shell.jobs import CANCEL_JOB
from evalset_tui.shell.session import SessionApp
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.line_input import LineInput
from evalset_tui.ui.tables import TableView

_MOST_IN_FIRST_SECTION = 12
_WIDEST_KEYS = 20
_TITLE_BY_SCOPE = {
    "cases": "In the list of cases",
    "outline": "In the case",
    "preview": "In the preview",
    "field": "While you type",
    "find": "In the find box",
    "filter": "In the filter",
}


class KeyHelp(Dialog[None]):
    # The height is fixed, so that the frame does not jump with every letter.
    CSS = """
    KeyHelp.dialog.-filtered > .frame { height: 90vh; }
    KeyHelp.dialog.-filtered TableView { height: 1fr; max-height: 100%; margin: 1 0 0 0; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,f1", "cancel", show=False, priority=True),
        Binding("up", "scroll(-1)", show=False, priority=True),
        Binding("down", "scroll(1)", show=False, priority=True),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
    ]

    def __init__(self, app: SessionApp, screen: ActionScreen[Any]) -> None:
        super().__init__("Keys", "pgdn more · pgup back · esc close", wide=True)
        self.add_class("-filtered")
        self._keymap = app.keymap
        self._scope = screen.scope
        self._actions = self._searchable_actions(screen)
        self._overview = self._make_overview(screen)
        self._query = LineInput(placeholder="type to search every command")
        self._text = TableView(self._overview)

    def contents(self) -> ComposeResult:
        yield from (self._query, self._text)

    def _searchable_actions(self, screen: ActionScreen[Any]) -> list[Action[Any]]:
        """Return the screen's actions that a key or the palette can reach."""
        actions = []
        for action in [*self._keymap.actions(frozenset(screen.FOOTER)), CANCEL_JOB]:
            is_reachable = self._keys(action) or action.id not in UNLISTED
            if is_reachable and screen.is_offered(action):
                actions.append(action)
        return actions

    def _make_overview(self, screen: ActionScreen[Any]) -> RenderableType:
        """Return the text that is shown before the user searches."""
        keymap, scope, target = self._keymap, self._scope, screen.target
        here = []
        for action in keymap.actions(frozenset({scope})):
            if action in self._actions and keymap.working_keys(action, scope, target):
                here.append(action)
        first = self._most_useful(screen, here)
        rest = [action for action in here if action not in first and action.can_apply(target)]

        keys_width = self._keys_width([*first, *rest])
        parts: list[RenderableType] = []
        if first:
            parts.append(
                self._section(_TITLE_BY_SCOPE.get(scope, "On this page"), first, keys_width)
            )
        parts.append(Text(screen.HELP_INTRO, "muted"))
        if rest:
            parts += [Text(), self._section("Other keys that work here", rest, keys_width)]
        advice = f"Type to search all keys. {keymap.key('palette', scope)} lists the commands."
        return Group(*parts, Text(), Text(advice, "muted"))

    def _most_useful(self, screen: ActionScreen[Any], here: list[Action[Any]]) -> list[Action[Any]]:
        """Pick the actions of the footer, and then others that work in the fewest places."""
        footer_ids = screen.FOOTER[self._scope].split()
        ranked = [action_id for action_id in footer_ids if action_id not in ("help", "quit")]

        def priority(action: Action[Any]) -> tuple[int, int]:
            """Return a sort key: useful footer actions, other footer actions, and then the rest."""
            if action.id not in ranked:
                return 2, len(action.scopes)
            if not action.is_useful(screen.target):
                return 1, -len(action.scopes)  # such as undo, before there is anything to undo
            return 0, ranked.index(action.id)

        most_needed = sorted(here, key=priority)[:_MOST_IN_FIRST_SECTION]
        return sorted(most_needed, key=lambda action: len(action.scopes))

    def _keys(self, action: Action[Any]) -> list[str]:
        return self._keymap.keys(action.id, self._scope) or self._keymap.keys(action.id)

    def _keys_text(self, action: Action[Any]) -> str:
        return "  ".join(self._keys(action)) or "(palette)"

    def _keys_width(self, actions: Sequence[Action[Any]]) -> int:
        """Choose one width for the keys of several sections, so that their columns line up."""
        widest = max((cell_len(self._keys_text(action)) for action in actions), default=1)
        return min(widest, _WIDEST_KEYS)

    def _section(self, title: str, actions: Sequence[Action[Any]], keys_width: int) -> Group:
        table = Table.grid(padding=(0, 2, 0, 0))
        table.add_column(width=keys_width, overflow="fold")
        table.add_column()
        for action in actions:
            table.add_row(Text(self._keys_text(action), "hotkey"), Text(action.title))
        return Group(Text(title, "heading"), table)

    def on_input_changed(self) -> None:
        query = self._query.value.strip()
        if query == "?":  # the key that opened the help closes it
            self.action_cancel()
        elif not query:
            self._text.show(self._overview)
        else:
            self._text.show(self._search(query))

    def _search(self, query: str) -> RenderableType:
        found = self._with_key(query)
        found += [action for action in matches(query, self._actions) if action not in found]
        if not found:
            return Text("Nothing matches.", "muted")
        return self._section("Matches", found, self._keys_width(found))

    def _with_key(self, key: str) -> list[Action[Any]]:
        return [action for action in self._actions if key in self._keymap.keys(action.id)]

    def action_scroll(self, lines: int) -> None:
        self._text.jump(self._text.top + lines)

    def action_page(self, direction: int) -> None:
        self._text.turn_page(direction)
