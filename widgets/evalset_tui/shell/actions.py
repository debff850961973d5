"""An action is something that the user can ask for with a key, the palette or the footer."""

from collections.abc import Awaitable, Callable
from typing import Generic, NamedTuple, TypeAlias, TypeVar

# An action's target is the `Session` in the editor. On other screens it is the screen itself.
Target = TypeVar("Target")
# A handler may be async, to ask questions. An `EvalSetError` that it raises is shown to the user.
HandlerResult: TypeAlias = Awaitable[None] | None

# A scope says where the focus must be for a key to work. Other screens add their own scopes.
CASES = frozenset({"cases"})
OUTLINE = frozenset({"outline"})
PREVIEW = frozenset({"preview"})
FIELD = frozenset({"field"})
FILTER = frozenset({"filter"})
FIND = frozenset({"find"})
PANES = CASES | OUTLINE | PREVIEW
EDITOR = PANES | FIELD | FILTER | FIND
JOB = frozenset({"job"})  # while the user waits for slow work
OTHER_SCREENS = frozenset({"*"})  # every screen but the editor; a screen's own keys come first


class Action(NamedTuple, Generic[Target]):
    """One entry in the table that the keymap, the footer, the palette and the help all read."""

    id: str  # Users write it in their settings, so it never changes.
    # The default keys, separated by spaces. With None, the action shares the keys of another action
    # that has the same id. A printable key never runs an action while text is being typed.
    keys: str | None
    title: str
    run: Callable[[Target], HandlerResult]
    scopes: frozenset[str] = PANES
    hint: str = ""  # This is its name in the footer. Without a key, it is a button there.
    # When `available` returns false, the action cannot run at all.
    available: Callable[[Target], object] | None = None
    # When `useful` returns false, the key works, but the footer shows no hint.
    useful: Callable[[Target], object] | None = None
    # When `applies` returns false, neither the palette nor the footer offers the action. Its key
    # still runs it, so that it can say why it does not apply.
    applies: Callable[[Target], object] | None = None
    words: str = ""  # The palette and the help also search these names, separated by commas.
    # Actions on different screens may share a key only if they have the same id, or the same
    # `meaning`, such as "close".
    meaning: str = ""
    is_edit: bool = False  # It changes the set or a file, so read-only mode does not offer it.
    # It removes, overwrites or sends something, so an inexact search never lists it first.
    is_destructive: bool = False

    def is_available(self, target: Target) -> bool:
        return self.available is None or bool(self.available(target))

    def can_apply(self, target: Target) -> bool:
        return self.is_available(target) and (self.applies is None or bool(self.applies(target)))

    def is_useful(self, target: Target) -> bool:
        return self.can_apply(target) and (self.useful is None or bool(self.useful(target)))
