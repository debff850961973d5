"""The interface through which edits and conversion read and write messages in any format."""

from collections.abc import Collection, Iterator
from typing import Protocol

from evalset._json.values import Json, JsonObject, JsonPath, is_blank
from evalset._model.keys import is_overridden
from evalset._model.messages import AttachedFile, Call, ChatMessage, ItemKind, Part, Remark, Section
from evalset._model.stamps import Stamps


class Dialect(Protocol):
    """One way to write messages: legacy, v1 or OpenAI's. `raw` is always one message's JSON."""

    def read(self, raw: Json, section: Section) -> ChatMessage:
        """Read a message. Raise `UnreadableError` if it is malformed."""

    def build(self, message: ChatMessage, section: Section, stamps: Stamps) -> JsonObject:
        """Return the JSON of a new message."""

    def build_item(self, item: Call | AttachedFile, section: Section, stamps: Stamps) -> JsonObject:
        """Return the JSON of a new tool call or attachment."""

    def item_indexes(self, raw: JsonObject, kind: ItemKind) -> tuple[str, list[int]]:
        """Return the key of the list with this kind of item, and the items' indexes in it."""

    def locate(self, raw: JsonObject, part: Part) -> JsonPath:
        """Return where the part's value is, or would be, within the message."""

    def write(
        self, raw: JsonObject, section: Section, part: Part, value: Json, stamps: Stamps
    ) -> JsonObject:
        """Return a copy of the message in which only that part is changed."""

    def losses(self, raw: JsonObject, section: Section, message: ChatMessage) -> Iterator[Remark]:
        """Yield the content of the message that the other format cannot store."""


def unknown_key_losses(holder: JsonObject, known: Collection[str], path: JsonPath) -> list[Remark]:
    """List the keys that conversion drops: unknown ones, and overridden snake-case ones."""
    losses = []
    for key in holder:
        is_unknown = key not in known and not is_blank(holder[key])
        # Looking for "_" first avoids most calls, which matters when a large set is converted.
        if is_unknown or ("_" in key and is_overridden(holder, key)):
            message = f'"{key}" has no place in the other format and is dropped'
            losses.append(Remark((*path, key), message))
    return losses


def result_losses(
    call: JsonObject, section: Section, known: Collection[str], path: JsonPath
) -> list[Remark]:
    """List what conversion drops of a tool call's result."""
    if call.get("result") is None:
        return []
    if section == "history":
        return unknown_key_losses(call["result"], known, (*path, "result"))
    return [Remark((*path, "result"), "the result of an expected tool call is dropped")]
