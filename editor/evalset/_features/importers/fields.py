"""What a column can be for, under the names that `--map` uses."""

from enum import StrEnum


class Field(StrEnum):
    """An agent's own inputs and outputs are fields too, named input.NAME and output.NAME."""

    PROMPT = "prompt"
    RESPONSE = "response"
    NAME = "name"
    BEHAVIOR = "behavior"
    CONVERSATION = "conversation"
    ORDER = "order"
    ROLE = "role"
    TEXT = "text"


FIELD_HELP: dict[str, str] = {
    Field.PROMPT: "what the user says",
    Field.RESPONSE: "the expected answer",
    Field.NAME: "the case's name",
    Field.BEHAVIOR: "the expected behaviour",
    Field.CONVERSATION: "the id that joins rows into a chat",
    Field.ORDER: "the row's number or time in its chat",
    Field.ROLE: "who speaks, if each row is one message",
    Field.TEXT: "what they say, if each row is one message",
}
# These can take several columns, such as one for each turn.
REPEATABLE_FIELDS: tuple[str, ...] = (Field.PROMPT, Field.RESPONSE)
