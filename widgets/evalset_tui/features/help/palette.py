"""The command palette. It lists recent commands and then every group, or a query's matches."""

from collections.abc import Sequence
from typing import Any

from evalset_tui.features.help.menus import PaletteEntry, own_entry
from evalset_tui.features.help.search import matches_equally, safe_matches
from evalset_tui.shell.actions import PANES, Action
from evalset_tui.shell.session import SessionApp
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import signed_paragraph

_MOST_RECENT = 5


class Palette(Choose[PaletteEntry]):
    def __init__(
        self,
        app: SessionApp,
        scope: str,
        entries: Sequence[PaletteEntry],
        recent_ids: Sequence[str],
        note: str,
    ) -> None:
        self._host = app
        self._entry_of: dict[Action[Any], PaletteEntry] = {}
        for entry in entries:
            for action in entry.actions:
                self._entry_of[action] = entry
        # Enter runs the first line, so destructive commands are left out of the recent ones.
        by_id = {action.id: action for action in self._entry_of}
        recent = [by_id[action_id] for action_id in recent_ids if action_id in by_id]
        recent = [action for action in recent if not action.is_destructive]
        self._grouped = self._by_group(entries, recent)

        # A query is matched with these actions. Equal matches are listed in this order.
        here = [action for action in self._entry_of if scope in action.scopes]
        self._searched = list(dict.fromkeys([*recent, *here, *self._entry_of]))  # no duplicates
        for entry in entries:
            if entry.action is None:
                # A menu has no action, so this one lets a query find the menu's title.
                placeholder: Action[Any] = Action(
                    id=entry.title, keys="", title=entry.title, run=lambda _: None
                )
                self._entry_of[placeholder] = entry
                self._searched.append(placeholder)

        body = [signed_paragraph(note, "warning")] if note else []
        hint = "type what you want to do, such as migrate, export or dark"
        super().__init__("Commands", self._grouped, body, filter_hint=hint)

    def _by_group(
        self, entries: Sequence[PaletteEntry], recent: Sequence[Action[Any]]
    ) -> list[Option[PaletteEntry]]:
        # Several recent actions can share an entry, which is listed only once.
        latest = list(dict.fromkeys(self._entry_of[action] for action in recent))[:_MOST_RECENT]
        others = [entry for entry in entries if entry not in latest]
        others.sort(key=lambda entry: bool(entry.action and entry.action.is_destructive))
        groups = {"Recent": latest}
        for title, actions in self._host.groups.items():
            groups[title] = [entry for entry in others if entry.actions[0] in actions]
        options = []
        for title, group in groups.items():
            if group:
                options.append(Option(title, group[0], is_heading=True))
                options += [entry_option(self._host, entry) for entry in group]
        return options

    def matching(self, query: str) -> Sequence[Option[PaletteEntry]]:
        """Return a line for each matching entry.

        If one command of a menu matches better than the others, the line is for that command.
        """
        if not query.strip():
            return self._grouped
        found: dict[PaletteEntry, list[Action[Any]]] = {}
        for action in safe_matches(query, self._searched):
            found.setdefault(self._entry_of[action], []).append(action)
        options = []
        for entry, (best, *others) in found.items():
            has_one_best = not others or not matches_equally(query, best, others[0])
            line = own_entry(best) if has_one_best and best in entry.members else entry
            options.append(entry_option(self._host, line))
        return options


def entry_option(app: SessionApp, entry: PaletteEntry) -> Option[PaletteEntry]:
    if app.read_only and all(action.is_edit for action in entry.actions):
        return Option(entry.title, entry, detail="off: read-only")
    keys = []
    if action := entry.action:
        # An action can have several scopes. `min` always picks the same one of them.
        if panes := action.scopes & PANES:
            keys = app.keymap.working_keys(action, min(panes), app.session)
        else:
            keys = app.keymap.keys(action.id, min(action.scopes))
    return Option(entry.title, entry, detail="  ".join(keys))


def menu_of(app: SessionApp, entry: PaletteEntry) -> Choose[PaletteEntry]:
    """Return an entry's menu. Enter runs the first line, so destructive commands are last."""
    members = sorted(entry.members, key=lambda action: action.is_destructive)
    options = [entry_option(app, own_entry(action)) for action in members]
    return Choose(entry.title.rstrip("…"), options)
