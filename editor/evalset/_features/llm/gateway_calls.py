"""Answers one request in the format of UiPath's LLM gateway, with the user's own model."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, RootModel, create_model

from evalset._features.llm.client import MAX_REPLY_TOKENS, ModelClient, asking_for_json, encodable
from evalset._features.llm.errors import BadRequestError, CutOffError, ReplyError
from evalset._json.values import Json, JsonObject

_JUDGE_TOOL = "submit_evaluation"


class GatewayMessage(BaseModel):
    role: str
    content: str


class GatewayTool(BaseModel):
    name: str
    description: str = ""
    parameters: JsonObject


class JsonSchemaFormat(BaseModel):
    type: Literal["json_schema"]
    json_schema: JsonObject


class GatewayRequest(BaseModel):
    """A request from UiPath. A judge asks for a tool call, and simulation for JSON or a call."""

    messages: list[GatewayMessage] = Field(min_length=1)
    temperature: float | str | None = None
    max_tokens: int | None = None
    tools: list[GatewayTool] = Field([], max_length=1)
    response_format: JsonSchemaFormat | None = None


class Verdict(BaseModel):
    """A judge's reply. The score is checked, since UiPath's v1 judges turn 850 or NaN into 100."""

    justification: str
    score: Annotated[float, Field(ge=0, le=100)]


class GatewayCalls:
    """Answers requests. It remembers what the server cannot do, and does not try that again."""

    def __init__(self, client: ModelClient) -> None:
        self._client = client
        self._can_call_tools = True
        self._takes_temperature = True

    async def answer(self, request: GatewayRequest) -> JsonObject:
        """Return the gateway's response. Raises `ModelError`."""
        message: JsonObject
        if request.tools:
            [tool] = request.tools
            arguments = await self._ask_for_arguments(request, tool)
            message = {"tool_calls": [{"id": "call", "name": tool.name, "arguments": arguments}]}
        else:
            wanted = request.response_format
            schema = wanted.json_schema.get("schema", {}) if wanted else {}
            value = await self._ask_for_json(request, schema, RootModel[Any])
            message = {"content": json.dumps(value)}
        return {
            "id": "completion",
            "object": "chat.completion",
            "created": 0,
            "model": self._client.endpoint.model,
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
        }

    async def _ask_for_arguments(self, request: GatewayRequest, tool: GatewayTool) -> Json:
        """Ask for a tool call, as UiPath does. If that fails, ask for the arguments as JSON.

        Many small models cannot call a tool, but can fill in its schema.
        """
        shape = _arguments_shape(tool)
        if self._can_call_tools:
            fields = {
                "messages": encodable([message.model_dump() for message in request.messages]),
                "tools": [{"type": "function", "function": tool.model_dump()}],
                "tool_choice": "required",
            }
            try:
                return await self._ask(request, fields, shape)
            except (ReplyError, BadRequestError):
                pass
        arguments = await self._ask_for_json(request, tool.parameters, shape)
        self._can_call_tools = False
        return arguments

    async def _ask_for_json(
        self, request: GatewayRequest, schema: JsonObject, shape: type[BaseModel]
    ) -> Json:
        messages = [message.model_dump() for message in request.messages]
        return await self._ask(request, asking_for_json(messages, schema), shape)

    async def _ask(
        self, request: GatewayRequest, fields: JsonObject, shape: type[BaseModel]
    ) -> Json:
        body = {
            "model": self._client.endpoint.model,
            "max_completion_tokens": request.max_tokens or MAX_REPLY_TOKENS,
            **fields,
        }
        if self._takes_temperature and isinstance(request.temperature, float):
            body["temperature"] = request.temperature
        try:
            reply = await self._client.complete(body, shape)
        except CutOffError:
            if not request.max_tokens:
                raise
            raise ReplyError(
                f"the reply was cut off, with a limit of {request.max_tokens:,} tokens; "
                'raise "maxTokens" in the settings of the judge or the simulation'
            ) from None
        except BadRequestError as error:
            if error.parameter != "temperature" or "temperature" not in body:
                raise
            self._takes_temperature = False  # as with OpenAI's reasoning models
            return await self._ask(request, fields, shape)
        return reply.model_dump()


def _arguments_shape(tool: GatewayTool) -> type[BaseModel]:
    if tool.name == _JUDGE_TOOL:
        return Verdict
    any_required_value = (Any, ...)  # pydantic's way to write a field that has no default
    fields: dict[str, Any] = dict.fromkeys(tool.parameters.get("required", ()), any_required_value)
    return create_model("Arguments", **fields)
