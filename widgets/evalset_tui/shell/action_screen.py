"""The base class of every full screen. It handles keys, the message line and the footer."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar, cast

from textual import events
from textual.screen import Screen

from evalset_tui.shell.actions import Action, HandlerResult
from evalset_tui.shell.jobs import Jobs
from evalset_tui.shell.keymap import Keymap
from evalset_tui.ui.bar import Bar, BarItem, gap, key_hint
from evalset_tui.ui.prose import Notice

Answer = TypeVar("Answer")
_MOST_HINTS = 12
_ALWAYS_SHOWN = ("save", "palette", "help")
# The hints of these actions are at the right end of the footer.
_RIGHT_HINTS = ("find", "run_cases", *_ALWAYS_SHOWN)
# The hints of these keys come first. Each has a fixed number of columns.
_LEFT_SLOTS = {"enter": 15, "esc": 11}


class _FooterHint(NamedTuple):
    action: Action[Any]
    key: str
    item: BarItem
    width: int


class _AppWithMode(Protocol):
    """The part of the app that a screen needs. The app's own class imports this module."""

    read_only: bool


class ActionScreen(Screen[Answer]):
    DEFAULT_CSS = "ActionScreen { layers: base notice; background: $background; }"
    # This lists the ids of the footer's actions for each scope, with the most needed first.
    FOOTER: ClassVar[Mapping[str, str]]
    HELP_INTRO: ClassVar[str] = "Arrows scroll, and tab moves between the parts."

    def __init__(self, keymap: Keymap, jobs: Jobs) -> None:
        super().__init__()
        self.keymap = keymap
        self._jobs = jobs
        self.notice = Notice()
        self.footer = Bar()
        self._hints: dict[object, list[_FooterHint]] = {}  # cached by scope and labels
        self._drawn_footer: object = None  # the hints and the width that the footer shows

    @property
    def scope(self) -> str:
        """The scope that has the focus. By default, it is the first one in `FOOTER`."""
        return next(iter(self.FOOTER))

    @property
    def target(self) -> object:
        """The object that this screen's actions work on."""
        return self

    def press(self, key: str) -> bool:
        """Run the key's action. Return False to leave the key to the focused widget."""
        self.notice.clear()
        action = self.keymap.action_for(key, self.scope, self.target)
        if action is None:
            return False
        self.perform(action)
        return True

    def perform(self, action: Action[Any]) -> None:
        self.attempt(partial(action.run, self.target))

    def attempt(self, handler: Callable[[], HandlerResult]) -> None:
        """Run a handler, show its error if it raises one, and then redraw."""
        self._jobs.call(handler, self.after_action)

    def after_action(self) -> None:
        if self.is_attached:
            self.redraw()

    def close(self, answer: Answer | None = None) -> None:
        if self.is_active:  # a double click must not close the screen below as well
            self.dismiss(answer)

    def commands(self) -> list[Action[Any]]:
        """Return the actions that the palette offers."""
        actions = self.keymap.actions(frozenset(self.FOOTER))
        return [action for action in actions if action.can_apply(self.target)]

    def is_offered(self, action: Action[Any]) -> bool:
        """Return whether the footer and the help may name the action."""
        return not (action.is_edit and cast(_AppWithMode, self.app).read_only)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self.notice and self._jobs.can_cancel:  # the notice offers to cancel
            self._jobs.cancel()

    def redraw(self) -> None:
        self.draw_footer()

    def on_resize(self) -> None:
        self.call_after_refresh(self.redraw)

    def draw_footer(self, labels: tuple[tuple[str, str], ...] = ()) -> None:
        """Show the hints that are useful now. `labels` overrides their texts, by action id."""
        scope, target = self.scope, self.target
        if (scope, labels) not in self._hints:
            self._hints[scope, labels] = self._make_hints(scope, dict(labels))
        useful = [hint for hint in self._hints[scope, labels] if hint.action.is_useful(target)]
        width = self.app.size.width
        if (useful, width) != self._drawn_footer:
            self._drawn_footer = (useful, width)
            self.footer.show(_arrange(useful, width))

    def _make_hints(self, scope: str, labels: dict[str, str]) -> list[_FooterHint]:
        by_id = {action.id: action for action in self.keymap.actions(frozenset({scope}))}
        hints = []
        for action_id in self.FOOTER[scope].split():
            action = by_id[action_id]
            label = labels.get(action_id, action.hint)
            if not label or not self.is_offered(action) or self.keymap.is_switched_off(action_id):
                continue
            keys = self.keymap.keys(action_id, scope)
            key = keys[0] if keys else ""
            item = key_hint(key, label, partial(self._clicked_hint, action))
            hints.append(_FooterHint(action, key, item, item.width))
        return hints

    def _clicked_hint(self, action: Action[Any]) -> None:
        self.notice.clear()
        self.perform(action)


def _arrange(hints: list[_FooterHint], width: int) -> list[BarItem]:
    """Lay out as many hints as fit, in their order. The main hints have fixed places."""
    # The hints that are always shown go first, so that they get room.
    unplaced = sorted(hints, key=lambda hint: hint.action.id not in _ALWAYS_SHOWN)[:_MOST_HINTS]
    left: list[BarItem] = []
    for key, slot_width in _LEFT_SLOTS.items():
        if hint := _hint_for_slot(unplaced, key, slot_width):
            unplaced.remove(hint)
            left += [hint.item, gap(slot_width - hint.width)]
        else:
            left.append(gap(slot_width))

    room = width - sum(item.width for item in left)
    right: dict[str, BarItem] = {}
    for hint in unplaced:
        if hint.width > room:
            continue
        room -= hint.width
        if hint.action.id in _RIGHT_HINTS:
            right[hint.action.id] = hint.item
        else:
            left.append(hint.item)
    right_items = [right[action_id] for action_id in _RIGHT_HINTS if action_id in right]
    return [*left, gap(room), *right_items]


def _hint_for_slot(hints: list[_FooterHint], key: str, slot_width: int) -> _FooterHint | None:
    """Return the key's hint. If it has none, return a hint that fits and has no fixed place."""
    for hint in hints:
        if hint.key == key:
            return hint
    for hint in hints:
        has_place = hint.key in _LEFT_SLOTS or hint.action.id in _RIGHT_HINTS
        if not has_place and hint.width <= slot_width:
            return hint
    return None
