"""The base of every full screen: keys from the keymap, a message line and a clickable footer."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar, Protocol, TypeVar, cast

from textual import events
from textual.screen import Screen

from evalset_tui.shell.actions import Action, HandlerResult
from evalset_tui.shell.jobs import Jobs
from evalset_tui.shell.keymap import Keymap
from evalset_tui.ui.bar import Bar, Item, key_hint
from evalset_tui.ui.prose import Notice

Answer = TypeVar("Answer")
_MOST_HINTS = 12
_LAST_HINTS = ("save", "save_as", "palette", "help", "close_page", "review_close", "quit")


class _Host(Protocol):
    read_only: bool


class ActionScreen(Screen[Answer]):
    DEFAULT_CSS = "ActionScreen { layers: base notice; background: $background; }"
    # For each scope of the screen, the ids of its footer's actions, most needed first.
    FOOTER: ClassVar[Mapping[str, str]]
    HELP_INTRO: ClassVar[str] = "Arrows scroll, and tab moves between the parts."

    def __init__(self, keymap: Keymap, jobs: Jobs) -> None:
        super().__init__()
        self.keymap, self._jobs = keymap, jobs
        self.notice, self.footer = Notice(), Bar()
        self._hints: dict[object, list[tuple[Action[Any], Item, int]]] = {}

    @property
    def scope(self) -> str:
        return next(iter(self.FOOTER))

    @property
    def target(self) -> object:
        """What this screen's actions work on."""
        return self

    def press(self, key: str) -> bool:
        """Run the key's action. False leaves the key to the focused widget."""
        self.notice.clear()
        if action := self.keymap.action_for(key, self.scope, self.target):
            self.perform(action)
        return action is not None

    def perform(self, action: Action[Any]) -> None:
        self.attempt(partial(action.run, self.target))

    def attempt(self, handler: Callable[[], HandlerResult]) -> None:
        self._jobs.call(handler, self.after_action)

    def after_action(self) -> None:
        if self.is_attached:
            self.redraw()

    def close(self, answer: Answer | None = None) -> None:
        if self.is_active:  # a double click must not close the screen below as well
            self.dismiss(answer)

    def commands(self) -> list[Action[Any]]:
        """What the palette offers."""
        return [
            a for a in self.keymap.actions(frozenset(self.FOOTER)) if a.is_available(self.target)
        ]

    def is_offered(self, action: Action[Any]) -> bool:
        """Whether the footer and the help may name it."""
        return not (action.is_edit and cast(_Host, self.app).read_only)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self.notice and self._jobs.can_cancel:  # the notice offers to cancel
            self._jobs.cancel()

    def redraw(self) -> None:
        self.draw_footer()

    def on_resize(self) -> None:
        self.call_after_refresh(self.redraw)

    def draw_footer(self, labels: tuple[tuple[str, str], ...] = ()) -> None:
        """`labels` replace the hints of some actions, by id."""
        scope, target = self.scope, self.target
        if (scope, labels) not in self._hints:
            self._hints[scope, labels] = self._make_hints(scope, dict(labels))
        room, shown = self.app.size.width + 1, []  # the last hint's trailing space may be cut
        for action, item, width in self._hints[scope, labels]:
            if width <= room and action.is_useful(target):
                room -= width
                order = _LAST_HINTS.index(action.id) if action.id in _LAST_HINTS else -1
                shown.append((order, item))
        self.footer.show([item for _, item in sorted(shown[:_MOST_HINTS], key=lambda x: x[0])])

    def _make_hints(
        self, scope: str, labels: dict[str, str]
    ) -> list[tuple[Action[Any], Item, int]]:
        by_id = {action.id: action for action in self.keymap.actions(frozenset({scope}))}
        hints = []
        for action in map(by_id.__getitem__, self.FOOTER[scope].split()):
            label = labels.get(action.id, action.hint)
            key = next(iter(self.keymap.keys(action.id, scope)), "")
            if label and (key or action.keys == "") and self.is_offered(action):
                item = key_hint(key, label, partial(self._clicked_hint, action))
                hints.append((action, item, item.width))
        return hints

    def _clicked_hint(self, action: Action[Any]) -> None:
        self.notice.clear()
        self.perform(action)
