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
    SAY = "say"
    NOT_SAY = "not-say"
    TOOL = "tool"
    ARGUMENTS = "arguments"
    METHOD = "method"


FIELD_HELP: dict[str, str] = {
    Field.PROMPT: "what the user says",
    Field.RESPONSE: "the expected answer",
    Field.NAME: "the case's name",
    Field.BEHAVIOR: "the expected behaviour",
    Field.CONVERSATION: "the id that joins rows into a chat",
    Field.ORDER: "the row's number or time in its chat",
    Field.ROLE: "who speaks, if each row is one message",
    Field.TEXT: "what they say, if each row is one message",
    Field.SAY: "phrases that the agent must say",
    Field.NOT_SAY: "phrases that it must not say",
    Field.TOOL: "the tools that it must call",
    Field.ARGUMENTS: "their arguments, as JSON",
    Field.METHOD: 'with "Keyword match", the response is phrases',
}
FACT_FIELDS = (Field.SAY, Field.NOT_SAY, Field.TOOL, Field.ARGUMENTS)
# An agent that takes no messages has these beside its own inputs and outputs.
CASE_FIELDS = (Field.NAME, Field.BEHAVIOR, *FACT_FIELDS)
# These can take several columns, such as one for each turn.
REPEATABLE_FIELDS: tuple[str, ...] = (Field.PROMPT, Field.RESPONSE, Field.SAY, Field.NOT_SAY)
