"""The help: the keys for where the focus is, and a search of every command."""

from collections.abc import Mapping, Sequence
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
    # A fixed height, or the frame would jump with every letter.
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
        self._keymap, self._scope = app.keymap, screen.scope
        everywhere = [*app.keymap.actions(frozenset(screen.FOOTER)), CANCEL_JOB]
        reachable = [each for each in everywhere if self._keys(each) or each.id not in UNLISTED]
        self._actions = [action for action in reachable if screen.is_offered(action)]
        here = [
            action
            for action in app.keymap.actions(frozenset({self._scope}))
            if action in self._actions
            and app.keymap.working_keys(action, self._scope, screen.target)
        ]
        first = self._most_useful(screen, here)
        sections = {_PLACES.get(screen.scope, "On this page"): first}
        rest = [
            action for action in here if action not in first and action.can_apply(screen.target)
        ]
        sections["Other keys that work here"] = rest
        palette = app.keymap.key("palette", screen.scope)
        self._overview = self._listing(sections)
        self._overview.insert(len(first) + 1, Paragraph(screen.HELP_INTRO, "muted"))
        self._overview += [
            Paragraph(),
            Paragraph(f"Type to search all keys. {palette} lists the commands.", "muted"),
        ]
        self._query = LineInput(placeholder="type to search every command")
        self._text = Paragraphs(self._overview)

    def contents(self) -> ComposeResult:
        yield from (self._query, self._text)

    def _most_useful(self, screen: ActionScreen[Any], here: list[Action[Any]]) -> list[Action[Any]]:
        """Those that the footer ranks for this place, then the others that work only here."""
        ranked = [id for id in screen.FOOTER[self._scope].split() if id not in ("help", "quit")]

        def need(action: Action[Any]) -> tuple[int, int]:
            if action.id not in ranked:
                return 2, len(action.scopes)
            if not action.is_useful(screen.target):
                return 1, -len(action.scopes)  # such as undo, before there is anything to undo
            return 0, ranked.index(action.id)

        return sorted(sorted(here, key=need)[:_MOST_FIRST], key=lambda action: len(action.scopes))

    def _keys(self, action: Action[Any]) -> list[str]:
        return self._keymap.keys(action.id, self._scope) or self._keymap.keys(action.id)

    def _listing(self, sections: Mapping[str, Sequence[Action[Any]]]) -> list[Paragraph]:
        actions = [action for section in sections.values() for action in section]
        entries = iter(
            key_list([(self._keys(each) or ["(palette)"], each.title) for each in actions])
        )
        text = []
        for title, section in sections.items():
            if section:
                text += [
                    Paragraph(),
                    Paragraph(title, "heading"),
                    *(next(entries) for _ in section),
                ]
        return text[1:]

    def on_input_changed(self) -> None:
        query = self._query.value.strip()
        if query == "?":  # the key that opened the help closes it
            self.action_cancel()
        elif not query:
            self._text.show(self._overview)
        elif found := [*self._with_key(query), *matches(query, self._actions)]:
            self._text.show(self._listing({"Matches": list(dict.fromkeys(found))}))
        else:
            self._text.show([Paragraph("Nothing matches.", "muted")])

    def _with_key(self, key: str) -> list[Action[Any]]:
        return [action for action in self._actions if key in self._keymap.keys(action.id)]

    def action_scroll(self, lines: int) -> None:
        self._text.jump(self._text.top + lines)

    def action_page(self, direction: int) -> None:
        self._text.turn_page(direction)
