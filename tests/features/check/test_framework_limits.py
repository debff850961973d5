"""What `check` says that a framework cannot do."""

import pytest

import evalset
from support.checks import codes, problems, v1_evaluator
from support.files import RESPONSE, v1_case, v1_message, write_json
from support.openai_chats import EXACT_MATCH, call, openai_set, says, set_in_project

LANGGRAPH, LLAMA, OPENAI = "langgraph.json", "llama_index.json", "openai_agents.json"
ADK, PYDANTIC, AGENT_FRAMEWORK = "google_adk.json", "pydantic_ai.json", "agent_framework.json"
ALL = (LANGGRAPH, LLAMA, OPENAI, ADK, PYDANTIC, AGENT_FRAMEWORK)
TOOLS = """
def find(order: int, detailed: bool): ...
def search(query: str): ...
@traced(name="cancel", span_type="tool")
def cancel_order(order: int): ...
agent = Agent(tools=[find, search, cancel_order])
"""
CRITERIA = {
    "order": {"toolCallsOrder": ["find"]},
    "count": {"toolCallsCount": {"find": ["=", 1]}},
    "args": {"toolCalls": [{"name": "find", "args": {"order": 7}}]},
    "output": {"toolOutputs": [{"name": "find", "output": "shipped"}]},
}


def chat(framework, *texts):
    build = says if framework == OPENAI else v1_message
    return [build("assistant" if at % 2 else "user", text) for at, text in enumerate(texts)]


def blind_evaluators(folder, framework, criteria, source=TOOLS):
    case = v1_case(chat(framework, "Hi"), evaluationCriterias=criteria)
    evaluators = [v1_evaluator(id, f"tool-call-{id}") for id in criteria]
    path = set_in_project(folder, framework, case, evaluators=evaluators, source=source)
    return [each.path[1] for each in problems(path) if each.code == "unseen-calls"]


@pytest.mark.parametrize("framework", ALL)
def test_a_history_reaches_only_some_agents(tmp_path, framework):
    path = set_in_project(tmp_path, framework, v1_case(chat(framework, "Hi", "Hello", "Bye")))
    assert ("unseen-history" in codes(path)) == (framework not in (LANGGRAPH, OPENAI))


@pytest.mark.parametrize("framework", ALL)
@pytest.mark.parametrize("messages", ["Hi", [says("user", "Hi")]])
def test_some_agents_miss_a_prompt_without_content_parts(tmp_path, framework, messages):
    path = set_in_project(tmp_path, framework, v1_case(messages))
    found = [each for each in problems(path) if each.code == "unseen-history"]
    assert len(found) == (framework in (PYDANTIC, LLAMA))
    assert all("contentParts" in each.fix.edits[0].value["messages"][0] for each in found)


def test_an_agents_own_text_input_is_not_a_chat(cli, tmp_path):
    path = set_in_project(tmp_path, PYDANTIC, v1_case("Hi", evaluationCriterias={}))
    schema = {"properties": {"messages": {"type": "string"}}}
    entry = {"filePath": "agent", "input": schema}
    write_json(tmp_path / "entry-points.json", {"entryPoints": [entry]})
    (tmp_path / "rows.csv").write_text("messages\nHello\n", "utf-8")
    assert cli("import", tmp_path / "rows.csv", "--into", path)[0] == 0
    assert "unseen-history" not in codes(path)
    assert '"messages": "Hello"' in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("framework", "blind"),
    [
        (LANGGRAPH, ["output"]),
        (PYDANTIC, []),
        (OPENAI, []),
        (LLAMA, ["args", "output"]),
        (AGENT_FRAMEWORK, ["args", "output"]),
        (ADK, ["order", "count", "args", "output"]),
    ],
)
def test_tool_evaluators_that_cannot_pass(tmp_path, framework, blind):
    assert blind_evaluators(tmp_path, framework, CRITERIA) == blind


@pytest.mark.parametrize(
    ("framework", "criteria", "is_blind"),
    [
        (LANGGRAPH, {"args": {"toolCalls": [{"name": "search", "args": {"query": "a"}}]}}, True),
        (LANGGRAPH, {"args": {"toolCalls": [{"name": "search", "args": {}}]}}, False),
        (LLAMA, {"args": {"toolCalls": [{"name": "find", "args": {"kwargs": {"a": 1}}}]}}, False),
        (ADK, {"order": {"toolCallsOrder": ["cancel"]}}, False),
        (ADK, {"order": {"toolCallsOrder": []}}, False),
        (ADK, {"count": {"toolCallsCount": {"find": ["<=", 1]}}}, False),
        (ADK, {"count": {"toolCallsCount": ["find"]}, "args": {"toolCalls": [1]}}, False),
    ],
)
def test_it_depends_on_the_expected_call(tmp_path, framework, criteria, is_blind):
    assert len(blind_evaluators(tmp_path, framework, criteria)) == is_blind


@pytest.mark.parametrize(
    ("framework", "line", "dotenv", "count"),
    [
        (OPENAI, "set_tracing_disabled(True)", "", 4),
        (OPENAI, "set_tracing_disabled(disabled=True)", "", 4),
        (OPENAI, "set_tracing_disabled(False)", "", 0),
        (OPENAI, "", "OPENAI_AGENTS_DISABLE_TRACING=1", 4),
        (AGENT_FRAMEWORK, "", "ENABLE_SENSITIVE_DATA=true", 0),
    ],
)
def test_it_depends_on_the_projects_tracing(tmp_path, framework, line, dotenv, count):
    (tmp_path / ".env").write_text(dotenv, "utf-8")
    assert len(blind_evaluators(tmp_path, framework, CRITERIA, TOOLS + line)) == count


@pytest.mark.parametrize(
    ("framework", "dotenv", "is_blind"),
    [
        (AGENT_FRAMEWORK, "", True),
        (OPENAI, "OPENAI_AGENTS_DISABLE_TRACING=1", True),
        (ADK, "", False),
    ],
)
def test_same_answer_needs_recorded_calls(cli, tmp_path, format, framework, dotenv, is_blind):
    path = set_in_project(tmp_path, framework).with_name("new.json")
    (tmp_path / ".env").write_text(dotenv, "utf-8")
    cli("new", path, "--with-evaluators", "--format", format)
    cases = evalset.load(path)
    case = cases.add_case("Call")
    case.prompt = "Hi"
    calls = [evalset.ToolCall("find", {"order": 7})]
    case.expected_response = [evalset.Message("agent", "", calls), evalset.Message("agent", "Hi")]
    cases.save()
    assert codes(path) == ["unseen-calls"] * is_blind


NO_TRACING = "OPENAI_AGENTS_DISABLE_TRACING=1"
FIND_7 = {"name": "find", "arguments": {"order": 7}}


@pytest.mark.parametrize(
    ("framework", "dotenv", "facts", "is_blind"),
    [
        (AGENT_FRAMEWORK, "", {"calls": [FIND_7]}, True),
        (AGENT_FRAMEWORK, "", {"calls": [{"name": "find"}], "notCall": ["search"]}, False),
        (OPENAI, NO_TRACING, {"calls": [{"name": "find"}]}, True),
        (OPENAI, NO_TRACING, {"notCall": ["find"]}, True),
        (OPENAI, NO_TRACING, {"calls": [{"name": "cancel"}]}, False),
        (OPENAI, NO_TRACING, {"say": ["hello"]}, False),
        (OPENAI, "", {"calls": [FIND_7], "notCall": ["search"]}, False),
        (ADK, "", {"calls": [FIND_7]}, False),
    ],
)
def test_key_facts_need_recorded_calls(cli, tmp_path, framework, dotenv, facts, is_blind):
    case = v1_case(chat(framework, "Hi"), evaluationCriterias={"key-facts": facts})
    path = set_in_project(tmp_path, framework, case, source=TOOLS)
    (tmp_path / ".env").write_text(dotenv, "utf-8")
    assert cli("attach", path, "--evaluator", "key-facts")[0] == 0
    assert codes(path).count("unseen-calls") == is_blind


@pytest.mark.parametrize(
    ("item", "code"),
    [
        (says("assistant", None) | {"tool_calls": []}, "bad-message"),
        (says("tool", "shipped"), "wrong-role"),
        (call("a"), "no-result"),
        ("Hi", "bad-message"),
    ],
)
def test_items_that_openai_agents_cannot_take(tmp_path, item, code):
    assert code in codes(openai_set(tmp_path, [item, says("user", "Hi")]))


@pytest.mark.parametrize("framework", ALL)
def test_exact_match_misses_the_reply_of_every_framework(tmp_path, framework):
    criteria = {"exact": {"expectedOutput": {RESPONSE: [v1_message("assistant", "Hello")]}}}
    case = v1_case(chat(framework, "Hi"), evaluationCriterias=criteria)
    path = set_in_project(tmp_path, framework, case, evaluators=[EXACT_MATCH])
    assert codes(path) == ["evaluator-mismatch"]


@pytest.mark.parametrize(("framework", "declared"), [(OPENAI, "result"), (LLAMA, "messages")])
def test_same_answer_reads_the_reply_that_a_schema_declares(cli, tmp_path, framework, declared):
    path = set_in_project(tmp_path, framework).with_name("new.json")
    entry = {"filePath": "agent", "output": {"properties": {declared: {}}}}
    write_json(tmp_path / "entry-points.json", {"entryPoints": [entry]})
    (tmp_path / "chat.txt").write_text("User: Hi\nAgent: Hello\n", "utf-8")
    cli("new", path, "--with-evaluators")
    cli("import", tmp_path / "chat.txt", "--into", path)
    assert RESPONSE in path.read_text("utf-8")
    assert codes(path) == []
