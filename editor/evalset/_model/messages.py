"""The parts of a conversation, independent of the format."""

from typing import Literal, NamedTuple, TypeAlias

from evalset._json.values import Json, JsonObject, JsonPath, kind_of

Format: TypeAlias = Literal["legacy", "v1"]
Section: TypeAlias = Literal["history", "prompt", "expected"]
ItemKind: TypeAlias = Literal["call", "attachment"]
PartKind: TypeAlias = Literal[
    "text", "call", "arguments", "result", "error", "attachment", "mime_type", "attachment_id"
]

FORMATS: tuple[Format, ...] = ("legacy", "v1")
USER = "user"
AGENT = "agent"


def other_format(format: Format) -> Format:
    return "v1" if format == "legacy" else "legacy"


class Result(NamedTuple):
    value: Json
    is_error: bool | None = None


class Call(NamedTuple):
    name: str
    arguments: Json
    result: Result | None = None  # An expected call has no result.


class AttachedFile(NamedTuple):
    id: str
    name: str
    mime_type: str


class ChatMessage(NamedTuple):
    role: str  # USER, AGENT, or whatever else the file says, in quotes
    texts: tuple[str, ...]  # There is always at least one. A legacy message has exactly one.
    calls: tuple[Call, ...] = ()
    attachments: tuple[AttachedFile, ...] = ()

    @property
    def text(self) -> str:
        """All the message's texts, as paragraphs."""
        if len(self.texts) == 1:
            return self.texts[0]
        return "\n\n".join(text for text in self.texts if text)

    @property
    def speaker(self) -> str:
        """The role as a label."""
        return {USER: "User", AGENT: "Agent"}.get(self.role, self.role)


class Part(NamedTuple):
    """One editable piece of a message. "call" and "attachment" mean the item's name."""

    kind: PartKind = "text"
    number: int = 0  # which text, call or attachment

    @property
    def item(self) -> ItemKind | None:
        """The kind of item that the part belongs to, or None for a text."""
        if self.kind == "text":
            return None
        return "call" if self.kind in ("call", "arguments", "result", "error") else "attachment"


class Remark(NamedTuple):
    """A problem or a conversion loss, with its path."""

    path: JsonPath
    message: str


class UnreadableError(Exception):
    """A case is too malformed to be shown as a conversation."""


def as_object(value: Json, what: str) -> JsonObject:
    """Return the value if it is an object. `what` names it in the error otherwise."""
    if not isinstance(value, dict):
        raise UnreadableError(f"{what} must be an object, not {kind_of(value)}")
    return value


def as_list(value: Json, what: str) -> list[Json]:
    """Return the value if it is a list, and an empty list for null."""
    if value is not None and not isinstance(value, list):
        raise UnreadableError(f"{what} must be a list, not {kind_of(value)}")
    return value or []


def as_text(value: Json, what: str) -> str:
    """Return the value if it is a text, and an empty text for null."""
    if value is not None and not isinstance(value, str):
        raise UnreadableError(f"{what} must be text, not {kind_of(value)}")
    return value or ""
