"""No pattern in a schema can hang a check, and one that cannot be run is reported."""

import pytest
from jsonschema import Draft202012Validator

from evalset._formats import patterns
from evalset._formats.schema_check import Unchecked, schema_checker
from support.checks import codes, project
from support.files import agent, legacy_case, legacy_set, write_json

SLOW, TEXT = "^(a|a)*$", "a" * 60 + "!"
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def calls(folder, pattern, texts):
    tool = {"$resourceType": "tool", "name": "f"}
    tool["inputSchema"] = {"properties": {"q": {"pattern": pattern}}}
    chat = {"type": "lowCode", "metadata": {"isConversational": True}, "resources": [tool]}
    write_json(folder / "agent.json", chat)
    made = [{"name": "f", "arguments": {"q": text}} for text in texts]
    case = legacy_case(response=[agent("", toolCalls=made), agent("x")])
    return project(folder, legacy_set(case))


def test_a_pattern_that_hangs_re_gets_a_verdict(tmp_path):
    texts = ["Ridge 2 ultralight backpacking tent with footprint.", "Ridge 2"]
    assert codes(calls(tmp_path, r"^([A-Za-z0-9]+\s?)*$", texts)) == ["tool-arguments"]


@pytest.mark.parametrize(
    "schema",
    [
        {"additionalProperties": {"pattern": SLOW}},
        {"additionalProperties": {"not": {"pattern": SLOW}}},
        {"additionalProperties": {"$schema": DRAFT_7, "pattern": SLOW}},
        {"propertyNames": {"pattern": SLOW}},
        {"patternProperties": {SLOW: {}}},
        {"additionalProperties": False, "patternProperties": {SLOW: {}}},
        {"$schema": DRAFT_7, "additionalProperties": False, "patternProperties": {SLOW: {}}},
        {"unevaluatedProperties": False, "allOf": [{"patternProperties": {SLOW: {}}}]},
        *(
            {"propertyNames": {"pattern": each}}
            for each in ("(", "a{5000000}", "((a{99}){99}){99}", "(" * 30 + "a" + ")+" * 30)
        ),
    ],
)
def test_a_pattern_that_cannot_be_run_is_never_a_pass(schema):
    assert [type(each) for each in schema_checker(schema)({TEXT: TEXT})] == [Unchecked]


@pytest.mark.parametrize("value", [{"x1": 1}, {"x1": "a"}, {"y": 1}, {"id": "é1"}, {"id": "1"}])
@pytest.mark.parametrize("additional", [False, True, {"type": "string"}])
def test_ordinary_patterns_agree_with_jsonschema(value, additional):
    schema = {
        "properties": {"id": {"pattern": r"^(?!\d)\w{2,255}$"}},
        "patternProperties": {r"^x\d": {"type": "integer"}},
        "additionalProperties": additional,
    }
    errors = Draft202012Validator(schema).iter_errors(value)
    assert [each.path for each in schema_checker(schema)(value)] == [tuple(e.path) for e in errors]


def test_many_slow_values_share_one_budget(tmp_path, monkeypatch):
    compiled, granted = patterns._compile(SLOW), []

    class Recorder:
        def search(self, text, timeout):
            granted.append(timeout)
            return compiled.search(text, timeout=timeout)

    monkeypatch.setattr(patterns, "_compile", lambda _: Recorder())
    found = codes(calls(tmp_path, SLOW, [f"{TEXT}{number}" for number in range(200)] + ["b", "a"]))
    assert found == ["unchecked-schema"] * 200 + ["tool-arguments"]
    assert sum(granted) < 1
