"""The translator alone: what it accepts, and how it asks the user's model."""

import json
import socket
import threading
from urllib.parse import urlsplit

import httpx
import pytest

from evalset._features.llm.endpoint import find_endpoint
from evalset._features.llm.runner_hook import EVALUATION_FEATURE, FEATURE_HEADER, ROUTE
from evalset._features.llm.translator import Translator
from support.agents import wait_until
from support.model_server import SILENCE, completion, failure, tool_call

MESSAGES = [{"role": "user", "content": "Judge this."}]
PARAMETERS = {"type": "object", "required": ["justification", "score"]}
JUDGE = {"tools": [{"name": "submit_evaluation", "parameters": PARAMETERS}], "temperature": 0}
VERDICT = {"justification": "Close.", "score": 80}


@pytest.fixture
def translator(model_server, tmp_path):
    with Translator(find_endpoint(tmp_path, model="mine")) as serving:
        yield serving


def post(url, fields=JUDGE, feature=EVALUATION_FEATURE):
    headers = {FEATURE_HEADER: feature, "authorization": "Bearer uipath-token"}
    body = {"messages": MESSAGES, **fields}
    return httpx.post(url + ROUTE, json=body, headers=headers, trust_env=False, timeout=60)


def verdict(translator):
    message = post(translator.url).json()["choices"][0]["message"]
    return message["tool_calls"][0]["arguments"]


def test_a_judges_request_goes_to_the_model_with_only_its_key(model_server, translator, capfd):
    model_server.replies = [tool_call(**VERDICT)]
    assert verdict(translator) == VERDICT
    [request] = model_server.requests
    assert request.body["model"] == "mine" and request.body["messages"] == MESSAGES
    assert request.body["tools"][0]["function"]["parameters"] == PARAMETERS
    assert (request.body["tool_choice"], request.body["temperature"]) == ("required", 0)
    assert request.headers["authorization"] == f"Bearer {model_server.KEY}"
    assert "uipath-token" not in str(request) and capfd.readouterr() == ("", "")
    assert translator.usage.calls == 1


def test_a_request_without_the_secret_or_from_an_agent_is_refused(model_server, translator):
    assert post(translator.url[:-1]).status_code == 404
    assert post(translator.url, feature="llm-call").status_code == 403
    assert post(translator.url, {"messages": []}).status_code == 400
    assert not model_server.requests


@pytest.mark.parametrize("first", ["It is quite close.", failure(400, "No tools here.")])
def test_a_model_that_cannot_call_tools_is_asked_for_json(model_server, translator, first):
    model_server.replies = [first, VERDICT]
    assert [verdict(translator), verdict(translator)] == [VERDICT, VERDICT]
    assert ["tools" in each.body for each in model_server.requests] == [True, False, False]
    assert model_server.requests[1].schema == PARAMETERS


def test_a_refused_temperature_is_left_out(model_server, translator):
    model_server.replies = [failure(400, param="temperature"), tool_call(**VERDICT)]
    assert [verdict(translator), verdict(translator)] == [VERDICT, VERDICT]
    assert ["temperature" in each.body for each in model_server.requests] == [True, False, False]


def test_a_reply_that_is_cut_off_names_the_judges_limit(model_server, translator):
    model_server.replies = [completion("<think>Well", "length")]
    response = post(translator.url, JUDGE | {"max_tokens": 250})
    assert '250 tokens; raise "maxTokens"' in response.json()["error"]["message"]


@pytest.mark.parametrize("score", [850, -1, float("nan"), "high", None])
def test_a_score_outside_the_scale_is_an_error(model_server, translator, score):
    model_server.replies = [tool_call(justification="Close.", score=score)]
    response = post(translator.url)
    assert response.status_code == 424 and "at score" in response.json()["error"]["message"]
    assert translator.failures.total() == 1


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ('<think>Hm.</think>\n"sunny"', "sunny"),
        ('Sure!\n```json\n"sunny"\n```', "sunny"),
        ("```json\n12.5\n```", 12.5),
        ('```json\n[1, {"id": 1}]\n```', [1, {"id": 1}]),
        ('The orders [all of them]: [{"id": 1}]', [{"id": 1}]),
        ('```\n[\n  {"id": 1},\n  {"id": 2}\n]\n```', [{"id": 1}, {"id": 2}]),
    ],
)
def test_a_simulated_value_can_be_any_json(model_server, translator, reply, value):
    model_server.replies = [reply]
    wanted = {"type": "json_schema", "json_schema": {"schema": {}}}
    message = post(translator.url, {"response_format": wanted}).json()["choices"][0]["message"]
    assert json.loads(message["content"]) == value


def test_closing_ends_the_server_and_its_calls(model_server, tmp_path):
    model_server.replies = [SILENCE]
    responses = []
    with Translator(find_endpoint(tmp_path)) as translator:
        url = translator.url
        caller = threading.Thread(target=lambda: responses.append(post(url)))
        caller.start()
        wait_until(lambda: model_server.requests)
        port = urlsplit(url).port
    caller.join()
    assert responses[0].status_code == 410
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", port)) != 0
