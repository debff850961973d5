"""What features add to the editor."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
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
        features: list[Feature] = [import_module(name).FEATURE for name in modules]
        self.groups: dict[str, list[Action[Any]]] = {}
        for feature in features:
            if feature.actions:
                self.groups.setdefault(feature.title, []).extend(feature.actions)
        self.actions = [action for group in self.groups.values() for action in group]
        self.tabs = [tab for feature in features for tab in feature.tabs]
        self.services = [service for feature in features for service in feature.services]


def tab_action(tab_id: str, title: str, words: str) -> Action[Session]:
    """An action that shows a tab of the middle pane."""

    def show(session: Session) -> None:
        session.select_in_case(tab=tab_id)
        session.enter("outline")

    return Action(f"{tab_id}_tab", "", title, show, words=words)
