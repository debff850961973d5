"""The command palette: recent commands and then every group, or the matches of a query."""

from collections.abc import Sequence
from typing import Any

from evalset_tui.features.help.search import safe_matches
from evalset_tui.shell.action_screen import ActionScreen
from evalset_tui.shell.actions import Action
from evalset_tui.shell.session import Host
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import signed_paragraph

_MOST_RECENT = 5


class Palette(Choose[Action[Any]]):
    def __init__(
        self, app: Host, screen: ActionScreen[Any], recent_ids: Sequence[str], note: str
    ) -> None:
        self._host = app
        commands = [action for action in screen.commands() if action.id != "palette"]
        by_id = {action.id: action for action in commands}
        # Enter runs the first line, so that is never a destructive command.
        recent = [by_id[id] for id in recent_ids if id in by_id and not by_id[id].is_destructive]
        groups = {"Recent": recent[:_MOST_RECENT]}
        for title, group in app.groups.items():
            offered = [action for action in group if action in commands]
            groups[title] = sorted(offered, key=lambda action: action.is_destructive)
        self._grouped = [
            option
            for title, group in groups.items()
            for option in self._options_under(title, group)
        ]
        # The order among equal matches.
        here = [action for action in commands if screen.scope in action.scopes]
        self._commands = list(dict.fromkeys([*recent, *here, *commands]))
        body = [signed_paragraph(note, "warning")] if note else []
        hint = "type what you want to do, such as migrate, export or dark"
        super().__init__("Commands", self._grouped, body, filter_hint=hint)

    def matching(self, query: str) -> Sequence[Option[Action[Any]]]:
        if not query.strip():
            return self._grouped
        return [self._option(action) for action in safe_matches(query, self._commands)]

    def _options_under(self, title: str, group: list[Action[Any]]) -> list[Option[Action[Any]]]:
        heading = [Option(title, group[0], is_heading=True)] if group else []
        return [*heading, *map(self._option, group)]

    def _option(self, action: Action[Any]) -> Option[Action[Any]]:
        if action.is_edit and self._host.read_only:
            return Option(action.title, action, detail="off: read-only")
        return Option(action.title, action, detail="  ".join(self._host.keymap.keys(action.id)))
