"""What both directions of conversion share."""

from collections.abc import Callable
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from evalset._base.memo import Memo
from evalset._json.values import Json, JsonObject, is_blank
from evalset._model.case_view import Turn
from evalset._model.dialect import Dialect
from evalset._model.equivalence import equal
from evalset._model.keys import actual_key, snake_case, surrogate_keys
from evalset._model.messages import Remark
from evalset._model.stamps import Stamps


class Converted(NamedTuple):
    value: JsonObject
    losses: list[Remark]  # with paths in the original


class Rewrite:
    """An object being converted. Keys that are not taken out stay, in their order."""

    def __init__(self, original: JsonObject) -> None:
        self.original = original
        self.losses: list[Remark] = []
        self._replacements: dict[str, JsonObject] = {}
        self._added: JsonObject = {}

    def lose(self, key: str, message: str) -> None:
        self.losses.append(Remark((actual_key(self.original, key),), message))

    def take(self, key: str) -> Json:
        """Take out a key, in both its spellings, and return the value that counts."""
        original, other = self.original, snake_case(key)
        if key not in original:
            key = other
        elif other != key and other in original and other not in self._replacements:
            self._replacements[other] = {}
            if not is_blank(original[other]) and not equal(original[other], original[key]):
                self.losses.append(Remark((other,), f'"{other}" is overridden by "{key}"'))
        if key in original:
            self._replacements.setdefault(key, {})
        return original.get(key)

    def drop(self, key: str, message: str) -> None:
        """Take out a key that cannot stay. That is a loss unless it is blank."""
        if not is_blank(self.take(key)):
            self.lose(key, message)

    def drop_surrogate_keys(self) -> None:
        """For an object whose unknown keys the SDK drops in one format and reads in the other."""
        for key in surrogate_keys(self.original):
            self.drop(key, "the SDK would refuse a key that holds half a character")

    def put(self, key: str, value: Json, *in_place_of: str) -> None:
        """Set a key where it, or else the first of some taken keys, stood; failing that, last."""
        self.take(key)
        for anchor in (key, *in_place_of):
            if (anchor := actual_key(self.original, anchor)) in self._replacements:
                self._replacements[anchor][key] = value
                return
        self._added[key] = value

    def done(self) -> Converted:
        value: JsonObject = {}
        for key, item in self.original.items():
            if key in self._replacements:
                value.update(self._replacements[key])
            else:
                value[key] = item
        value.update(self._added)
        return Converted(value, self.losses)


def translate(
    name: str,
    turns: list[Turn],
    target: Dialect,
    stamps: Callable[[int], Stamps],
    memo: Memo,
    context: object = None,
) -> tuple[list[JsonObject], list[Remark]]:
    """The messages in the other format's spelling, and what that loses."""

    def one(position: int, turn: Turn) -> tuple[JsonObject, list[Remark]]:
        losses = [
            Remark((*turn.path, *loss.path), loss.message)
            for loss in turn.dialect.losses(turn.raw, turn.section, turn.message)
        ]
        return target.build(turn.message, turn.section, stamps(position)), losses

    results = memo.each((name, target), turns, one, context)
    return list(map(itemgetter(0), results)), list(chain(*map(itemgetter(1), results)))
