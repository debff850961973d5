import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalset._formats.schema_check import Unchecked, schema_checker
from evalset._model.tool_names import sanitize_tool_name
from evalset._project.agent_files import find_project
from support.files import REAL, SAMPLE, needs_real, write_json

SET = "evals/eval-sets/set.json"
QUERY = {"type": "object", "properties": {"q": {"type": "string"}}, "required": ["q"]}


@given(st.text(st.sampled_from("aZ9_- \t\n\u00a0.é中/"), max_size=80))
def test_names_are_sanitised_as_the_sdk_does(name):
    from uipath.eval._helpers.evaluators_helpers import _sanitize_tool_name

    assert sanitize_tool_name(name) == _sanitize_tool_name(name)


def test_the_sample_project_is_found_with_its_tools():
    project = find_project(SAMPLE["legacy"])
    assert project.is_low_code and project.is_conversational and project.lists_every_tool
    assert project.tool("Start_Return") is project.tool("Start Return")
    assert project.tool("Start_Return").input_schema["required"] == ["orderId", "reason"]
    assert project.tool("start_return") is None


@needs_real
@pytest.mark.parametrize(
    ("folder", "calls"),
    [
        ("tradeflowx/OFAC_Screening_Agent", ["DesignatedNationalsList", "OFACSDNSearch"]),
        ("tradeflowx/TradeX_COOAgent", ["WebSearchTool"]),
        (
            "vigilance-q/Trend Analysis Agent",
            ["Read_Historical_Trends_Data", "Trend_and_OOT_Evaluation_Rules"],
        ),
        ("uipath-skills/EvalSol/TriageAgent", []),
    ],
)
def test_real_low_code_projects(folder, calls):
    project = find_project(REAL / folder / SET)
    assert project.root.name == folder.split("/")[-1]
    assert [tool.call_name for tool in project.tools] == calls
    assert all(tool.input_schema for tool in project.tools if tool.kind == "tool")
    entry = project.entry_point()
    assert entry.input_schema["properties"] and entry.output_schema["properties"]


def test_inline_resources_mcp_tools_and_escalations(tmp_path):
    mcp = {"$resourceType": "mcp", "name": "Server", "isEnabled": False}
    mcp["availableTools"] = [{"name": "look up", "inputSchema": QUERY}, 7, {"name": None}]
    help = {"$resourceType": "escalation", "name": "Ask Boss", "channels": [{"inputSchema": QUERY}]}
    write_json(tmp_path / "agent.json", {"type": "lowCode", "resources": [mcp]})
    write_json(tmp_path / "resources/a/b/any.json", help)
    project = find_project(tmp_path / SET)
    assert [(t.name, t.call_name, t.input_schema, t.is_enabled) for t in project.tools] == [
        ("look up", "look_up", QUERY, False),
        ("Ask Boss", "escalate_Ask_Boss", QUERY, True),
    ]
    assert project.lists_every_tool
    (tmp_path / "resources/broken.json").write_text("{", encoding="utf-8")
    assert not find_project(tmp_path / SET).lists_every_tool


@pytest.mark.parametrize("file", ["entry-points.json", "uipath.json"])
def test_a_coded_project_gives_its_schemas_without_being_run(tmp_path, file):
    (tmp_path / "main.py").write_text("raise SystemExit", encoding="utf-8")
    entry = {"filePath": "main", "input": QUERY, "output": {}}
    write_json(tmp_path / file, {"entryPoints": [entry]})
    project = find_project(tmp_path / SET)
    assert not project.is_low_code and not project.lists_every_tool
    only = project.entry_point()
    assert (only.input_schema, only.output_schema) == (QUERY, None)
    write_json(tmp_path / file, {"entryPoints": [entry, entry | {"filePath": "other"}]})
    project = find_project(tmp_path / SET)
    assert project.entry_point() is None
    assert project.entry_point("other").input_schema == QUERY


def test_the_search_stops_at_the_repository(tmp_path):
    write_json(tmp_path / "uipath.json", {})
    (tmp_path / "inner/.git").mkdir(parents=True)
    assert find_project(tmp_path / "inner" / SET) is None


def test_schema_breaks_are_put_in_plain_words():
    check = schema_checker(find_project(SAMPLE["v1"]).tool("Start Return").input_schema)
    assert check({"orderId": 1, "reason": "damaged"}) == []
    assert check({"orderId": "1"}) == [
        (("orderId",), '"orderId" must be a whole number, not text'),
        ((), '"reason" is required'),
    ]
    assert schema_checker(QUERY, partial=True)({}) == []


def test_a_reference_outside_the_schema_is_never_followed(tmp_path):
    outside = write_json(tmp_path / "text.json", {"type": "string"})
    properties = {"far": {"$ref": outside.as_uri()}, "near": {"$ref": "#/$defs/text"}}
    check = schema_checker({"properties": properties, "$defs": {"text": {"type": "string"}}})
    assert [remark.path for remark in check({"far": 1, "near": 1})] == [("near",)]


@pytest.mark.parametrize("schema", [{"type": "blob"}, {"$ref": "#"}, {"properties": 3}, {"$id": 3}])
def test_an_invalid_schema_is_reported_as_unchecked(schema):
    assert [type(each) for each in schema_checker(schema)({"a": 1})] == [Unchecked]
