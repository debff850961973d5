"""Opt-in: EVALSET_TEST_MODEL_URL names an OpenAI-compatible server, such as llama.cpp's.

It shows that a real server takes our requests, and that what is kept is valid. It does not judge
the quality of the cases.
"""

import os

import pytest

from support.checks import codes
from support.driver import private_copy
from support.files import SAMPLE, read_json, write_json, write_settings
from support.sdk import assert_agent_can_read

URL = os.environ.get("EVALSET_TEST_MODEL_URL")
pytestmark = pytest.mark.skipif(not URL, reason="set EVALSET_TEST_MODEL_URL to run it")


@pytest.mark.timeout(3600)
def test_a_real_model_writes_valid_cases(cli, tmp_path, format):
    write_settings("[llm]\ntimeout = 600")
    path = private_copy(tmp_path, SAMPLE[format])
    write_json(path, read_json(path) | {"evaluations": []})  # a tiny model only copies examples
    code, _, err = cli("generate", path, "--base-url", URL, "--count", 1)
    print(err, path)
    assert code == 0 and "tokens (" in err
    assert "generatedBy" in read_json(path)["evaluations"][-1]
    assert codes(path, "error") == [] and "tool-arguments" not in codes(path)
    assert_agent_can_read(path)
