"""The base of every full screen: keys from the keymap, a message line and a clickable footer."""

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
_RIGHT_HINTS = ("find", "run_cases", *_ALWAYS_SHOWN)  # at the footer's right end
_LEFT_SLOTS = {"enter": 15, "esc": 11}  # the keys whose hints come first, and the room for each


class _Hint(NamedTuple):
    action: Action[Any]
    key: str
    item: BarItem
    width: int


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
        self._hints: dict[object, list[_Hint]] = {}
        self._footer_for: object = None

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
        actions = self.keymap.actions(frozenset(self.FOOTER))
        return [action for action in actions if action.can_apply(self.target)]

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
        useful = [hint for hint in self._hints[scope, labels] if hint.action.is_useful(target)]
        width = self.app.size.width
        if (useful, width) != self._footer_for:
            self._footer_for = (useful, width)
            self.footer.show(_arrange(useful, width))

    def _make_hints(self, scope: str, labels: dict[str, str]) -> list[_Hint]:
        by_id = {action.id: action for action in self.keymap.actions(frozenset({scope}))}
        hints = []
        for action in map(by_id.__getitem__, self.FOOTER[scope].split()):
            label = labels.get(action.id, action.hint)
            key = next(iter(self.keymap.keys(action.id, scope)), "")
            if label and self.is_offered(action) and not self.keymap.is_switched_off(action.id):
                item = key_hint(key, label, partial(self._clicked_hint, action))
                hints.append(_Hint(action, key, item, item.width))
        return hints

    def _clicked_hint(self, action: Action[Any]) -> None:
        self.notice.clear()
        self.perform(action)


def _arrange(hints: list[_Hint], width: int) -> list[BarItem]:
    """Lay out as many hints as fit, the first ones first. The main ones have fixed places."""
    waiting = sorted(hints, key=lambda hint: hint.action.id not in _ALWAYS_SHOWN)[:_MOST_HINTS]
    left: list[BarItem] = []
    for key, slot in _LEFT_SLOTS.items():
        if hint := _hint_for_slot(waiting, key, slot):
            waiting.remove(hint)
            left += [hint.item, gap(slot - hint.width)]
        else:
            left.append(gap(slot))

    room = width - sum(item.width for item in left)
    right: dict[str, BarItem] = {}
    for hint in waiting:
        if hint.width > room:
            continue
        room -= hint.width
        if hint.action.id in _RIGHT_HINTS:
            right[hint.action.id] = hint.item
        else:
            left.append(hint.item)
    return [*left, gap(room), *(right[id] for id in _RIGHT_HINTS if id in right)]


def _hint_for_slot(hints: list[_Hint], key: str, slot: int) -> _Hint | None:
    """Find the hint of this key. If there is none, one without a fixed place fills in."""
    for hint in hints:
        if hint.key == key:
            return hint
    for hint in hints:
        has_place = hint.key in _LEFT_SLOTS or hint.action.id in _RIGHT_HINTS
        if not has_place and hint.width <= slot:
            return hint
    return None
