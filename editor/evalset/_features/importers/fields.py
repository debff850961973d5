"""What a column can be for, under the names that `--map` uses."""

from enum import StrEnum


class ColumnField(StrEnum):
    """The fixed fields. An agent's own fields are named input.NAME and output.NAME instead."""

    PROMPT = "prompt"
    RESPONSE = "response"
    NAME = "name"
    BEHAVIOR = "behavior"
    CONVERSATION = "conversation"
    ORDER = "order"
    ROLE = "role"
    TEXT = "text"
    SAY = "say"
    NOT_SAY = "not-say"
    TOOL = "tool"
    ARGUMENTS = "arguments"
    METHOD = "method"


FIELD_HELP: dict[str, str] = {
    ColumnField.PROMPT: "what the user says",
    ColumnField.RESPONSE: "the expected answer",
    ColumnField.NAME: "the case's name",
    ColumnField.BEHAVIOR: "the expected behaviour",
    ColumnField.CONVERSATION: "the id that joins rows into a chat",
    ColumnField.ORDER: "the row's number or time in its chat",
    ColumnField.ROLE: "who speaks, if each row is one message",
    ColumnField.TEXT: "what they say, if each row is one message",
    ColumnField.SAY: "phrases that the agent must say",
    ColumnField.NOT_SAY: "phrases that it must not say",
    ColumnField.TOOL: "the tools that it must call",
    ColumnField.ARGUMENTS: "their arguments, as JSON",
    ColumnField.METHOD: 'with "Keyword match", the response is phrases',
}
FACT_FIELDS = (ColumnField.SAY, ColumnField.NOT_SAY, ColumnField.TOOL, ColumnField.ARGUMENTS)
# An agent that takes no messages has these beside its own inputs and outputs.
CASE_FIELDS = (ColumnField.NAME, ColumnField.BEHAVIOR, *FACT_FIELDS)
# These can take several columns, such as one for each turn.
REPEATABLE_FIELDS: tuple[str, ...] = (
    ColumnField.PROMPT,
    ColumnField.RESPONSE,
    ColumnField.SAY,
    ColumnField.NOT_SAY,
)
