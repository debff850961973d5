import csv
import io
import json
import shutil

import pytest

from evalset import EvalSetError
from evalset._document.document import Document
from evalset._features.chats.importing import prepare
from evalset._features.chats.source import read_source
from support.files import (
    SAMPLE,
    SAMPLES,
    agent,
    legacy_case,
    legacy_set,
    read_json,
    user,
    v1_case,
    v1_message,
    v1_set,
    write_json,
)
from support.sdk import assert_agent_can_read, sdk_load, transcript

CHATS = SAMPLES / "chats"
TABLE = [
    ["user: How long do I have to return an item?", "=>", "assistant: 30 days from delivery."],
    ["user: How much is the Névé 2, with poles?", "=>", "assistant: It costs €249."],
    [
        'user: What does "3-season" mean?',
        "=>",
        "assistant: Made for spring, summer and autumn.\nNot for snow.",
    ],
]
HELLO = [["user: Hi", "=>", "assistant: Hello"]]


def say(role, content, **keys):
    return {"role": role, "content": content, **keys}


def call(call_id, name="f", arguments="{}"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def block(kind, **keys):
    return {"type": kind, **keys}


HI = [say("user", "Hi"), say("assistant", "Hello")]


def as_bytes(source):
    text = source if isinstance(source, str | bytes) else json.dumps(source, indent=1)
    return text.encode() if isinstance(text, str) else text


@pytest.fixture
def target(tmp_path, format):
    return write_json(tmp_path / "set.json", legacy_set() if format == "legacy" else v1_set())


@pytest.fixture
def imported(cli, tmp_path, target):
    """The cases as the SDK loads them, and the notes. The file's name tells nothing."""

    def run(source, *options):
        (path := tmp_path / "source").write_bytes(as_bytes(source))
        code, out, err = cli("import", path, "--into", target, *options)
        assert (code, out) == (0, ""), err
        assert_agent_can_read(target)
        cases = [transcript(target, at) for at in range(len(read_json(target)["evaluations"]))]
        notes = [line.removeprefix(f"{path}:") for line in err.splitlines() if ": note: " in line]
        return cases, [note.replace(" note:", "") for note in notes]

    return run


def test_every_sample_goes_into_a_new_set(cli, tmp_path, format):
    path = tmp_path / "new" / "set.json"
    code, _, err = cli("import", *sorted(CHATS.iterdir()), "--into", path, "--format", format)
    assert code == 0 and "added 9 cases" in err and "No evaluator is attached" in err
    assert_agent_can_read(path)
    assert "No, but you can return it within 30 days." in path.read_text(encoding="utf-8")


def test_openai(imported):
    cases, notes = imported((CHATS / "openai.jsonl").read_bytes())
    assert cases == [
        [
            "user: Where is order 1042?",
            """assistant: Find_Order({'orderId': 1042}) ={"status": "shipped"}""",
            "assistant: It has shipped.",
            "user: Can I still cancel it?",
            "=>",
            "assistant: No, but you can return it within 30 days.",
        ],
        ["user: Is this the Névé tent?", "=>", "assistant: Yes, that is the Névé 2."],
    ]
    assert notes == ["1: a system prompt is left out", "2: an image is left out"]


def test_results_join_their_calls_by_id(imported):
    [case], _ = imported(
        [
            say("developer", "Be brief"),
            say("user", "Go"),
            say("assistant", None, tool_calls=[call("1", "a"), call("2", "b", "")]),
            say("tool", [block("text", text="B")], tool_call_id="2"),
            say("tool", "A", tool_call_id="1"),
            say("assistant", None, tool_calls=[call("1", "again")]),
            say("tool", "C", tool_call_id="1"),
            say("assistant", None, function_call={"name": "old", "arguments": '{"n": 1}'}),
            say("function", "D", name="old"),
            say("user", "More"),
            say("assistant", None, refusal="No"),
        ]
    )
    assert case[1:] == [
        "assistant: a({}) =A b({}) =B",
        "assistant: again({}) =C",
        "assistant: old({'n': 1}) =D",
        *("user: More", "=>", "assistant: No"),
    ]


def test_anthropic(imported):
    [case], notes = imported((CHATS / "anthropic.json").read_bytes())
    assert case[:3] == [
        "user: Where is order 1042?",
        "assistant: Let me look. Find_Order({'orderId': 1042}) !timed out",
        "assistant: I cannot reach the order system just now.",
    ]
    assert notes == ["1: a system prompt is left out", "5: the model's thinking is left out"]


def test_anthropic_blocks_keep_their_order(imported):
    answer = [
        block("server_tool_use", id="s", name="web_search", input={}),
        block("web_search_tool_result", tool_use_id="s", content=[{"url": "u"}]),
        block("text", text="It is "),
        block("text", text="sunny.", citations=[{"url": "u"}]),
        block("tool_use", id="t", name="f", input={}),
    ]
    result = block("tool_result", tool_use_id="t", content=[block("text", text="ok")])
    [case], notes = imported(
        [say("user", "Go"), say("assistant", answer), say("user", [result, "And?"])]
    )
    assert case[1:] == [
        "assistant: web_search({}) =[{'url': 'u'}]",
        "assistant: It is sunny. f({}) =ok",
        *("user: And?", "=>"),
    ]
    assert '"citations" is left out' in notes[0] and "expects nothing" in notes[1]


def test_uipath(imported):
    [case], notes = imported((CHATS / "uipath-messages.json").read_bytes())
    assert (case[1], notes) == (
        "assistant: It has shipped. Find_Order({'orderId': 1042}) ={'status': 'shipped'}",
        [],
    )


def test_uipath_files_are_kept_and_inline_images_are_not_text(imported):
    uri = "urn:uipath:cas:file:orchestrator:7"
    file = {"mimeType": "application/pdf", "name": "a.pdf", "data": {"uri": uri}}
    image = {"mimeType": "image/png", "data": {"inline": "AAAA"}}
    messages = [v1_message("user", "Hi", file, image), v1_message("assistant", "Hello")]
    [case], [note] = imported({"exchanges": [{"messages": messages}]})
    assert case[0] == "user: Hi <a.pdf application/pdf>" and "image/png" in note


@pytest.mark.parametrize(
    "source",
    [
        HI,
        {"messages": HI},
        [{"messages": HI}],
        [HI],
        "\n".join(map(json.dumps, HI)),
        f"```json\n{json.dumps(HI)}\n```\n",
        json.dumps(HI).encode("utf-16"),
        json.dumps(HI).encode("utf-16-le"),
        [user("Hi"), agent("Hello")],
        legacy_case(),
        [v1_case()],
        "User: Hi\rAgent: Hello",
        "    **human:** Hi\n\n    **Assistant**: Hello\n",
        "[10:02] Customer：Hi\n[10:03] Bot：Hello\n---\n",
        "# Greeting\nUser:\nHi\nAgent:\nHello",
        "User (10:02): Hi\nAgent [10:03 am]: Hello",
        "# Greeting\n\n## User\n\nHi\n\n## Assistant\n\nHello\n",
        "**User**\nHi\n\n---\n\n**Claude**\nHello\n\n---\n",
        "You said:\nHi\nChatGPT said:\nHello",
        "Q,A\nHi,Hello",
        "Customer question,Ideal answer text\nHi,Hello",
        "Prompt;Expected Agent Response\nHi;Hello",
        "| Prompt | Answer |\n|---|:-:|\n| Hi | Hello |",
        "sep=;\nFrage;Antwort\nHi;Hello",
        "Answer\tQuestions (required)\nHello\tHi\nAnswer\tQuestions (required)",
    ],
)
def test_one_chat_in_many_shapes(imported, source):
    assert imported(source) == (HELLO, [])


def test_plain_text(imported, target):
    cases, notes = imported(
        "Monday\nSystem: be kind\nUser: Who?\nAgent: See\n\n---\nCustomer order\nCustomer: Ann\n"
        "```\nUser: root\n```\nUser: Bye\nAgent: Bye\n\n## Second\nHuman: Hi\nAI: Hello"
    )
    assert (
        cases[0][1] == "assistant: See\n\n---\nCustomer order\nCustomer: Ann\n```\nUser: root\n```"
    )
    assert cases[1:] == HELLO and sdk_load(target).evaluations[1].name == "Second"
    assert [note[:2] for note in notes] == ["1:", "2:", "8:"]


@pytest.mark.parametrize("turn", ["**{}:** {}\n\n---\n", "### {}\n{}\n---\n", "## {}:\n{}\n"])
def test_markdown_between_turns_does_not_cut_a_chat(imported, turn):
    said = [("User", "a"), ("Agent", "b"), ("User", "c"), ("Agent", "d")]
    cases, notes = imported("".join(turn.format(*each) for each in said))
    assert (cases, notes) == ([["user: a", "assistant: b", "user: c", "=>", "assistant: d"]], [])


def test_the_other_style_of_label_is_text(imported, target):
    answer = "Roles:\n## User\nasks\n## Agent\nanswers"
    [first], _ = imported(f"# Customer\nUser: Hi\nAgent: {answer}")
    assert first == ["user: Hi", "=>", f"assistant: {answer}"]
    [_, second], _ = imported("## User\nHi\n## Agent\nUser: a\nAgent: b")
    assert second == ["user: Hi", "=>", "assistant: User: a\nAgent: b"]


def test_a_last_label_without_text_is_no_answer(imported):
    [case], notes = imported("Human: Hi\n\nAssistant:")
    assert case == ["user: Hi", "=>"] and "expects nothing" in notes[0]


@pytest.mark.parametrize(
    "headings", ["User,Message,Agent,Response", "Customer,Customer request,Agent,Bot answer"]
)
def test_a_column_of_speakers_is_not_taken_for_what_they_said(imported, headings):
    assert imported(f"{headings}\nAnn,Hi,Bob,Hello")[0] == HELLO


def test_items_of_the_responses_api(imported):
    def called(id, name):
        return block("function_call", call_id=id, name=name, arguments='{"n": 1}')

    [case], notes = imported(
        [
            say("user", [block("input_text", text="Go")], type="message"),
            block("reasoning", summary=[]),
            *(called("1", "a"), called("2", "b")),
            block("function_call_output", call_id="2", output="B"),
            block("function_call_output", call_id="1", output=[block("input_text", text="A")]),
            block("custom_tool_call", call_id="3", name="c", input="ls"),
            block("custom_tool_call_output", call_id="3", output="C"),
            block("web_search_call", status="completed"),
            say("user", "More"),
            say("assistant", [block("output_text", text="Wait")], status="completed"),
            called("4", "d"),
        ]
    )
    assert case[1:] == [
        "assistant: a({'n': 1}) =A b({'n': 1}) =B",
        "assistant: c({'input': 'ls'}) =C",
        *("user: More", "=>", "assistant: Wait d({'n': 1})"),
    ]
    assert len(notes) == 3 and "thinking" in notes[0] and "web_search_call" in notes[2]


def test_a_chat_that_quotes_a_table_is_a_chat(imported):
    [case], _ = imported("User: Read\nquestion,answer\na,b\nAgent: Done")
    assert case == ["user: Read\nquestion,answer\na,b", "=>", "assistant: Done"]


def table(delimiter=",", title=""):
    text = io.StringIO()
    with open(CHATS / "prompts.csv", encoding="utf-8", newline="") as file:
        csv.writer(text, delimiter=delimiter).writerows(csv.reader(file))
    return title + text.getvalue()


@pytest.mark.parametrize(
    ("source", "note"),
    [
        (table().encode("utf-8-sig"), ""),
        (table(";").encode("cp1252"), "Windows-1252"),
        (table("\t").encode("utf-16"), ""),
        (table(";", "Prompts;;\r\n;;\r\n") + ";;\r\n", "above the headings"),
        (table(",", "Customer: Camping shop\r\n"), "above the headings"),
    ],
)
def test_tables_as_spreadsheets_save_them(imported, target, source, note):
    cases, notes = imported(source)
    assert cases == TABLE and [note in each for each in notes] == [True] * bool(note)
    assert [case.name for case in sdk_load(target).evaluations] == ["Returns", "Price", "Sizes"]


def test_other_columns(imported, target):
    _, notes = imported("prompt,answer,expected answer,expected behaviour\nHi,Yo,Hello,Greets")
    assert transcript(target) == HELLO[0] and notes == ['2: the column "answer" is left out']
    assert sdk_load(target).evaluations[0].expected_agent_behavior == "Greets"


def test_a_lone_column_keeps_its_commas(imported):
    assert imported('Prompt\nYes, please\n"a; b"')[0] == [
        ["user: Yes, please", "=>"],
        ["user: a; b", "=>"],
    ]


@pytest.mark.parametrize(
    "source",
    [[*HI, say("user", "Hi")], legacy_set(legacy_case([[user("Hi"), agent("Hello")]]))],
)
def test_each_turn(imported, target, source):
    first, second = imported(source, "--each-turn")[0]
    assert first == HELLO[0] and second[:4] == ["user: Hi", "assistant: Hello", "user: Hi", "=>"]
    assert len({case.name for case in sdk_load(target).evaluations}) == 2


def test_it_appends_and_leaves_the_rest_of_the_file_alone(cli, tmp_path, format, monkeypatch):
    (path := tmp_path / "set.json").write_bytes(before := SAMPLE[format].read_bytes())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"User: Hi\nAgent: Hello")))
    assert cli("import", "-", path, "--into", path)[0] == 0
    cases = sdk_load(path).evaluations
    assert len({case.id for case in cases}) == len({case.name for case in cases}) == 25
    assert transcript(path, 12) == HELLO[0] and transcript(path, 13) == transcript(path, 0)
    assert path.read_bytes().startswith(before[: before.rindex(b"\n    }")])


LINE = json.dumps({"messages": HI}) + "\n"


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        (LINE + LINE[:-3] + "\n" + LINE, 2, "cut off"),
        (LINE[:-3] + "\n" + LINE, 1, "cut off"),
        (LINE + "\n" + '{"a": 1}', 3, "no chat here"),
        ('// note\n[{"role": "user"}]', 1, "a comment"),
        ([*HI, say("robot", "x")], 10, 'the role "robot"'),
        ([*HI, {"content": "x"}], 10, 'no "role"'),
        ([*HI, 7], 10, "must be an object"),
        ([*HI, say("user", 7)], 10, "must be text"),
        ([*HI, say("user", [block("text")])], 10, 'has no "text"'),
        ([*HI, say("tool", "x", tool_call_id="9")], 10, "no tool call is waiting"),
        ([*HI, say("assistant", "", tool_calls=[call("1", "f", [])])], 10, "must be an object"),
        ([v1_message("user.", "Hi")], 2, 'the role "user."'),
        ([say("assistant", "x")], 1, "no user message"),
        (legacy_set(legacy_case(id=7)), 11, '"id" must be text'),
        ("prompt,answer\na,b\nc,d,e", 3, "more cells"),
        ('prompt,answer\n"a\nb",c\n"d,e\nf,g', 4, "not closed"),
        ("prompt,answer\n,b", 2, "no prompt"),
        ("Hi,Hello,Bye", 1, "heading row"),
        ("Dear Ann, hello.\nIt is late, sorry.", 1, "heading row"),
        ("id,text\n1,Hi\n2,Bye", 1, "heading row"),
        ("role,content\nuser,Hi\nassistant,Hello", 1, "one message"),
        ("user,Hi\nassistant,Hello", 1, "one message"),
        ("User: a\n```\nAgent: b", 2, "never closed"),
        ("prompt\nПривет".encode("cp1251"), 2, "UTF-8"),
        ("prompt\né è\n".encode() + b"\xe9", 3, "UTF-8"),
    ],
)
def test_a_bad_source_names_its_line_and_changes_nothing(cli, tmp_path, source, line, cause):
    (path := tmp_path / "source").write_bytes(as_bytes(source))
    before = (target := write_json(tmp_path / "set.json", v1_set())).read_bytes()
    for into in (target, tmp_path / "new" / "set.json"):
        code, _, err = cli("import", CHATS / "chat.txt", path, "--into", into)
        assert code == 2 and err.startswith(f"{path}:{line}:") and cause in err
        assert err.count("\n") == 1
    assert target.read_bytes() == before and not (tmp_path / "new").exists()


def test_format_never_converts(cli, tmp_path):
    target = write_json(tmp_path / "set.json", v1_set())
    code, _, err = cli("import", CHATS / "chat.txt", "--into", target, "--format", "legacy")
    assert code == 2 and "it is a v1 set" in err and read_json(target) == v1_set()


def damaged(value):
    """Every copy of `value` in which one thing has another type."""
    yield from (None, 7, "x", [], {}, [7], {"x": 7})
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        for other in damaged(value[key]):
            (copy := value.copy())[key] = other
            yield copy


@pytest.mark.parametrize("name", ["openai.jsonl", "anthropic.json", "uipath-messages.json"])
def test_a_wrong_type_anywhere_is_refused_or_gives_a_valid_case(name, format):
    sample, _ = json.JSONDecoder().raw_decode((CHATS / name).read_text(encoding="utf-8"))
    make, cases = legacy_set if format == "legacy" else v1_set, []
    target = Document.from_value(make())
    for value in damaged(sample):
        try:
            cases += prepare([read_source(json.dumps(value), "x")], target, each_turn=True)[0].cases
        except EvalSetError as error:
            assert error.line
    assert len(cases) > 50
    assert_agent_can_read(json.dumps(make(*cases)))


@pytest.mark.parametrize("delimiter", ",;\t")
def test_two_columns_need_no_headings(imported, delimiter):
    text = io.StringIO()
    rows = [["Hi", "Hello"], ["Question", "Yes, ask;\nany time"]]
    csv.writer(text, delimiter=delimiter).writerows(rows)
    cases, [note] = imported(text.getvalue())
    assert cases == [*HELLO, ["user: Question", "=>", "assistant: Yes, ask;\nany time"]]
    assert "no heading row" in note


def test_only_a_column_of_wanted_answers_is_guessed(imported):
    cases, notes = imported(
        "System prompt,Test question,Actual response,Ideal response\na,Hi,b,Hello"
    )
    assert cases == HELLO and len(notes) == 2


@pytest.mark.parametrize("arguments", ['{"id": ', "[1]"])
def test_arguments_that_the_model_got_wrong_are_kept_as_text(imported, arguments):
    [case], [note] = imported([HI[0], say("assistant", "", tool_calls=[call("1", "f", arguments)])])
    assert case[-1] == f"assistant: f({ {'input': arguments} })" and "no JSON object" in note


def test_a_line_that_looks_like_another_speaker_is_noted(imported):
    [case], [note] = imported("User: Hi\nTool: f()\nAgent: Hello")
    assert case[0] == "user: Hi\nTool: f()" and note.startswith('2: "Tool:" is read as text')


def test_a_chat_with_an_id_and_inputs_is_no_case(imported):
    assert imported({"id": "x", "inputs": {}, "messages": HI})[0] == HELLO


@pytest.mark.parametrize("source", ["chat", "legacy", "v1"])
def test_tool_call_evaluators_score_what_is_imported(cli, tmp_path, source):
    shutil.copytree(SAMPLES / "evaluations", tmp_path / "evaluations")
    target = tmp_path / "evaluations/eval-sets/tool-calls.json"
    asked = call("1", "Find Order", '{"orderId": 1103}')
    chat = write_json(tmp_path / "chat.json", [HI[0], say("assistant", "", tool_calls=[asked])])
    assert cli("import", SAMPLE.get(source, chat), "--into", target)[0] == 0
    cases = sdk_load(target).evaluations
    assert {len(case.evaluation_criterias) for case in cases} == {4}
    criteria = cases[3 if source == "chat" else 5].evaluation_criterias
    for evaluator in ("tool-call-order", "tool-call-args", "tool-call-count"):
        assert criteria[evaluator] == cases[0].evaluation_criterias[evaluator]


@pytest.mark.parametrize("is_conversational", [False, True])
def test_an_agent_that_cannot_chat_is_noted(imported, tmp_path, is_conversational):
    about = {"isConversational": is_conversational}
    write_json(tmp_path / "agent.json", {"type": "lowCode", "metadata": about})
    _, notes = imported(HI)
    assert ["takes no messages" in note for note in notes] == [True] * (not is_conversational)
