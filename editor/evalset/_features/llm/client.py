"""One call to a model, which returns a validated value. Cancel its task to stop it."""

from __future__ import annotations

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from evalset._base.text import pluralize
from evalset._features.llm.endpoint import ENVIRONMENT, Endpoint
from evalset._features.llm.errors import (
    CutOffError,
    ModelError,
    ReplyError,
    schema_problem,
    server_text,
    status_error,
)
from evalset._features.llm.reply_text import json_texts
from evalset._json.values import JsonObject

if TYPE_CHECKING:
    from openai import AsyncOpenAI

Reply = TypeVar("Reply", bound=BaseModel)
RETRIES = 2  # after a 429, a 5xx, a timeout or a lost connection
MAX_REPLY_TOKENS = 8000  # a reasoning model's thoughts count too
_SHORTEST_REAL_KEY = 12  # A shorter key is a placeholder, such as "ollama", and may be a real word.
_MAX_BODY_BYTES = 1_000_000
_MAX_JSON_LENGTH = 100_000  # far more than MAX_REPLY_TOKENS, which some servers ignore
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
        at_least = "at least " if self.counted_replies < self.replies else ""
        total = pluralize(self.input_tokens + self.output_tokens, "token")
        return f"{calls}, {at_least}{total} ({self.input_tokens:,} in, {self.output_tokens:,} out)"


class _Function(BaseModel):
    arguments: str | JsonObject = ""  # OpenAI sends text, and some other servers an object


class _ChoiceToolCall(BaseModel):
    function: _Function


class _ChoiceMessage(BaseModel):
    content: str | None = None
    tool_calls: list[_ChoiceToolCall] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _ChoiceMessage = _ChoiceMessage()
    finish_reason: str | None = None


class _Tokens(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    """The parts that we read. The openai package does not validate what a server sends."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Tokens | None = None


def request_body(model: str, instructions: str, request: str, schema: JsonObject) -> JsonObject:
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": request}]
    limit = {"max_completion_tokens": MAX_REPLY_TOKENS}
    return {"model": model, **asking_for_json(messages, schema), **limit}


def asking_for_json(messages: Sequence[JsonObject], schema: JsonObject) -> JsonObject:
    """Build the fields of a request whose reply must fit `schema`."""
    # The schema is in the text too, because some servers ignore "response_format".
    schema_text = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
    *earlier, last = messages
    content = f"{last['content']}\n\nReply only with JSON that fits this schema:\n{schema_text}"
    return {
        "messages": encodable([*earlier, last | {"content": content}]),
        # "strict" is off, because it refuses most tools' schemas. We validate the reply anyway.
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": schema},
        },
    }


def encodable(messages: Sequence[JsonObject]) -> list[JsonObject]:
    """Replace lone surrogates, which a set can hold but a request cannot."""
    return [
        message | {"content": message["content"].encode("utf-8", "replace").decode()}
        for message in messages
    ]


class ModelClient:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.usage = Usage()
        self._client: AsyncOpenAI | None = None

    async def ask(
        self, instructions: str, request: str, reply: type[Reply], schema: JsonObject | None = None
    ) -> Reply:
        """Ask for a value of the type `reply`. Raises `ModelError`.

        If `schema` is given, it is sent in place of that type's own schema.
        """
        schema = schema or reply.model_json_schema()
        body = request_body(self.endpoint.model, instructions, request, schema)
        return await self.complete(body, reply)

    async def complete(self, body: JsonObject, reply: type[Reply]) -> Reply:
        """Send any request, and read the JSON in its text or tool call. Raises `ModelError`."""
        completion = await self._send(body)
        self.usage.replies += 1
        tokens = completion.usage
        if tokens and tokens.prompt_tokens is not None:
            self.usage.counted_replies += 1
            self.usage.input_tokens += tokens.prompt_tokens
            self.usage.output_tokens += tokens.completion_tokens or 0
        return self._parse(self._text_of(completion.choices[0]), reply)

    async def _send(self, body: JsonObject) -> _Completion:
        if self._client is None:
            # This is on a thread, because importing openai would freeze the screen.
            self._client = await asyncio.to_thread(self._create_client)
        import openai

        host = self.endpoint.host
        # Each error is raised "from None", because the original may hold the key.
        try:
            data = await self._post(self._client, body)
            if len(data) > _MAX_BODY_BYTES:
                raise ModelError(
                    f"{host} sent more than 1 MB for one reply; check the URL, or try another model"
                )
            return _Completion.model_validate_json(data)
        except openai.APIStatusError as error:
            raise status_error(error.status_code, error.body, self.endpoint) from None
        except (TimeoutError, openai.APITimeoutError):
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

    async def _post(self, client: AsyncOpenAI, body: JsonObject) -> bytes:
        """Post with a timeout for the whole call. The package's timeout restarts at each byte."""
        retries_left = RETRIES
        while True:
            try:
                async with asyncio.timeout(self.endpoint.timeout):
                    return await client.post("/chat/completions", body=body, cast_to=bytes)
            except TimeoutError:
                if not retries_left:
                    raise
                retries_left -= 1

    def _create_client(self) -> AsyncOpenAI:
        import openai

        return openai.AsyncOpenAI(
            api_key="unused",  # `_authorize` sets the key, so the package can never log it
            base_url=self.endpoint.api_url,
            default_query=_GATEWAY_QUERY if self.endpoint.gateway else None,
            timeout=None,
            max_retries=RETRIES,
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False,
                event_hooks={"request": [self._authorize], "response": [_limit_body]},
            ),
        )

    async def _authorize(self, request: Any) -> None:
        """Count a request and set its headers, just before it is sent."""
        endpoint = self.endpoint
        headers = request.headers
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

    def _text_of(self, choice: _Choice) -> str:
        message = choice.message
        if message.refusal:
            raise ReplyError(f"the model refused: {server_text(message.refusal, self.endpoint)}")
        if choice.finish_reason == "content_filter":
            raise ReplyError("the server's content filter refused the request")
        if choice.finish_reason == "length":
            raise CutOffError("the reply was cut off at the model's length limit")
        text = message.content or ""
        if message.tool_calls:
            arguments = message.tool_calls[0].function.arguments
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        if not text.strip():
            raise ReplyError("the reply was empty")
        if len(self.endpoint.key) >= _SHORTEST_REAL_KEY:
            text = text.replace(self.endpoint.key, "[key]")
        return text

    def _parse(self, text: str, reply: type[Reply]) -> Reply:
        problem = f"was not JSON: {server_text(text, self.endpoint)}"
        values: list[Reply] = []
        for candidate in json_texts(text):
            if len(candidate) > _MAX_JSON_LENGTH:
                raise ReplyError(f"the reply is longer than {_MAX_JSON_LENGTH:,} characters")
            try:
                values.append(reply.model_validate_json(candidate))
            except ValidationError as error:
                problem = f"does not fit the schema at {schema_problem(error)}"
        if not values:
            raise ReplyError(f"the reply {problem}")
        if any(value != values[0] for value in values):
            raise ReplyError("the reply has several different answers")
        return values[0]


async def _limit_body(response: Any) -> None:
    """Make the package stop reading a body, also that of an error, just past the limit."""
    read_chunks = response.aiter_bytes

    async def read_some_chunks() -> AsyncIterator[bytes]:
        size = 0
        async for chunk in read_chunks():
            yield chunk
            size += len(chunk)
            if size > _MAX_BODY_BYTES:
                await response.aclose()
                return

    response.aiter_bytes = read_some_chunks
