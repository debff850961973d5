"""The help dialog. It lists the keys for where the focus is, and searches every command."""

from collections.abc import Mapping, Sequence
from itertools import chain, islice
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from evalset._base.styled import Paragraph
from evalset_tui.features.help.menus import UNLISTED
from evalset_tui.features.help.search import matches
from evalset_tui.shell.action_screen import ActionScreen
from evalset_tui.shell.actions import Action
from evalset_tui.shell.jobs import CANCEL_JOB
from evalset_tui.shell.session import Host
from evalset_tui.ui.dialogs.dialog import Dialog
from evalset_tui.ui.dialogs.paragraphs import Paragraphs, key_list
from evalset_tui.ui.line_input import LineInput

_MOST_FIRST = 12
_PLACES = {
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
    KeyHelp.dialog.-filtered Paragraphs { height: 1fr; max-height: 100%; margin: 1 0 0 0; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,f1", "cancel", show=False, priority=True),
        Binding("up", "scroll(-1)", show=False, priority=True),
        Binding("down", "scroll(1)", show=False, priority=True),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
    ]

    def __init__(self, app: Host, screen: ActionScreen[Any]) -> None:
        super().__init__("Keys", "pgdn more · pgup back · esc close", wide=True)
        self.add_class("-filtered")
        self._keymap = app.keymap
        self._scope = screen.scope
        self._actions = self._searchable_actions(screen)
        self._overview = self._make_overview(screen)
        self._query = LineInput(placeholder="type to search every command")
        self._text = Paragraphs(self._overview)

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

    def _make_overview(self, screen: ActionScreen[Any]) -> list[Paragraph]:
        """Return the text that is shown before the user searches."""
        keymap, scope, target = self._keymap, self._scope, screen.target
        here = []
        for action in keymap.actions(frozenset({scope})):
            if action in self._actions and keymap.working_keys(action, scope, target):
                here.append(action)
        first = self._most_useful(screen, here)
        rest = [action for action in here if action not in first and action.can_apply(target)]

        title = _PLACES.get(scope, "On this page")
        text = self._listing({title: first, "Other keys that work here": rest})
        text.insert(len(first) + 1, Paragraph(screen.HELP_INTRO, "muted"))
        advice = f"Type to search all keys. {keymap.key('palette', scope)} lists the commands."
        return [*text, Paragraph(), Paragraph(advice, "muted")]

    def _most_useful(self, screen: ActionScreen[Any], here: list[Action[Any]]) -> list[Action[Any]]:
        """Pick the actions of the footer, and then others that work in the fewest places."""
        footer_ids = screen.FOOTER[self._scope].split()
        ranked = [action_id for action_id in footer_ids if action_id not in ("help", "quit")]

        def need(action: Action[Any]) -> tuple[int, int]:
            if action.id not in ranked:
                return 2, len(action.scopes)
            if not action.is_useful(screen.target):
                return 1, -len(action.scopes)  # such as undo, before there is anything to undo
            return 0, ranked.index(action.id)

        most_needed = sorted(here, key=need)[:_MOST_FIRST]
        return sorted(most_needed, key=lambda action: len(action.scopes))

    def _keys(self, action: Action[Any]) -> list[str]:
        return self._keymap.keys(action.id, self._scope) or self._keymap.keys(action.id)

    def _listing(self, sections: Mapping[str, Sequence[Action[Any]]]) -> list[Paragraph]:
        # All sections go into one list of keys, so that their columns line up.
        actions = chain.from_iterable(sections.values())
        keys_and_titles = [
            (self._keys(action) or ["(palette)"], action.title) for action in actions
        ]
        entries = iter(key_list(keys_and_titles))
        text: list[Paragraph] = []
        for title, section in sections.items():
            if not section:
                continue
            if text:
                text.append(Paragraph())
            text.append(Paragraph(title, "heading"))
            text.extend(islice(entries, len(section)))
        return text

    def on_input_changed(self) -> None:
        query = self._query.value.strip()
        if query == "?":  # the key that opened the help closes it
            self.action_cancel()
        elif not query:
            self._text.show(self._overview)
        else:
            self._text.show(self._search(query))

    def _search(self, query: str) -> list[Paragraph]:
        found = [*self._with_key(query), *matches(query, self._actions)]
        if not found:
            return [Paragraph("Nothing matches.", "muted")]
        return self._listing({"Matches": list(dict.fromkeys(found))})

    def _with_key(self, key: str) -> list[Action[Any]]:
        return [action for action in self._actions if key in self._keymap.keys(action.id)]

    def action_scroll(self, lines: int) -> None:
        self._text.jump(self._text.top + lines)

    def action_page(self, direction: int) -> None:
        self._text.turn_page(direction)
