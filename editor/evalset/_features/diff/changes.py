"""The result of a comparison: rows with two sides, some of which are changes."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, NoReturn, TypeAlias

from evalset._base.errors import EvalSetError
from evalset._json.parse import parse
from evalset._json.style import INLINE, PRETTY
from evalset._json.values import ABSENT, Json, JsonPath
from evalset._json.write import write
from evalset._model.equivalence import DATA, Zone, canonical, fingerprint
from evalset._model.expectations import CASE_ITSELF

ChangeKind: TypeAlias = Literal["added", "removed", "changed", "renamed", "moved"]
Revert: TypeAlias = Callable[[Json], Json]

INPUT = DATA._replace(is_input=True)  # data that the agent receives
SECTIONS = {
    "set": "set",
    "case": "case",
    "history": "history",
    "prompt": "prompt",
    "inputs": "inputs",
    "response": "expected response",
    "output": "expected output",
    "behavior": "expected behaviour",
    "criteria": "criteria",
    "simulation": "simulation",
    "other": "other keys",
    "evaluator": "evaluator file",
    "file": "file",
}
_LONGEST_INLINE = 72
_JSON_START = re.compile(r'\s*([-\d"\[{]|true|false|null|NaN|Infinity)')


class Entry(NamedTuple):
    """One labelled value of a transcript."""

    label: str
    value: Json
    tone: str = "key"  # or "user", "agent", "tool"
    depth: int = 0
    is_prose: bool = False
    zone: Zone = DATA

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.value, self.zone)

    def text(self, multiline: bool = False) -> str:
        """Write the value so that equal values give the same text.

        With `multiline`, even short JSON takes a line for each key.
        """
        value = self.value
        if isinstance(value, str) and (self.is_prose or not _reads_as_json(value)):
            return value
        value = canonical(value, self.zone)
        inline = write(value, INLINE)
        if multiline or len(inline) > _LONGEST_INLINE:
            return write(value, PRETTY)
        return inline


def _reads_as_json(text: str) -> bool:
    """Tell whether a text is blank or valid JSON. It then gets quotes, so "1" differs from 1."""
    if not _JSON_START.match(text):  # This is a shortcut, because a failed parse is slow.
        return not text.strip()
    try:
        parse(text)
    except EvalSetError:
        return False
    return True


class Place(NamedTuple):
    """Where a value is, in the words that users see."""

    section: str  # a key of SECTIONS
    turn: int | None = None  # counted from 1 through the section
    field: str = ""
    owners: tuple[str, ...] = ()  # evaluator ids, if the change does not apply to all of them

    def at(self, field: str) -> Place:
        """Return the place of a field inside this place."""
        return self._replace(field=f"{self.field} {field}".strip())

    @property
    def heading(self) -> str:
        title = SECTIONS[self.section]
        if not self.owners:
            return title
        names = ("the case itself" if owner == CASE_ITSELF else owner for owner in self.owners)
        return f"{title} (for {', '.join(names)})"

    def __str__(self) -> str:
        parts = []
        if self.section not in ("set", "case"):
            parts.append(self.heading)
        if self.turn and self.section != "prompt":
            parts.append(f"turn {self.turn}")
        if self.field:
            parts.append(self.field)
        return ", ".join(parts) or self.heading


class Change(NamedTuple):
    kind: ChangeKind
    place: Place
    before: Json  # or ABSENT
    after: Json
    path: JsonPath | None = None  # where to edit, in the later version
    revert: Revert | None = None  # takes the later case or header, and undoes this change

    def __str__(self) -> str:
        return self.kind if self.kind in ("renamed", "moved") else f"{self.place}: {self.kind}"


class Row(NamedTuple):
    """What both versions have at one place. `change` is None if they mean the same."""

    place: Place
    before: Sequence[Entry]
    after: Sequence[Entry]
    change: Change | None = None

    def texts(self) -> tuple[list[str], list[str]]:
        """Write each side's entries, laid out alike so that they can be compared."""
        old = [entry.text() for entry in self.before]
        new = [entry.text() for entry in self.after]
        # If only one side needs several lines, write both that way.
        if len(old) == len(new) == 1 and ("\n" in old[0]) != ("\n" in new[0]):
            return [self.before[0].text(multiline=True)], [self.after[0].text(multiline=True)]
        return old, new


def kind_of_change(before: Json, after: Json) -> ChangeKind:
    if before is ABSENT:
        return "added"
    if after is ABSENT:
        return "removed"
    return "changed"


def cannot_revert(_: Json = None) -> NoReturn:
    """Raise an error. The unused argument lets this function serve as a `Revert`."""
    raise EvalSetError("This can't be reverted: the set's format can't store the old value.")
