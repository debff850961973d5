"""`evalset import`, whatever the kind of source."""

import json
import re
import shutil

import pytest

from support.chats import CHATS, HELLO, HI, as_bytes, block, call, say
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


def test_every_sample_goes_into_a_new_set(cli, tmp_path, format):
    path = tmp_path / "new" / "set.json"
    code, _, err = cli("import", *sorted(CHATS.iterdir()), "--into", path, "--format", format)
    assert code == 0 and "added 9 cases" in err and "No evaluator is attached" in err
    assert_agent_can_read(path)
    assert "No, but you can return it within 30 days." in path.read_text(encoding="utf-8")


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
        "```csv\nQ,A\nHi,Hello\n```",
        "Customer question,Ideal answer text\nHi,Hello",
        "Prompt;Expected Agent Response\nHi;Hello",
        "| Prompt | Answer |\n|---|:-:|\n| Hi | Hello |",
        "sep=;\nFrage;Antwort\nHi;Hello",
        "Answer\tQuestions (required)\nHello\tHi",
        "role,content\nuser,Hi\nassistant,Hello",
        "user,Hi\nassistant,Hello",
    ],
)
def test_one_chat_in_many_shapes(imported, source):
    assert imported(source) == (HELLO, [])


@pytest.mark.parametrize(
    "source",
    [[*HI, say("user", "Hi")], legacy_set(legacy_case([[user("Hi"), agent("Hello")]]))],
)
def test_each_turn(imported, target, source):
    first, second = imported(source, "--each-turn")[0]
    assert first == HELLO[0] and second[:4] == ["user: Hi", "assistant: Hello", "user: Hi", "=>"]
    assert len({case.name for case in sdk_load(target).evaluations}) == 2


def test_it_appends_and_leaves_the_rest_of_the_file_alone(cli, tmp_path, format, stdin):
    (path := tmp_path / "set.json").write_bytes(before := SAMPLE[format].read_bytes())
    stdin(b"User: Hi\nAgent: Hello")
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
        ('\n\n{"a": 1}', 3, 'the keys are "a"'),
        ('// note\n[{"role": "user"}]', 1, "a comment"),
        ([*HI, {"content": "x"}], 10, 'no "role"'),
        ([*HI, 7], 10, "must be an object"),
        ([*HI, say("user", 7)], 10, "must be text"),
        ([*HI, say("user", [block("text")])], 10, 'has no "text"'),
        ([*HI, say("assistant", "", tool_calls=[call("1", "f", [])])], 10, "must be an object"),
        ([v1_message("caller", "Hi")], 2, 'the role "caller"'),
        (json.dumps({"messages": [say("caller", "Hi")]}), 1, 'the role "caller"'),
        ([say("assistant", "x")], 1, "no user message"),
        (legacy_set(legacy_case(id=7)), 11, '"id" must be text'),
        ("prompt,answer\na,b\nc,d,e", 3, "more cells"),
        ('prompt,answer\n"a\nb",c\n"d,e\nf,g', 4, "not closed"),
        ("prompt,answer\n,b", 2, "no prompt"),
        ("Hi,Hello,Bye", 1, "heading row"),
        ("Dear Ann, hello.\nIt is late, sorry.", 1, "heading row"),
        ("id,text\n1,Hi\n2,Bye", 1, "heading row"),
        ("id,role,content\n1,user,Hi\n1,assistant,Hello", 1, "one message"),
        ("role,content\nuser,Hi\n,Hey\nassistant,Hello", 3, "who speaks"),
        ("User: a\n```\nAgent: b", 2, "never closed"),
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


def test_each_turn_takes_a_malformed_case_whole(cli, tmp_path):
    case = v1_case([v1_message("user", "Hi"), 7, v1_message("user", "Again")])
    source, path = write_json(tmp_path / "from.json", v1_set(case)), tmp_path / "to.json"
    code, _, err = cli("import", source, "--into", path, "--each-turn")
    assert (code, "not split into turns: a message must be an object" in err) == (0, True)
    assert [each.inputs for each in sdk_load(path).evaluations] == [case["inputs"]]


@pytest.mark.parametrize("key", ["expectedOutput", "expectedAgentBehavior"])
def test_criteria_that_a_case_cannot_hold_are_reported(cli, tmp_path, key):
    case = v1_case(evaluationCriterias={"a": {key: [1]}})
    source, path = write_json(tmp_path / "from.json", v1_set(case)), tmp_path / "to.json"
    code, _, err = cli("import", source, "--into", path)
    assert (code, f'no evaluator here takes this "{key}"' in err) == (0, True)
    assert len(sdk_load(path).evaluations) == 1


def test_each_turn_expects_arguments_that_a_legacy_set_can_hold(cli, tmp_path):
    called = v1_message("assistant", toolCalls=[{"name": "f", "input": "text"}])
    source = v1_set(v1_case([v1_message("user", "Hi"), called, v1_message("user", "Again")]))
    path = write_json(tmp_path / "to.json", legacy_set())
    source = write_json(tmp_path / "from.json", source)
    assert cli("import", source, "--into", path, "--each-turn")[0] == 0
    assert transcript(path)[-1] == "assistant: f({'input': 'text'})"


@pytest.mark.parametrize(
    "source",
    [
        HI * 1000,
        [say("user", "x" * 2_000_000), *HI * 60],
        [{"messages": [say("user", "x" * 200_000), *HI * 60]}] * 10,
        legacy_set(legacy_case([[user("Hi"), agent("Hello")]] * 1000)),
        legacy_set(legacy_case([[user("Hi")]] * 60, inputs={"text": "x" * 2_000_000})),
    ],
    ids=["long chat", "large message", "several chats", "long case", "large input"],
)
def test_each_turn_refuses_to_copy_too_much(cli, tmp_path, target, source):
    before, path = target.read_bytes(), write_json(tmp_path / "source", source)
    code, _, err = cli("import", path, "--into", target, "--each-turn")
    assert code == 2 and err.count("\n") == 1 and "limit of 100 MB" in err
    assert re.search(rf"{re.escape(str(path))}:\d+: ", err) and target.read_bytes() == before
    assert cli("import", path, "--into", target)[0] == 0


def test_the_limit_of_each_turn_covers_all_sources_together(cli, tmp_path, target, monkeypatch):
    monkeypatch.setattr("evalset._features.importers.batches.MAX_COPIED_MB", 1)
    path = write_json(tmp_path / "source", [say("user", "x" * 60_000), *HI * 10])
    assert cli("import", path, path, "--into", target, "--each-turn")[0] == 2
    assert cli("import", path, "--into", target, "--each-turn")[0] == 0
    assert len(sdk_load(target).evaluations) == 11


@pytest.mark.parametrize(
    ("item", "note"),
    [
        (say("robot", "x"), 'a message with the unknown role "robot" is left out'),
        (
            say("tool", "x", tool_call_id="9"),
            "a result that no tool call is waiting for is left out",
        ),
    ],
)
def test_a_message_that_has_no_place_is_a_note(imported, item, note):
    assert imported([*HI, item]) == (HELLO, [f"10: {note}"])


def test_a_role_may_be_typed_loosely(imported):
    assert imported([say("User:", "Hi"), say("assistant.", "Hello")]) == (HELLO, [])


def test_an_empty_reply_is_no_answer(imported):
    chat = [*HI, say("user", "Bye"), say("assistant", "")]
    assert imported(chat, "--answered")[0] == HELLO
    cases, notes = imported(chat)
    assert cases[1] == ["user: Hi", "assistant: Hello", "user: Bye", "=>"]
    assert len(notes) == 1 and "this prompt has no answer" in notes[0]


@pytest.mark.parametrize("source", ['""', '""\n" "\n', "```\n\n```"])
def test_quotes_or_a_fence_around_nothing_are_empty(refused, source):
    assert "it is empty" in refused(source)


def test_a_list_of_prompts_may_end_with_an_empty_cell(imported):
    cases, _ = imported('Where is it?\nWhen is it?\n""\n')
    assert cases == [["user: Where is it?", "=>"], ["user: When is it?", "=>"]]
