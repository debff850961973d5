"""Helpers for both directions of conversion."""

from collections.abc import Callable, Collection
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from evalset._base.memo import Memo
from evalset._json.values import Json, JsonObject, is_blank
from evalset._model.case_view import Turn
from evalset._model.dialect import Dialect, unknown_key_losses
from evalset._model.equivalence import equal
from evalset._model.keys import actual_key, snake_case, surrogate_keys
from evalset._model.messages import Remark
from evalset._model.stamps import Stamps


class Converted(NamedTuple):
    value: JsonObject
    losses: list[Remark]  # with paths in the original


class Rewrite:
    """An object being converted. Keys that are not removed keep their order."""

    def __init__(self, original: JsonObject) -> None:
        self.original = original
        self.losses: list[Remark] = []
        self._replacements: dict[str, JsonObject] = {}
        self._added: JsonObject = {}

    def lose(self, key: str, message: str) -> None:
        self.losses.append(Remark((actual_key(self.original, key),), message))

    def lose_unknown_keys(self, key: str, known: Collection[str]) -> None:
        """Record a loss for each other key of the object under `key`."""
        key = actual_key(self.original, key)
        self.losses += unknown_key_losses(self.original[key], known, (key,))

    def take(self, key: str) -> Json:
        """Remove a key in both its spellings, and return the value that the SDK would use."""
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
        """Remove a key, and record a loss unless its value is blank."""
        if not is_blank(self.take(key)):
            self.lose(key, message)

    def drop_surrogate_keys(self) -> None:
        """For an object whose unknown keys the SDK drops in one format and reads in the other."""
        for key in surrogate_keys(self.original):
            self.drop(key, "the SDK would refuse a key with half a character (a lone surrogate)")

    def put(self, key: str, value: Json, *in_place_of: str) -> None:
        """Set a key at its old position, else at that of a removed key, else at the end."""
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
        return Converted(value | self._added, self.losses)


def translate(
    name: str,
    turns: list[Turn],
    target: Dialect,
    stamps: Callable[[int], Stamps],
    memo: Memo,
    context: object = None,
) -> tuple[list[JsonObject], list[Remark]]:
    """The messages in the other format, and the losses."""

    def convert(position: int, turn: Turn) -> tuple[JsonObject, list[Remark]]:
        section, message, losses = turn.section, turn.message, []
        for loss in turn.dialect.losses(turn.raw, section, message):
            losses.append(Remark((*turn.path, *loss.path), loss.message))
        return target.build(message, section, stamps(position)), losses

    results = memo.each((name, target), turns, convert, context)
    return list(map(itemgetter(0), results)), list(chain(*map(itemgetter(1), results)))
