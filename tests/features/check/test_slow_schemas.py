"""No schema can hang a check, and one that is stopped is reported."""

from itertools import count, product
from types import SimpleNamespace

import pytest
from jsonschema import Draft202012Validator

from evalset._formats import schema_check
from evalset._formats.schema_check import Unchecked, schema_checker
from support.checks import codes, project
from support.files import agent, legacy_case, legacy_set, write_json

OPERATORS = ("and", "or", "not", "eq")
FILTERS = [{"properties": {"arg": {"$ref": "#"}, "op": {"const": op}}} for op in OPERATORS]


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Each reading takes 0.1 ms, so that no result depends on the machine."""
    ticks = count()
    fake = SimpleNamespace(perf_counter=lambda: next(ticks) / 10_000)
    monkeypatch.setattr(schema_check, "time", fake)
    return fake.perf_counter


def nested(depth, op="wrong"):
    return {"op": "and", "arg": nested(depth - 1, op)} if depth else {"op": op}


def doubling(level):
    """Each of 40 definitions refers twice to the next."""
    levels = {f"d{n}": level({"$ref": f"#/$defs/d{n + 1}"}) for n in range(40)}
    return {"$ref": "#/$defs/d0", "$defs": {**levels, "d40": {"type": "string"}}}


@pytest.mark.parametrize(
    "schema",
    [
        {"oneOf": FILTERS},
        {"anyOf": FILTERS},
        {"not": {"anyOf": FILTERS[:1], "oneOf": FILTERS}},
        {"$schema": "http://json-schema.org/draft-07/schema#", "oneOf": FILTERS},
        doubling(lambda ref: {"anyOf": [ref, ref]}),
        {"unevaluatedProperties": False}
        | doubling(lambda ref: {"dependentSchemas": {"op": ref, "arg": ref}}),
    ],
)
def test_an_exponential_schema_is_stopped_and_is_never_a_pass(schema):
    assert [type(each) for each in schema_checker(schema)(nested(20))] == [Unchecked]


def test_slow_values_share_one_budget_and_small_ones_still_get_a_verdict(tmp_path, clock):
    tool = {"$resourceType": "tool", "name": "f", "inputSchema": {"oneOf": FILTERS}}
    chat = {"type": "lowCode", "metadata": {"isConversational": True}, "resources": [tool]}
    write_json(tmp_path / "agent.json", chat)
    values = [*[nested(10)] * 30, nested(1), nested(1, "eq")]
    made = [{"name": "f", "arguments": value} for value in values]
    case = legacy_case(response=[agent("", toolCalls=made), agent("x")])
    found = codes(project(tmp_path, legacy_set(case)))
    assert found == ["unchecked-schema"] * 30 + ["tool-arguments"]
    assert clock() < 2


def test_a_large_value_gets_a_verdict():
    check = schema_checker({"uniqueItems": True, "items": {"required": ["n"]}})
    assert [each.path for each in check([*({"n": n} for n in range(3000)), {}])] == [(3000,)]


def test_unique_items_agrees_with_jsonschema():
    schema = {"uniqueItems": True}
    items = [1, 1.0, True, "1", None, [], {}, [1], [True], {"a": 1, "b": 0}, {"b": 0, "a": 1.0}]
    check, judge = schema_checker(schema), Draft202012Validator(schema)
    for pair in map(list, product(items, repeat=2)):
        assert (not check(pair)) == judge.is_valid(pair), pair


def test_a_choice_that_is_an_object_is_shown():
    [remark] = schema_checker({"enum": [{"a": 1}]})(2)
    assert remark.message == 'the value must be one of {"a": 1}, not 2'
