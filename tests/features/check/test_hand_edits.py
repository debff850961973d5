"""What an edit of the JSON, or of a coded agent's source, breaks without an error."""

import shutil

import pytest

from support.checks import codes, problems, project, v1_evaluator
from support.driver import private_copy
from support.facts import fact_case, write_fact_set
from support.files import (
    ROOT,
    SAMPLE,
    SAMPLES,
    agent,
    legacy_case,
    legacy_set,
    read_json,
    v1_case,
    v1_set,
    write_json,
)

REPLY_KEY = "uipath__agent_response_messages"
JUDGE = {"model": "m", "prompt": "{{ActualOutput}} {{ExpectedOutput}}"}
EVALUATORS = {
    "exact": ("exact-match", {}),
    "similar": ("json-similarity", {}),
    "judge": ("llm-judge-output-semantic-similarity", JUDGE),
    "same": ("custom", {}),
    "negated": ("exact-match", {"negated": True}),
    "only-a": ("exact-match", {"targetOutputKey": "a"}),
}


def messages(path, code):
    return [problem.message for problem in problems(path) if problem.code == code]


def set_with(folder, outputs, attached=(), **keys):
    criteria = {id: {"expectedOutput": output} for id, output in outputs.items()}
    ids = [*outputs, *attached]
    value = v1_set(v1_case(evaluationCriterias=criteria, **keys), evaluatorRefs=ids)
    evaluators = [v1_evaluator(id, EVALUATORS[id][0], **EVALUATORS[id][1]) for id in ids]
    for evaluator in evaluators:
        if evaluator["id"] == "same":
            evaluator["evaluatorSchema"] = "file://same_answer.py:SameAnswerEvaluator"
    return project(folder, value, *evaluators)


def reply(*texts, **arguments):
    listed = [{"role": "assistant", "contentParts": [{"data": {"inline": t}}]} for t in texts]
    if arguments:
        listed[0]["toolCalls"] = [{"name": "find", "input": arguments}]
    return {REPLY_KEY: listed}


def test_an_edit_of_one_copy_in_the_sample_is_found(tmp_path, cli):
    path = private_copy(tmp_path, SAMPLES) / "evaluations/eval-sets" / SAMPLE["v1"].name
    value = read_json(path)
    criteria = value["evaluations"][0]["evaluationCriterias"]["json-similarity"]
    criteria["expectedOutput"][REPLY_KEY][-1]["contentParts"][0]["data"]["inline"] += " Bye now."
    write_json(path, value)
    code, out, _ = cli("check", path, "--strict")
    assert code == 1 and "Bye now." in out and codes(path) == ["conflicting-copies"]


@pytest.mark.parametrize(
    ("outputs", "said"),
    [
        ({"exact": {"a": 1}, "similar": {"a": 2}}, '1 in "a", but "similar" expects 2'),
        ({"exact": {"a": 1}, "similar": {"a": 1, "b": 2}}, 'expects nothing in "b"'),
        ({"only-a": {"a": "yes"}, "similar": {"a": "no", "b": 1}}, '"yes" in "a"'),
        ({"exact": {"a": True}, "judge": {"a": False}}, "expects false"),
        ({"exact": reply("You now have 30 days."), "judge": reply("In 45 days.")}, "45"),
        ({"exact": reply("Ok", "Hi", id=1), "similar": reply("Ok", "Hi", id=2)}, "a tool call"),
        ({"exact": reply("Wait.", "Shipped."), "same": reply("Packed.")}, '"Packed."'),
        ({"exact": reply("Wait.", "Shipped.", id=1), "same": reply("Shipped.")}, None),
        ({"exact": {"a": "8.0"}, "similar": {"a": 8.0}}, None),
        ({"exact": {"a": "Yes"}, "similar": {"a": "yes"}}, None),
        ({"exact": {"a": 1, "b": 2}, "similar": {"a": 1}}, None),
        ({"only-a": {"a": 1, "b": 1}, "similar": {"a": 1, "b": 2}}, None),
        ({"exact": {"a": 1}, "negated": {"a": 2}}, None),
        ({"exact": reply("Wait 5 s.", "Pay 1,250 in 30 days."), "judge": reply("1250.00")}, None),
        ({"exact": reply("Hello!"), "judge": reply("A polite greeting")}, None),
    ],
)
def test_copies_conflict_only_where_both_evaluators_compare(tmp_path, outputs, said):
    found = messages(set_with(tmp_path, outputs), "conflicting-copies")
    assert [said in message for message in found] == ([True] if said else [])


def test_an_edit_of_the_copy_that_nothing_reads_is_found(tmp_path):
    path = set_with(tmp_path, {"exact": {"a": 1}}, expectedOutput={"a": 2})
    [message] = messages(path, "conflicting-copies")
    assert 'own "expectedOutput" with 2 is never used' in message


def test_an_evaluator_that_no_case_uses(tmp_path):
    path = set_with(tmp_path, {"exact": {"a": 1}}, attached=["similar"])
    [problem] = [each for each in problems(path) if each.code == "unused-evaluator"]
    assert problem.path == ("evaluatorRefs", 1) and '"similar"' in problem.message

    value = read_json(path)
    value["evaluations"].append(v1_case(id="2", name="2", evaluationCriterias={"similar": None}))
    assert "unused-evaluator" not in codes(write_json(path, value))
    assert codes(write_json(path, value | {"evaluations": []})) == []


TOOL = "@tool\ndef get_order(order_id: int): ...\n"
AGENTS = ROOT / "tests/frameworks/agents"


def coded_set(folder, source, name="find_order", arguments=None, **keys):
    write_json(folder / "langgraph.json", {"graphs": {"agent": "./graph.py:graph"}})
    (folder / "graph.py").write_text(source, "utf-8")
    call = {"name": name, "arguments": {"order_id": 1} if arguments is None else arguments}
    case = legacy_case(response=[agent("", toolCalls=[call]), agent("Done.")], **keys)
    return write_json(folder / "evaluations/eval-sets/set.json", legacy_set(case))


@pytest.mark.parametrize(
    "source",
    [
        TOOL + "graph = create_agent(model, tools=[get_order])",
        TOOL + "base = [get_order]\nbase += [get_order]\nToolNode([*base])",
        '@tool("get_order")\ndef find_order(): ...\nmodel.bind_tools([find_order])',
        'def f(): ...\nt = StructuredTool.from_function(f, name="get_order")\nAgent(tools=[t])',
        '@agent.tool\ndef get_order(ctx): ...\nPROMPT = "Always use find_order."',
    ],
)
def test_a_renamed_tool_is_found(tmp_path, source):
    [message] = messages(coded_set(tmp_path, source), "unknown-tool")
    assert 'no tool "find_order", only "get_order"' in message and "rename-tool" in message


@pytest.mark.parametrize(
    "rest",
    [
        "create_agent(model, [get_order, TavilySearch()])",
        "from shop_library import find\nAgent(tools=[get_order, find])",
        "tools = [get_order]\ntools += load()\nAgent(tools=tools)",
        "tools = [get_order]\ntools.extend(load())\nAgent(tools=tools)",
        "tools = [get_order]\ndef build(tools): return Agent(tools=tools)",
        "Agent(tools=[get_order], mcp_servers=[server])",
        "Agent(tools=[get_order], handoffs=[billing])",
        "create_deep_agent(tools=[get_order])",
        'Agent(tools=[StructuredTool.from_function(get_order, name=f"{verb}_order")])',
        'NAME = "find_order"\n@tool(NAME)\ndef other(): ...',
        "class find_order(BaseModel): ...\ncreate_agent(model, response_format=find_order)",
        "import broken",
    ],
)
def test_a_tool_that_may_come_from_elsewhere_is_not_reported(tmp_path, rest):
    (tmp_path / "broken.py").write_text("def (")
    assert messages(coded_set(tmp_path, TOOL + rest), "unknown-tool") == []


def test_old_names_in_simulations_and_key_facts_are_found_and_can_be_renamed(tmp_path, cli):
    simulated = {"simulateTools": True, "toolsToSimulate": [{"name": "find order"}]}
    legacy = coded_set(tmp_path, TOOL, "get_order", **simulated)
    facts = write_fact_set(tmp_path, fact_case(facts={"say": ["hi"], "notCall": ["find_order"]}))
    assert [len(messages(path, "unknown-tool")) for path in (legacy, facts)] == [1, 1]
    assert cli("rename-tool", "find_order", "get_order", tmp_path)[0] == 0
    assert [messages(path, "unknown-tool") for path in (legacy, facts)] == [[], []]


@pytest.mark.parametrize(
    ("parameter", "is_missing"),
    [
        ("region: str", True),
        ('region: Literal["EU", "US"]', True),
        ('region: Annotated[str, Field(description="Where")]', True),
        ('region: str = "EU"', False),
        ('region: Annotated[str, Field(default="EU")]', False),
        ("region: Annotated[str, InjectedToolArg]", False),
        ("ctx: Context, tool_context", False),
    ],
)
def test_a_new_required_parameter_is_found(tmp_path, parameter, is_missing):
    source = f"@tool\ndef find_order(order_id: int, {parameter}): ..."
    found = messages(coded_set(tmp_path, source), "tool-arguments")
    assert ['also needs "region"' in message for message in found] == [True] * is_missing


@pytest.mark.parametrize("subset", [False, True])
def test_criteria_need_every_argument_unless_a_subset_is_enough(tmp_path, subset):
    coded_set(tmp_path, "@tool\ndef find_order(order_id: int, region: str): ...")
    criteria = {"args": {"toolCalls": [{"name": "find_order", "args": {"order_id": 1}}]}}
    value = v1_set(v1_case(evaluationCriterias=criteria), evaluatorRefs=["args"])
    evaluator = v1_evaluator("args", "tool-call-args", subset=subset)
    path = project(tmp_path / "evaluations", value, evaluator)
    assert len(messages(path, "tool-arguments")) == (0 if subset else 1)


@pytest.mark.parametrize("file", sorted(AGENTS.glob("*_agent.py")), ids=lambda file: file.stem)
def test_the_agent_of_each_framework(tmp_path, file):
    shutil.copy(AGENTS / "shop_tools.py", tmp_path)
    source, arguments = file.read_text("utf-8"), {"order_id": 1, "detailed": True}
    found = set(codes(coded_set(tmp_path, source, "find_order", arguments)))
    assert not found & {"unknown-tool", "tool-arguments"}
    assert "tool-arguments" in codes(coded_set(tmp_path, source, "find_order"))
    assert "unknown-tool" in codes(coded_set(tmp_path, source, "look_up", arguments))
