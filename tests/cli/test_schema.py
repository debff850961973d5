import json

import pytest
from jsonschema import Draft202012Validator

from evalset._formats.json_schema import json_schema
from evalset._model.header import format_of
from support.files import (
    SAMPLE,
    agent,
    in_snake_case,
    legacy_case,
    legacy_set,
    read_json,
    real_sets,
    v1_case,
    v1_set,
)
from support.sdk import sdk_accepts

VALIDATORS = {format: Draft202012Validator(json_schema(format)) for format in ("legacy", "v1")}


def passes(value):
    return VALIDATORS[format_of(value)].is_valid(value)


def test_the_command_prints_a_valid_schema(cli, format):
    code, out, err = cli("schema", format)
    assert (code, err) == (0, "")
    Draft202012Validator.check_schema(json.loads(out))
    validator = Draft202012Validator(json.loads(out))
    assert [each for each in SAMPLE if validator.is_valid(read_json(SAMPLE[each]))] == [format]


@pytest.mark.parametrize("path", real_sets())
def test_a_real_set_passes_if_the_sdk_loads_it(path):
    assert passes(read_json(path)) == sdk_accepts(path)


@pytest.mark.parametrize(
    ("value", "is_valid"),
    [
        (in_snake_case(read_json(SAMPLE["legacy"])), True),
        (in_snake_case(read_json(SAMPLE["v1"])), True),
        (legacy_set(legacy_case([[{"text": "no role"}]])), True),
        (v1_set(v1_case(), evaluatorConfigs=["a", {"ref": "b", "weight": 2}]), True),
        (in_snake_case(legacy_set(legacy_case(expectedOutput="text"))), False),
        (legacy_set(legacy_case([[{"role": "assistant", "text": ""}]])), False),
        (legacy_set(legacy_case([[agent("", toolCalls=[{"name": "a", "arguments": {}}])]])), False),
        (v1_set({"id": "a", "name": "no criteria", "inputs": {}}), False),
        (v1_set(v1_case(), evaluatorConfigs=[{"ref": "b", "weight": -1}]), False),
        (v1_set(v1_case(id=1)), False),
    ],
)
def test_the_schema_agrees_with_the_sdk(value, is_valid):
    assert (passes(value), sdk_accepts(json.dumps(value))) == (is_valid, is_valid)
