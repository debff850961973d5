"""How a format reads and writes its messages. Edits and conversion use only this interface."""

from collections.abc import Collection, Iterator
from typing import Protocol

from evalset._json.values import Json, JsonObject, JsonPath, is_blank
from evalset._model.keys import is_overridden
from evalset._model.messages import AttachedFile, Call, ChatMessage, ItemKind, Part, Remark, Section
from evalset._model.stamps import Stamps


class Dialect(Protocol):
    def read(self, raw: Json, section: Section) -> ChatMessage:
        """Raises `UnreadableError`."""

    def build(self, message: ChatMessage, section: Section, stamps: Stamps) -> JsonObject: ...

    def build_item(self, item: Call | AttachedFile, section: Section, stamps: Stamps) -> JsonObject:
        """One tool call or attachment."""

    def slots(self, raw: JsonObject, kind: ItemKind) -> tuple[str, list[int]]:
        """The key of the list with this kind of item, and the items' indexes in it."""

    def locate(self, raw: JsonObject, part: Part) -> JsonPath:
        """Where the part's value is, or would be, within the message."""

    def write(
        self, raw: JsonObject, section: Section, part: Part, value: Json, stamps: Stamps
    ) -> JsonObject:
        """A copy of the message with that part changed, and nothing else."""

    def losses(self, raw: JsonObject, section: Section, message: ChatMessage) -> Iterator[Remark]:
        """The content of `raw` that the other format cannot store."""


def unknown_key_losses(holder: JsonObject, known: Collection[str], path: JsonPath) -> list[Remark]:
    losses = []
    for key in holder:
        is_unknown = key not in known and not is_blank(holder[key])
        if is_unknown or ("_" in key and is_overridden(holder, key)):  # "_" saves most calls
            message = f'"{key}" has no place in the other format and is dropped'
            losses.append(Remark((*path, key), message))
    return losses


def result_losses(
    call: JsonObject, section: Section, known: Collection[str], path: JsonPath
) -> list[Remark]:
    if call.get("result") is None:
        return []
    if section == "history":
        return unknown_key_losses(call["result"], known, (*path, "result"))
    return [Remark((*path, "result"), "the result of an expected tool call is dropped")]
