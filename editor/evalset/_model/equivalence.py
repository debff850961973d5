"""The one definition of "means the same", for checks, diffs, merges, bulk edits and the tabs.

Key order never counts, 1.5 is 1.50, and true is not 1. What else counts depends on where the
value is, which a `Zone` describes.
"""

import hashlib
import json
from itertools import repeat
from typing import Literal, NamedTuple

from evalset._json.values import ABSENT, Json, is_blank, without

_DATES = frozenset({"createdAt", "updatedAt", "created_at", "updated_at"})
GENERATED_KEYS = _DATES | {"messageId", "contentPartId", "toolCallId", "timestamp"}
GENERATED_KEYS |= {"message_id", "content_part_id", "tool_call_id"}
_DATA_KEYS = frozenset({"input", "output", "data"})  # In a message, these hold the user's data.
_INPUT_KEYS = frozenset({"inputs", "conversationalInputs", "conversational_inputs"})
_MOCK_KEYS = frozenset({"mockingStrategy", "mocking_strategy"})
_LABEL_KEYS = ("id", "name", "description", "fileName")  # Editing these changes no score.
_LARGEST_PLAIN_NUMBER = 1e21  # Larger whole numbers are written with an exponent.


class Zone(NamedTuple):
    """The kind of place that a value is in, which decides the differences that count.

    - "top" is the top level of a case or a header. Its dates do not count.
    - "plain" is anything below that level, until a message starts.
    - "message" is a v1 message. Its ids, dates and empty keys do not count.
    - "data" is the user's own data, such as a tool's result. Even `updatedAt` counts there.
    """

    kind: Literal["top", "plain", "message", "data"]
    is_input: bool = False  # The agent receives the value, so 10 and 10.0 are different.

    def for_keys_of(self, value: Json) -> "Zone":
        """Return the zone for the keys of `value`, which is in this zone."""
        # Only inputs have "message" zones. In an expected message, a null key or an id counts,
        # because it fails an exact match.
        can_be_message = self.kind == "plain" and self.is_input and isinstance(value, dict)
        is_message = can_be_message and ("contentParts" in value or "content_parts" in value)
        return Zone("message", is_input=True) if is_message else self

    def for_value_at(self, key: str) -> "Zone":
        """Return the zone of the value that an object in this zone has under `key`."""
        if self.kind == "top":
            return EXACT if key in _MOCK_KEYS else Zone("plain", is_input=key in _INPUT_KEYS)
        if self.kind == "message" and key in _DATA_KEYS:
            return Zone("data", self.is_input)
        return self

    def is_generated(self, key: str) -> bool:
        """Whether the key holds an id or a date that tools write, and nobody edits on purpose."""
        if self.kind == "top":
            return key in _DATES
        return self.kind == "message" and key in GENERATED_KEYS

    def ignores_blank(self, key: str) -> bool:
        """Whether a null or empty value under this key is the same as no key at all.

        It is not the same for the user's data: a tool can really return "" or [].
        """
        return self.kind == "message" and key not in _DATA_KEYS


CASE = Zone("top")
PLAIN = Zone("plain")
MESSAGE = Zone("message")  # for a caller that has a message by itself, outside a case
DATA = Zone("data")
EXACT = Zone("data", is_input=True)  # Every difference that a program can see counts.


def canonical(value: Json, zone: Zone = DATA, *, without_blanks: bool = False) -> Json:
    """Return the value with sorted keys, and without the parts that do not count in its zone."""
    if isinstance(value, list):
        return [canonical(item, zone, without_blanks=without_blanks) for item in value]
    if isinstance(value, float):
        is_whole = value.is_integer() and abs(value) < _LARGEST_PLAIN_NUMBER
        return int(value) if is_whole and not zone.is_input else float(value)
    if not isinstance(value, dict):
        return value
    zone = zone.for_keys_of(value)
    drops_blanks = without_blanks and zone.kind != "data"
    kept = {}
    for key in sorted(value):
        if zone.is_generated(key):
            continue
        if is_blank(value[key]) and (drops_blanks or zone.ignores_blank(key)):
            continue
        kept[key] = canonical(value[key], zone.for_value_at(key), without_blanks=without_blanks)
    return kept


def fingerprint(value: Json, zone: Zone = DATA, *, without_blanks: bool = False) -> str:
    """Return a string that is the same for all values that mean the same."""
    return json.dumps(canonical(value, zone, without_blanks=without_blanks))


def scoring_digest(value: Json, extra: bytes = b"") -> str:
    """Hash the fields of a case or an evaluator that affect scoring.

    Users' files store the hash, so the way to compute it must not change.
    """
    if isinstance(value, dict):
        value = without(value, *_LABEL_KEYS)
    return hashlib.sha256(fingerprint(value, CASE).encode() + extra).hexdigest()[:32]


def equal(left: Json, right: Json, zone: Zone = DATA) -> bool:
    """Whether both values have the same fingerprint.

    In a "data" zone this is quick: it builds no fingerprints, and skips the parts that are shared.
    """
    if left is right:
        return True
    if zone.kind != "data":
        is_absent = left is ABSENT or right is ABSENT
        return not is_absent and fingerprint(left, zone) == fingerprint(right, zone)
    if isinstance(left, dict):
        return (
            isinstance(right, dict)
            and left.keys() == right.keys()
            and all(equal(item, right[key], zone) for key, item in left.items())
        )
    if isinstance(left, list):
        is_same_size = isinstance(right, list) and len(left) == len(right)
        return is_same_size and all(map(equal, left, right, repeat(zone)))
    if isinstance(left, float) or isinstance(right, float):
        # As texts, NaN equals NaN, and 10.0 differs from 10 where the zone keeps it a float.
        return repr(canonical(left, zone)) == repr(canonical(right, zone))
    # In Python, True equals 1.
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def without_generated(value: Json, zone: Zone = MESSAGE) -> Json:
    """Return a message without its ids and dates. Everything else stays as it is written."""
    if isinstance(value, list):
        return [without_generated(item, zone) for item in value]
    if not isinstance(value, dict) or zone.kind == "data":
        return value
    kept = (key for key in value if not zone.is_generated(key))
    return {key: without_generated(value[key], zone.for_value_at(key)) for key in kept}


def with_spelling_of(old: Json, new: Json) -> Json:
    """Return `new`, with the key order and number spellings of `old` wherever both agree."""
    if equal(old, new, EXACT):
        return old
    if isinstance(old, dict) and isinstance(new, dict):
        keys = old.keys() if old.keys() == new.keys() else new.keys()
        return {key: with_spelling_of(old.get(key, ABSENT), new[key]) for key in keys}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(with_spelling_of, old, new))
    return new
