import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from evalset._base.text import visible
from evalset._document.document import Document
from evalset._features.exporters.export import Export
from evalset._features.exporters.markdown import to_markdown
from support.files import (
    RESPONSE,
    SAMPLE,
    STUDIO_EXPORT,
    agent,
    legacy_case,
    legacy_set,
    needs_real,
    real_sets,
    user,
    v1_case,
    v1_message,
    v1_set,
    write_json,
)
from support.sdk import assert_agent_can_read, sdk_load

ODD = "a\u2028b\r\n\x1b[0m \ud83d \x85 "
ODD_CALLS = [
    {"name": "f", "arguments": {"n": None, ODD: [1.5]}, "result": {"value": value}}
    for value in (ODD, "", None, {"a": [0]})
]
ODD_SET = legacy_set(
    legacy_case(
        [[agent("first")], [user(""), agent(ODD, toolCalls=ODD_CALLS), agent("")], [user("a")]],
        ODD,
        [agent("", toolCalls=[{"name": "g h", "arguments": {}}])] * 2,
    )
)


def essence(path):
    """Roles, text, calls and results as text, as the SDK loads them."""

    def result(call):
        value = call["result"].get("output")
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    def message(raw):
        texts = [part["data"]["inline"] for part in raw["contentParts"] if "inline" in part["data"]]
        calls = [(c["name"], c["input"], "result" in c and result(c)) for c in raw["toolCalls"]]
        return raw["role"], texts, calls

    def sides(case):
        expected = next(iter(case.evaluation_criterias.values()))["expectedOutput"][RESPONSE]
        return list(map(message, case.inputs["messages"])), list(map(message, expected))

    return list(map(sides, sdk_load(path).evaluations))


@pytest.mark.parametrize(
    "source", [*SAMPLE.values(), ODD_SET, pytest.param(STUDIO_EXPORT, marks=needs_real)]
)
def test_openai_and_back(cli, tmp_path, source, format):
    path = write_json(tmp_path / "source.json", source) if isinstance(source, dict) else source
    code, out, _ = cli("export", path, "--as", "openai")
    assert code == 0 and len(out.splitlines()) == len(essence(path))
    (tmp_path / "chats").write_text(out, encoding="utf-8")
    back = write_json(tmp_path / "back.json", legacy_set() if format == "legacy" else v1_set())
    assert cli("import", tmp_path / "chats", "--into", back)[0] == 0
    assert essence(back) == essence(path)
    assert_agent_can_read(back)


UNANSWERED = [v1_message("assistant", "a", toolCalls=[{"name": "f"}]), v1_message("user", "b")]


@pytest.mark.parametrize("source", [SAMPLE["legacy"], v1_set(v1_case(UNANSWERED))])
def test_every_call_is_answered_before_the_chat_goes_on(cli, tmp_path, source):
    path = write_json(tmp_path / "set.json", source) if isinstance(source, dict) else source
    lines = cli("export", path, "--as", "openai")[1].splitlines()
    assert lines
    for line in lines:
        waiting = []
        for message in json.loads(line)["messages"]:
            if message["role"] == "tool":
                waiting.remove(message["tool_call_id"])
            else:
                assert waiting == []
                waiting = [call["id"] for call in message.get("tool_calls", [])]


def test_it_reports_what_it_changes_or_drops(cli, tmp_path):
    failed = {"name": "A b", "input": {}, "result": {"output": 1, "isError": True}}
    file = {"mimeType": "image/png", "name": "a", "data": {"uri": "x"}}
    cited = {"mimeType": "text/markdown", "data": {"inline": "b"}, "citations": [{"offset": 0}]}
    case = v1_case(
        [
            v1_message("user", "a", file),
            v1_message("assistant", "a", cited, toolCalls=[failed, {"name": "c"}]),
            v1_message("user", "c"),
        ],
        expectedAgentBehavior="Kind",
        mockingStrategy={"type": "mockito"},
        tags=["x"],
    )
    case["inputs"]["locale"] = "en"
    case["evaluationCriterias"] |= {"b": {"searchText": "x"}, "c": {"expectedOutput": {"n": 1}}}
    path = write_json(tmp_path / "set.json", v1_set(case, v1_case(inputs={"n": 1})))
    code, out, err = cli("export", path, "--as", "openai")
    assert (code, out.count("\n")) == (0, 1)
    words = "name, id|attachment|citations|into parts|error flag|JSON text|no result|A b|behaviour"
    words += "|simulation|tags|inputs other|searchText|different things|not a conversation"
    assert [each for each in words.split("|") if each not in err] == []


@pytest.mark.parametrize("form", ["openai", "markdown"])
def test_a_broken_case_is_named_and_the_rest_exported(cli, tmp_path, form):
    path = write_json(tmp_path / "set.json", legacy_set(7, legacy_case()))
    code, out, err = cli("export", path, "--as", form)
    assert code == 1 and "Hello" in out and f"{path}:10: note: a case that cannot be read" in err


@pytest.mark.parametrize("path", real_sets(lambda value: value["evaluations"]))
def test_markdown_has_every_public_case(cli, path):
    code, out, _ = cli("export", path, "--as", "markdown")
    headings = [token.tag for token in MarkdownIt().parse(out) if token.type == "heading_open"]
    assert (code, headings.count("h2")) == (0, len(Document.open(path).cases))


MARKUP = [*"\\`*_[]()<>&#|~-+=!1.:a \n\x1b", "```", "    ", "<b>", "&amp;", "---"]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(MARKUP), max_size=12).map("".join))
def test_markdown_shows_text_as_typed(text):
    calls = [{"name": "f", "arguments": {}, "result": {"value": text}}]
    case = legacy_case([[agent("", toolCalls=calls)]], text, name=f"a{text}")
    page = "".join(to_markdown(Export(Document.from_value(legacy_set(case)))))
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(page)
    assert [token.content for token in tokens if token.type == "fence"][1] == visible(text) + "\n"
    quote = next((at for at, token in enumerate(tokens) if token.type == "blockquote_open"), 0)
    end = next(at for at, token in enumerate(tokens) if token.content == "Expected response")
    parts = [part for token in tokens[quote:end] for part in token.children or ()] if quote else []
    assert {part.type for part in parts} <= {"text", "hardbreak"}
    assert "".join("".join(part.content for part in parts).split()) == "".join(
        visible(text).split()
    )


def test_a_chat_without_messages_is_not_written(cli, tmp_path):
    case = {"id": "a", "name": "a", "inputs": {"messages": []}, "evaluationCriterias": {}}
    code, out, err = cli("export", write_json(tmp_path / "s.json", v1_set(case)), "--as", "openai")
    assert (code, out, "is left out" in err) == (0, "", True)


@pytest.mark.parametrize("command", [("export", "--as", "markdown"), ("convert", "--to", "legacy")])
def test_a_message_without_a_role_is_no_crash(cli, tmp_path, command):
    message = v1_message("assistant", "Hello")
    del message["role"]
    path = write_json(tmp_path / "set.json", v1_set(v1_case([message, v1_message("user", "b")])))
    code, out, err = cli(*command, path)
    assert "Hello" in out if code == 0 else "role" in err
