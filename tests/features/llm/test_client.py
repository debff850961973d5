"""One call, against servers on loopback."""

import asyncio
import itertools
import logging
import time
import traceback

import pytest
from pydantic import BaseModel

from evalset._features.llm.client import ModelClient
from evalset._features.llm.endpoint import find_endpoint
from evalset._features.llm.errors import ModelError
from support.files import write_settings
from support.model_server import SILENCE, ModelServer, Response, completion, failure

KEY = ModelServer.KEY


class Greeting(BaseModel):
    text: str


@pytest.fixture
def client(model_server, tmp_path):
    return ModelClient(find_endpoint(tmp_path))


def greet(client):
    return client.ask("Be brief.", "Greet me. \ud800", Greeting)


async def test_a_reply_is_validated_and_counted(model_server, client):
    model_server.replies = [failure(429), {"text": "Hi"}, f'```json\n{{"text": "{KEY}"}}\n```']
    assert [(await greet(client)).text for _ in range(2)] == ["Hi", "[key]"]
    assert str(client.usage) == "3 calls, 240 tokens (200 in, 40 out)"
    request = model_server.requests[0]
    assert request.path == "/v1/chat/completions" and request.schema["required"] == ["text"]
    assert request.headers["authorization"] == f"Bearer {KEY}"
    model_server.replies = [Response(200, completion('{"text": ""}').body | {"usage": None})]
    await greet(client)
    assert "4 calls, at least 240 tokens" in str(client.usage)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (failure(401, f"Wrong key {KEY[:12]}***"), "401: it did not accept OPENAI_API_KEY from"),
        (failure(400, f"Bad \x1b[2J {KEY}"), '400 "Bad ␛[2J [key]": check that the model'),
        (failure(404), "check the URL, which often ends in /v1, and the model name"),
        (Response(200, f"<html>{KEY}</html>"), "did not answer as OpenAI's API does"),
        (Response(200, {"choices": []}), "did not answer as OpenAI's API does"),
        (completion(None, "content_filter"), "content filter"),
        (completion(None), "the reply was empty"),
        (f"Your key is {KEY}", 'the reply was not JSON: "Your key is [key]"'),
        ('<think>{"text": "Draft"}', "the reply was not JSON"),
        ('{"other": {"text": "Part"}, "text": "Cut', "the reply was not JSON"),
        ('Either {"text": "Hi"} or {"text": "Hello"}', "several different answers"),
        ({"text": "x" * 100_000}, "longer than 100,000 characters"),
        (Response(200, itertools.repeat(b" " * 65536)), "sent more than 1 MB"),
        (Response(400, itertools.repeat(b"x" * 65536)), "answered 400"),
        ({"text": 1}, "does not fit the schema at text: Input should be a valid string"),
    ],
)
async def test_a_failure_is_explained_without_the_key(model_server, client, caplog, reply, message):
    caplog.set_level(logging.DEBUG)
    model_server.replies = [reply]
    with pytest.raises(ModelError) as caught:
        await greet(client)
    assert message in str(caught.value)
    assert KEY[:12] not in "".join(traceback.format_exception(caught.value)) + caplog.text


@pytest.mark.parametrize(
    "reply",
    [
        '<think>\nPerhaps {"text": "Draft"}, or {"text\n</think>\n\n{"text": "Hi"}',
        'Perhaps {"text": "Draft"}</think>{"text": "Hi"}',
        'Here is {the} greeting:\n```json\n{"text": "Hi"}\n```\nEnjoy!',
        'For {"type": "object"}, I wrote: {"text": "Hi"}',
        '{"text": "Hi", "note": "</think>"}',
    ],
)
async def test_json_is_found_after_thoughts_and_among_words(model_server, client, reply):
    model_server.replies = [reply]
    assert (await greet(client)).text == "Hi"


async def test_the_schema_is_in_the_prompt_too(model_server, client):
    model_server.replies = [{"text": "Hi"}]
    await greet(client)
    assert '"required":["text"]' in model_server.requests[0].text


async def test_the_timeout_bounds_a_server_that_never_stops_sending(model_server, tmp_path):
    def drip():
        while True:
            time.sleep(0.01)
            yield b" "

    write_settings("[llm]\ntimeout = 0.1")
    model_server.replies = [lambda _: Response(200, drip())]
    with pytest.raises(ModelError, match=r"did not answer within 0\.1 s"):
        await greet(ModelClient(find_endpoint(tmp_path)))


async def test_a_404_from_the_gateway_names_the_other_service(tmp_path):
    with ModelServer() as server:
        server.replies = [failure(404)]
        (tmp_path / ".env").write_text(f"UIPATH_URL={server.url}\nUIPATH_ACCESS_TOKEN=token")
        with pytest.raises(ModelError, match="UIPATH_LLM_SERVICE=orchestrator"):
            await greet(ModelClient(find_endpoint(tmp_path)))


async def test_a_redirect_is_not_followed(model_server, client):
    with ModelServer() as other:
        model_server.replies = [Response(307, {}, (("location", f"{other.url}/chat/completions"),))]
        with pytest.raises(ModelError, match="it redirects"):
            await greet(client)
    assert not other.requests


async def test_nothing_from_the_environment_goes_to_a_projects_url(tmp_path, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "SECRET")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: SECRET\napi-key: SECRET")
    with ModelServer() as server:
        server.replies = [failure(401)]
        (tmp_path / ".env").write_text(f"OPENAI_BASE_URL={server.url}")
        with pytest.raises(ModelError, match=r"the URL is from .*\.env, which has none"):
            await greet(ModelClient(find_endpoint(tmp_path)))
    (request,) = server.requests
    assert "SECRET" not in str(request) and "authorization" not in request.headers


@pytest.mark.parametrize(("chosen", "service"), [("", "agenthub_"), ("OR", "orchestrator_")])
async def test_the_gateway_route_is_the_sdks(tmp_path, chosen, service):
    from uipath.platform.chat._llm_gateway_service import API_VERSION, _build_llm_headers
    from uipath.platform.common._endpoints_manager import UiPathEndpoints

    route = UiPathEndpoints[f"{chosen or 'AH'}_PASSTHROUGH_COMPLETION_ENDPOINT"].value
    route = route.format(model="gpt-4.1-mini-2025-04-14", api_version=API_VERSION)
    with ModelServer() as server:
        server.replies = [{"text": "Hi"}]
        (tmp_path / ".env").write_text(
            f"UIPATH_URL={server.url}/org/tenant/\nUIPATH_ACCESS_TOKEN=token\n"
            f"UIPATH_LLM_SERVICE={chosen}"
        )
        await greet(ModelClient(find_endpoint(tmp_path)))
    (request,) = server.requests
    assert request.path == f"/v1/org/tenant/{route}" and service in route
    assert request.headers["authorization"] == "Bearer token"
    sent = {name for name in request.headers if name.startswith("x-")}
    assert sent == {name.lower() for name in _build_llm_headers()}


async def test_cancelling_stops_the_wait(model_server, client):
    model_server.replies = [SILENCE]
    call = asyncio.create_task(greet(client))
    while not model_server.requests:
        await asyncio.sleep(0.01)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    assert client.usage.calls == 1
