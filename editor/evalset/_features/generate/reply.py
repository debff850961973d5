"""A case as the model writes it. It is small, and the same for both formats."""

from collections.abc import Collection

from pydantic import BaseModel, Field

from evalset._json.values import Json, JsonObject

_MAX_EXCHANGES = 3
MAX_CALLS = 4
# These are lengths in characters.
_LONGEST_NAME = 60
_SHORT_TEXT = 600
_LONG_TEXT = 1200


class GeneratedCall(BaseModel):
    tool: str = Field(max_length=200)
    arguments: dict[str, Json] = {}


class PastCall(GeneratedCall):
    failed: bool = False
    result: str = Field("", max_length=_SHORT_TEXT, description="What it returned, or its error")


class Exchange(BaseModel):
    user: str = Field(max_length=_SHORT_TEXT)
    calls: list[PastCall] = Field([], max_length=MAX_CALLS)
    agent: str = Field(max_length=_SHORT_TEXT)


class CaseReply(BaseModel):
    """One case from the model. A request has only the fields that suit the agent and the goal."""

    name: str = Field(max_length=_LONGEST_NAME, description="A short title")
    history: list[Exchange] = Field([], max_length=_MAX_EXCHANGES, description="Earlier turns")
    prompt: str = Field("", max_length=_SHORT_TEXT, description="What the user writes now")
    inputs: JsonObject = Field({}, description="The agent's inputs")
    # This is separate from `calls`, so that a schema can require one tool and allow others first.
    calls_before: list[GeneratedCall] = Field(
        [], max_length=MAX_CALLS, description="Calls of other tools that must come first"
    )
    calls: list[GeneratedCall] = Field([], description="The calls that a correct agent makes now")
    simulation: str = Field(
        "",
        max_length=_SHORT_TEXT,
        description="What those calls return, with every fact that the answer relies on",
    )
    response: str = Field("", max_length=_LONG_TEXT, description="A correct agent's final answer")
    output: JsonObject | str = Field({}, description="A correct agent's output")
    criteria: dict[str, str] = Field({}, description="What each of these evaluators expects")
    behavior: str = Field(
        "", max_length=_SHORT_TEXT, description="What a correct agent does, for a judge to check"
    )

    def only(self, fields: Collection[str]) -> "CaseReply":
        """Return a copy that has only these fields, with all the expected calls in `calls`."""
        values = self.model_dump(include=set(fields))
        values["calls"] = [*values.pop("calls_before", ()), *values.get("calls", ())]
        return CaseReply.model_validate(values)
