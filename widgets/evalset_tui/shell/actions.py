"""Things that the user can ask for, by a key, the palette or the footer."""

from collections.abc import Awaitable, Callable
from typing import Generic, NamedTuple, TypeAlias, TypeVar

# What an action works on: the `Session` in the editor, and the screen itself elsewhere.
Target = TypeVar("Target")
# A handler may be async, to ask questions. An `EvalSetError` that it raises is shown to the user.
HandlerResult: TypeAlias = Awaitable[None] | None

# The editor's scopes: where the focus must be for a key to count. Other screens add their own.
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
    id: str  # its name in the settings, so it never changes
    # Separated by spaces. None: those of the other action with this id. A printable key never
    # counts while text is being typed.
    keys: str | None
    title: str
    run: Callable[[Target], HandlerResult]
    scopes: frozenset[str] = PANES
    hint: str = ""  # its name in the footer, if it is shown there; without a key it is a button
    available: Callable[[Target], object] | None = None
    useful: Callable[[Target], object] | None = None  # if false, the key works but has no hint
    # If false, neither the palette nor the footer offers it. Its key still runs it, to say why not.
    applies: Callable[[Target], object] | None = None
    words: str = ""  # what else users call it, separated by commas: the palette and help search it
    # Actions on different screens may share a key only if they are one idea. They then have one id,
    # or one meaning, such as "close".
    meaning: str = ""
    is_edit: bool = False  # it changes the set or a file, so read-only mode does not offer it
    is_destructive: bool = False  # it removes, overwrites or sends: never a loose match's first

    def is_available(self, target: Target) -> bool:
        return self.available is None or bool(self.available(target))

    def can_apply(self, target: Target) -> bool:
        return self.is_available(target) and (self.applies is None or bool(self.applies(target)))

    def is_useful(self, target: Target) -> bool:
        return self.can_apply(target) and (self.useful is None or bool(self.useful(target)))
