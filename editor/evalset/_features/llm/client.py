"""One call to a model, which returns a validated value. Cancel its task to stop it."""

from __future__ import annotations

import asyncio
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from evalset._base.text import pluralize
from evalset._features.llm.endpoint import ENVIRONMENT, Endpoint
from evalset._features.llm.errors import (
    ModelError,
    ReplyError,
    schema_problem,
    server_text,
    status_error,
)
from evalset._json.values import JsonObject

if TYPE_CHECKING:
    from openai import AsyncOpenAI

Reply = TypeVar("Reply", bound=BaseModel)
RETRIES = 2  # after a 429, a 5xx, a timeout or a lost connection
_MAX_REPLY_TOKENS = 8000  # a reasoning model's thoughts count too
_SHORTEST_SECRET = 12  # a shorter key is a placeholder, such as "ollama", and may be a real word
_CODE_FENCE = re.compile(r"\A\s*```(?:json)?(.*)```\s*\Z", re.S)
_PLAIN_HEADERS = {"host", "accept", "content-type", "content-length", "user-agent"}
_GATEWAY_QUERY = {"api-version": "2024-10-21"}
_GATEWAY_HEADERS = {
    "X-UIPATH-STREAMING-ENABLED": "false",
    "X-UiPath-LlmGateway-RequestingProduct": "evalset",
    "X-UiPath-LlmGateway-RequestingFeature": "llm-call",
}


@dataclass
class Usage:
    calls: int = 0  # every request, including retries
    replies: int = 0
    counted_replies: int = 0  # those for which the server gave token counts
    input_tokens: int = 0
    output_tokens: int = 0

    def __str__(self) -> str:
        calls = pluralize(self.calls, "call")
        if not self.counted_replies:
            return f"{calls}, no tokens reported"
        least = "at least " if self.counted_replies < self.replies else ""
        total = pluralize(self.input_tokens + self.output_tokens, "token")
        return f"{calls}, {least}{total} ({self.input_tokens:,} in, {self.output_tokens:,} out)"


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Tokens(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    """The parts that we read. The openai package does not validate what a server sends."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Tokens | None = None


def request_body(model: str, instructions: str, request: str, schema: JsonObject) -> JsonObject:
    # Not "strict": that mode refuses most tools' schemas, and we validate the reply anyway.
    return {
        "model": model,
        "messages": [
            {"role": role, "content": text.encode("utf-8", "replace").decode()}
            for role, text in (("system", instructions), ("user", request))
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": schema},
        },
        "max_completion_tokens": _MAX_REPLY_TOKENS,
    }


class ModelClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.usage = Usage()
        self._client: AsyncOpenAI | None = None

    async def ask(
        self, instructions: str, request: str, reply: type[Reply], schema: JsonObject | None = None
    ) -> Reply:
        """`schema` is sent in place of the schema of `reply`. Raises `ModelError`."""
        schema = schema or reply.model_json_schema()
        completion = await self._send(
            request_body(self.endpoint.model, instructions, request, schema)
        )
        self.usage.replies += 1
        if (tokens := completion.usage) and tokens.prompt_tokens is not None:
            self.usage.counted_replies += 1
            self.usage.input_tokens += tokens.prompt_tokens
            self.usage.output_tokens += tokens.completion_tokens or 0
        return self._read(completion.choices[0], reply)

    async def _send(self, body: JsonObject) -> _Completion:
        if self._client is None:  # on a thread, because importing openai would freeze the screen
            self._client = await asyncio.to_thread(self._create_client)
        import openai

        host = self.endpoint.host
        # Each error is raised "from None", because the original may hold the key.
        try:
            text = await self._client.post("/chat/completions", body=body, cast_to=str)
            return _Completion.model_validate_json(text)
        except openai.APIStatusError as error:
            raise status_error(error.status_code, error.body, self.endpoint) from None
        except openai.APITimeoutError:
            raise ModelError(
                f"{host} did not answer within {self.endpoint.timeout:g} s; "
                "try again, or raise timeout under [llm] in the settings"
            ) from None
        except openai.APIConnectionError as error:
            cause = server_text(str(error.__cause__ or "") or error.message, self.endpoint)
            raise ModelError(
                f"cannot reach {host} ({cause}); check the URL, and that the server is running"
            ) from None
        except ValidationError:
            raise ModelError(
                f"{host} did not answer as OpenAI's API does; "
                "check the URL, which often ends in /v1"
            ) from None

    def _create_client(self) -> AsyncOpenAI:
        import openai

        return openai.AsyncOpenAI(
            api_key="unused",  # `_authorize` sets the key, so the package can never log it
            base_url=self.endpoint.api_url,
            default_query=_GATEWAY_QUERY if self.endpoint.gateway else None,
            timeout=self.endpoint.timeout,
            max_retries=RETRIES,
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False, event_hooks={"request": [self._authorize]}
            ),
        )

    async def _authorize(self, request: Any) -> None:
        """Called just before each request is sent."""
        endpoint, headers = self.endpoint, request.headers
        self.usage.calls += 1
        headers.pop("authorization", None)
        # The package adds headers from OPENAI_ variables. They belong to the environment's URL.
        if endpoint.source != ENVIRONMENT or endpoint.gateway:
            for name in set(headers) - _PLAIN_HEADERS:
                del headers[name]
        headers["connection"] = "close"  # so that callers have nothing to close
        if endpoint.gateway:
            headers.update(_GATEWAY_HEADERS)
        if endpoint.key:
            headers["authorization"] = f"Bearer {endpoint.key}"

    def _read(self, choice: _Choice, reply: type[Reply]) -> Reply:
        text, key = choice.message.content or "", self.endpoint.key
        if refusal := choice.message.refusal:
            raise ReplyError(f"the model refused: {server_text(refusal, self.endpoint)}")
        if choice.finish_reason == "content_filter":
            raise ReplyError("the server's content filter refused the request")
        if choice.finish_reason == "length":
            raise ReplyError("the reply was cut off at the model's length limit")
        if not text.strip():
            raise ReplyError("the reply was empty")
        if len(key) >= _SHORTEST_SECRET:
            text = text.replace(key, "[key]")
        try:
            return reply.model_validate_json(_CODE_FENCE.sub(r"\1", text))
        except ValidationError as error:
            if error.errors()[0]["type"] == "json_invalid":
                problem = f"was not JSON: {server_text(text, self.endpoint)}"
            else:
                problem = f"does not fit the schema at {schema_problem(error)}"
        raise ReplyError(f"the reply {problem}")
