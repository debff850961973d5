"""Collects the actions, tabs and services that features add to the editor."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from itertools import chain
from typing import Any, NamedTuple

from evalset_tui.shell.actions import Action
from evalset_tui.shell.session import Session, Tab


class Feature(NamedTuple):
    """A feature's module has one of these, named `FEATURE`."""

    title: str = ""  # the heading of its actions in the help
    actions: Sequence[Action[Any]] = ()
    tabs: Sequence[Tab] = ()
    # Each is created once for a newly opened set. It adds notes, badges, statuses or watchers.
    services: Sequence[Callable[[Session], object]] = ()


class Registry:
    def __init__(self, modules: Iterable[str]) -> None:
        self.groups: dict[str, list[Action[Any]]] = {}  # the actions, by heading
        self.tabs: list[Tab] = []
        self.services: list[Callable[[Session], object]] = []
        for name in modules:
            feature: Feature = import_module(name).FEATURE
            if feature.actions:
                self.groups.setdefault(feature.title, []).extend(feature.actions)
            self.tabs.extend(feature.tabs)
            self.services.extend(feature.services)
        self.actions = list(chain.from_iterable(self.groups.values()))


def tab_action(tab_id: str, title: str, words: str) -> Action[Session]:
    """Return an action that shows a tab of the middle pane."""

    def show(session: Session) -> None:
        session.select_in_case(tab=tab_id)
        session.enter("outline")

    return Action(f"{tab_id}_tab", "", title, show, words=words)
