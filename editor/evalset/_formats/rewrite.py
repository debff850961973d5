"""Rewrites a header or a case key by key, and collects what is lost on the way."""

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
    losses: list[Remark]  # Their paths are places in the original.


def _no_stamps(position: int) -> Stamps:
    """Return stamps for a message that has no ids and dates: a legacy one, or an expected one."""
    return Stamps(ids=iter(()), time="")


class Rewrite:
    """An object that is being converted. The keys that are not removed keep their order.

    Give every key in camel case. The methods also find it in snake case, as the SDK does.
    """

    def __init__(self, original: JsonObject) -> None:
        self.original = original
        self.losses: list[Remark] = []
        # For each removed key, this has the keys and values that take its position.
        self._replacements: dict[str, JsonObject] = {}
        self._appended: JsonObject = {}

    def lose(self, key: str, message: str) -> None:
        """Record a loss at a key. This does not remove the key."""
        self.losses.append(Remark((actual_key(self.original, key),), message))

    def lose_unknown_keys(self, key: str, known: Collection[str]) -> None:
        """Record a loss for each key of the object under `key` that is not in `known`."""
        key = actual_key(self.original, key)
        self.losses += unknown_key_losses(self.original[key], known, (key,))

    def take(self, key: str) -> Json:
        """Remove a key in both its spellings, and return the value that the SDK would use."""
        snake_key = snake_case(key)
        if key not in self.original:
            key = snake_key
        elif snake_key != key and snake_key in self.original:
            self._remove_overridden(snake_key, key)
        if key in self.original:
            self._replacements.setdefault(key, {})
        return self.original.get(key)

    def _remove_overridden(self, snake_key: str, key: str) -> None:
        if snake_key in self._replacements:
            return
        self._replacements[snake_key] = {}
        ignored = self.original[snake_key]
        if not is_blank(ignored) and not equal(ignored, self.original[key]):
            self.losses.append(Remark((snake_key,), f'"{snake_key}" is overridden by "{key}"'))

    def drop(self, key: str, message: str) -> None:
        """Remove a key, and record a loss unless its value is blank."""
        if not is_blank(self.take(key)):
            self.lose(key, message)

    def drop_surrogate_keys(self) -> None:
        """Drop the keys with a lone surrogate.

        This is needed where the SDK ignores unknown keys in the old format, and reads them in the
        new one.
        """
        for key in surrogate_keys(self.original):
            self.drop(key, "the SDK would refuse a key with half a character (a lone surrogate)")

    def put(self, key: str, value: Json, in_place_of: str | None = None) -> None:
        """Set a key at its old position, or else where `in_place_of` was, or else at the end."""
        self.take(key)
        old_key = actual_key(self.original, key)
        if old_key not in self._replacements and in_place_of is not None:
            old_key = actual_key(self.original, in_place_of)
        if old_key in self._replacements:
            self._replacements[old_key][key] = value
        else:
            self._appended[key] = value

    def convert_messages(
        self,
        memo_name: str,
        turns: list[Turn],
        target: Dialect,
        memo: Memo,
        stamps_at: Callable[[int], Stamps] = _no_stamps,
        stamps_source: object = None,
    ) -> list[JsonObject]:
        """Return the messages in the target dialect, and record their losses.

        Only the turns that changed are converted again, unless `stamps_source` changed too.
        """

        def convert(position: int, turn: Turn) -> tuple[JsonObject, list[Remark]]:
            losses = []
            for loss in turn.dialect.losses(turn.raw, turn.section, turn.message):
                losses.append(Remark((*turn.path, *loss.path), loss.message))
            return target.build(turn.message, turn.section, stamps_at(position)), losses

        results = memo.each((memo_name, target), turns, convert, stamps_source)
        # This runs for every key that is typed, so it avoids a loop in Python.
        message_of, losses_of = itemgetter(0), itemgetter(1)
        messages = list(map(message_of, results))
        self.losses += chain.from_iterable(map(losses_of, results))
        return messages

    def done(self) -> Converted:
        """Build the new object, and return it with the losses."""
        value: JsonObject = {}
        for key, item in self.original.items():
            if key in self._replacements:
                value.update(self._replacements[key])
            else:
                value[key] = item
        return Converted(value | self._appended, self.losses)
