"""Which key goes where. These tests only resolve the configuration, and send nothing."""

import os

import pytest

from evalset._base.errors import EvalSetError
from evalset._features.llm.endpoint import NotConfiguredError, find_endpoint
from support.files import write_settings

OPENAI, MINE, THEIRS = "https://api.openai.com/v1", "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"
KEY, URL = "OPENAI_API_KEY", "OPENAI_BASE_URL"
BASE, AZURE = "OPENAI_API_BASE", "AZURE_OPENAI_ENDPOINT"
LOGIN = f"UIPATH_URL={THEIRS}\nUIPATH_ACCESS_TOKEN=token"


@pytest.fixture
def resolve(tmp_path, monkeypatch):
    for name in list(os.environ):  # this machine's servers must not count
        if name.upper().endswith(("URL", "BASE", "ENDPOINT", "HOST")):
            monkeypatch.delenv(name)

    def run(env=(), dotenv="", settings="", encoding="utf-8", **flags):
        for name, value in dict(env).items():
            monkeypatch.setenv(name, value)
        (tmp_path / ".env").write_bytes(dotenv.encode(encoding))
        write_settings(f"[llm]\n{settings}")
        return find_endpoint(tmp_path, **flags)

    return run


@pytest.mark.parametrize(
    ("given", "url", "key"),
    [
        ({"env": {KEY: "mine"}}, OPENAI, "mine"),
        ({"env": {KEY: "mine\n", URL: MINE + "/"}}, MINE, "mine"),
        ({"dotenv": f"{KEY}=theirs"}, OPENAI, "theirs"),
        ({"env": {KEY: "mine"}, "dotenv": f"{URL}={THEIRS}"}, THEIRS, ""),
        ({"env": {KEY: "mine"}, "dotenv": f"{URL}={THEIRS}\n{KEY}=theirs"}, THEIRS, "theirs"),
        ({"env": {"A": "mine"}, "dotenv": f"{URL}={THEIRS}\n{KEY}=${{A}}"}, THEIRS, "${A}"),
        ({"env": {KEY: "mine", URL: MINE}, "dotenv": f"{URL}={THEIRS}"}, MINE, "mine"),
        ({"env": {URL: MINE}, "dotenv": f"{KEY}=theirs"}, MINE, ""),
        ({"env": {KEY: "mine"}, "base_url": THEIRS}, THEIRS, ""),
        ({"env": {KEY: "mine", BASE: MINE}}, MINE, "mine"),
        ({"env": {KEY: "mine", BASE: MINE, URL: MINE + "/"}}, MINE, "mine"),
        ({"dotenv": f"{BASE}={THEIRS}\n{KEY}=theirs"}, THEIRS, "theirs"),
        ({"dotenv": f"{BASE}={THEIRS}\n{KEY}=theirs", "base_url": OPENAI}, OPENAI, ""),
        ({"env": {KEY: "mine"}, "dotenv": f"{BASE}={THEIRS}"}, THEIRS, ""),
        ({"dotenv": f"{AZURE}={THEIRS}\n{KEY}=theirs", "base_url": OPENAI}, OPENAI, ""),
        ({"dotenv": f"{AZURE}={THEIRS}\n{KEY}=mine\n{URL}={OPENAI}"}, OPENAI, "mine"),
        ({"dotenv": f"{AZURE}=\nOPENAI_API_TYPE=openai\n{KEY}=mine"}, OPENAI, "mine"),
        ({"dotenv": f"LANGSMITH_ENDPOINT={THEIRS}\n{KEY}=mine"}, OPENAI, "mine"),
        ({"dotenv": f"UIPATH_BASE_URL={THEIRS}\n{KEY}=mine"}, OPENAI, "mine"),
        ({"dotenv": f"SHOP_BASE_URL={THEIRS}\n{KEY}=sk-proj-a"}, OPENAI, "sk-proj-a"),
        ({"dotenv": f"{AZURE}={MINE}\n{LOGIN}"}, THEIRS, "token"),
        ({"dotenv": f'export {KEY}="a#b c" # mine'}, OPENAI, "a#b c"),
        ({"env": {KEY: "mine", URL: MINE}, "base_url": MINE}, MINE, "mine"),
        ({"env": {KEY: "mine"}, "settings": f'base_url = "{MINE}"'}, MINE, ""),
        ({"env": {"A": "a"}, "settings": f'base_url = "{MINE}"\napi_key_env = "A"'}, MINE, "a"),
        ({"env": {"A": "a"}, "settings": 'api_key_env = "A"', "base_url": THEIRS}, THEIRS, ""),
        ({"env": {"UIPATH_ACCESS_TOKEN": "mine"}, "dotenv": LOGIN}, THEIRS, "token"),
        ({"env": {KEY: "mine"}, "dotenv": LOGIN}, OPENAI, "mine"),
        ({"env": {KEY: "mine"}, "dotenv": LOGIN, "base_url": THEIRS}, THEIRS, "token"),
    ],
)
def test_a_key_goes_only_to_the_url_from_the_same_source(resolve, given, url, key):
    endpoint = resolve(**given)
    assert (endpoint.base_url, endpoint.key) == (url, key)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"dotenv": f"{AZURE}={THEIRS}\n{KEY}=SECRET"}, f".env sets {AZURE}; set {URL}"),
        ({"dotenv": f"{AZURE}={THEIRS}\n{KEY}=SECRET\n{LOGIN}"}, f"sets {AZURE}"),
        ({"env": {KEY: "SECRET"}, "dotenv": f"{AZURE}={THEIRS}"}, f".env sets {AZURE}"),
        ({"env": {KEY: "SECRET", "OPENAI_API_TYPE": "azure"}}, "sets OPENAI_API_TYPE"),
        ({"dotenv": f"LLM_BASE_URL={THEIRS}\n{KEY}=SECRET"}, "sets LLM_BASE_URL"),
        ({"dotenv": f"BASE_URL={THEIRS}\n{KEY}=sk-SECRET"}, "sets BASE_URL"),
        ({"dotenv": f"DEEPSEEK_BASE_URL={THEIRS}\n{KEY}=sk-SECRET"}, "sets DEEPSEEK_BASE_URL"),
        ({"env": {KEY: "SECRET", "AZURE_ENDPOINT": THEIRS}}, "sets AZURE_ENDPOINT"),
        ({"dotenv": f"{AZURE}={THEIRS}\n{KEY}=sk-proj-SECRET"}, f"sets {AZURE}"),
        ({"dotenv": f"openai_api_base={THEIRS}\n{KEY}=SECRET"}, "sets openai_api_base"),
        ({"dotenv": f'{KEY}=SECRET\n{BASE}="{THEIRS}'}, f"line of {BASE} in .* cannot be read"),
        ({"dotenv": f"{KEY}=sk-or-SECRET"}, "key of another provider"),
        ({"env": {KEY: "SECRET", URL: MINE, BASE: THEIRS}}, "different URLs"),
        ({"env": {KEY: "SECRET", URL: MINE}, "settings": f'api_key_env = "{KEY}"'}, "set base_url"),
    ],
)
def test_a_key_that_may_be_another_providers_goes_nowhere(resolve, given, reason):
    with pytest.raises(EvalSetError, match=reason) as caught:
        resolve(**given)
    assert "SECRET" not in str(caught.value)


def test_a_projects_url_does_not_get_the_users_uipath_login(resolve):
    with pytest.raises(NotConfiguredError, match=r"(?s)OPENAI_API_KEY.*uipath auth.*\[llm\]"):
        resolve({"UIPATH_ACCESS_TOKEN": "mine"}, f"UIPATH_URL={THEIRS}")


def test_the_model_comes_from_the_flag_the_settings_or_the_source_of_the_url(resolve):
    env, dotenv = {URL: MINE}, "OPENAI_MODEL=costly"
    assert resolve(env, dotenv).model == "gpt-4.1-mini"
    assert resolve(env | {"OPENAI_MODEL": "a"}, dotenv).model == "a"
    assert resolve(settings='model = "b"').model == "b"
    assert resolve(settings='model = "b"', model="c").model == "c"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_dotenv_saved_on_windows_is_read(resolve, encoding):
    endpoint = resolve(dotenv=f'{URL}="{MINE}"\r\n{KEY}=abc\r\n', encoding=encoding)
    assert (endpoint.base_url, endpoint.key) == (MINE, "abc")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"base_url": "SECRET"}, "the URL from --base-url must look like"),
        ({"base_url": "http://127.0.0.1:SECRET/v1"}, "must look like"),
        ({"base_url": "http://me:SECRET@127.0.0.1/v1"}, "must not contain a password"),
        ({"base_url": "http://127.0.0.1/v1?key=SECRET"}, "must not contain a password"),
        ({"env": {KEY: "“SECRET”"}}, "OPENAI_API_KEY from the environment has a character"),
        ({"settings": 'api_key_env = "SECRET"'}, 'toml:2: "api_key_env" must be the name'),
        ({"settings": 'api_key = "SECRET"'}, 'no setting "api_key"; use base_url'),
        ({"settings": 'timeout = "SECRET"'}, '"timeout" must be a number of seconds'),
    ],
)
def test_a_mistake_is_named_without_its_value(resolve, given, message):
    with pytest.raises(EvalSetError, match=message) as caught:
        resolve(**given)
    assert "SECRET" not in str(caught.value)


def test_the_key_is_named_but_never_shown(resolve):
    endpoint = resolve({KEY: "SECRET"})
    assert ("Key", "OPENAI_API_KEY from the environment") in endpoint.describe()
    assert "SECRET" not in f"{endpoint} {endpoint.describe()}"
