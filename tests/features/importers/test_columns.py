"""Which column becomes what, and `--map`."""

import pytest

from support.chats import HELLO, as_bytes, say
from support.files import read_json

TWO_TURNS = ["user: Hi", "assistant: Hello", "user: Bye", "=>", "assistant: Ciao"]


@pytest.mark.parametrize(
    "headings",
    [
        "Answer,Expected",
        "response,ground_truth",
        "Output,Target",
        "Bot reply,Answer",
        "Actual answer,Answer",
        "Wrong answer,Best answer",
        "Réponse,Réponse attendue",
        "Antwort,Richtige Antwort",
        "回答,期待される回答",
        "Response time,Response",
        "expected_source,answer",
    ],
)
def test_the_reference_is_expected(imported, headings):
    assert imported(f"Question,{headings}\nHi,No,Hello")[0] == HELLO


@pytest.mark.parametrize("other", ["reference\nHi,Hello,https://a.test/b", "correct\nHi,Hello,yes"])
def test_a_source_or_a_verdict_is_no_reference(imported, other):
    assert imported(f"question,answer,{other}")[0] == HELLO


@pytest.mark.parametrize("headings", ["answer,response", "answer,reference", "Old reply,New reply"])
def test_two_possible_answers_are_refused(refused, headings):
    error = refused(f"question,{headings}\nHi,No,Hello")
    first, second = headings.split(",")
    assert f'any of "{first}", "{second}" could be the response' in error
    assert "--map response=COLUMN" in error


def test_what_the_agent_said_is_never_expected_silently(imported):
    cases, notes = imported("question,actual output\nHi,No")
    assert cases == [["user: Hi", "=>"]] and '"actual output" is left out' in notes[0]
    cases, notes = imported("question,Bot response\nHi,Hello")
    assert cases[1:] == HELLO and "may be what the agent said" in notes[0]


@pytest.mark.parametrize(
    ("source", "warns"),
    [
        ("Question,Response,Wanted\nHi,No,Hello", True),
        ('{"question": "Hi", "response": "No", "Wanted": "Hello"}', True),
        (
            '{"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", '
            '"content": "No"}], "Wanted": "Hello"}',
            True,
        ),
        ("Question,Expected answer,Wanted\nHi,No,Hello", False),
        ("Question,Response,Actual,Wanted\nHi,No,No,Hello", False),
        ("Test ID,Question,Response,Category,Notes,Date\n1,Hi,No,Sales,Old,2026-01-31", False),
    ],
)
def test_a_column_that_may_have_the_right_answer_is_named(imported, source, warns):
    cases, notes = imported(source)
    advice = [note for note in notes if '"Wanted" has the right one, use --map response=' in note]
    assert (len(advice), any("--map" in note for note in notes)) == (warns, warns)
    assert cases == [["user: Hi", "=>", "assistant: No"]]
    if warns:
        cases, notes = imported(source, "--map", "response=Wanted")
        assert cases[1:] == HELLO and not any("--map" in note for note in notes)


def test_map_changes_the_guess_and_is_reported(cli, tmp_path, target):
    table = "Made by,Ann\nTitle,Ticket text,Question,Answer,Wanted\nT,Hi,No,No,Hello"
    (path := tmp_path / "source").write_bytes(as_bytes(table))
    options = ["--map", "prompt=ticket text", "--map", "response=5", "--map", "name="]
    code, _, err = cli("import", path, "--into", target, *options)
    assert code == 0 and f'{path}: prompt from "Ticket text", response from "Wanted"\n' in err
    assert [f'"{each}" is left out' in err for each in ("Title", "Question", "Answer")] == [
        True
    ] * 3
    assert [case["name"] for case in read_json(target)["evaluations"]] == ["Hi"]


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("prompt\nHi", ["--map=response=x"], 'no column "x"; the heading row has "prompt"'),
        ("prompt\nHi", ["--map=name=1", "--map=name=1"], "twice"),
        ("prompt\nHi", ["--sheet=a"], "no source is a workbook"),
        ("User: Hi", ["--map=prompt=1"], "no source is a table"),
        ({"question": ["a", "b"]}, [], '"question" is a list'),
        ("text,kind,team\nHi,question,sales", [], '"text", "kind", "team"'),
        ("topic,__meta:kind,__meta:tags[]\nTents,a,b", [], '"topic", "__meta:kind"'),
        ("Ticket text;Next step\nHi;Hello", [], '"Ticket text", "Next step"'),
        ("What they will ask,What we should say\nA?,B.\nC?,D.", [], '"What they will ask"'),
    ],
)
def test_what_cannot_be_mapped(refused, source, options, cause):
    assert cause in refused(source, *options)


def test_an_unknown_field_lists_the_fields(cli):
    code, _, err = cli("import", "a", "--into", "b", "--map", "answer=x")
    assert code == 2 and "input.NAME" in err


def test_a_dry_run_shows_the_cases_and_writes_nothing(cli, tmp_path, target, stdin):
    before = target.read_bytes()
    for into in (target, tmp_path / "new" / "set.json"):
        stdin(b"prompt,answer\nHi,Hello\x1b")
        code, out, err = cli("import", "-", "--into", into, "--dry-run")
        assert (code, out) == (0, "Hi\n  Prompt  Hi\n  Expects Hello␛\n") and "would add 1" in err
    assert target.read_bytes() == before and not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("chat id,turn,q,a\n1,10,Bye,Ciao\n2,1,Hi,Hello\n1,9,Hi,Hello", []),
        ("Topic,q,a\nx,Hi,Hello\nx,Bye,Ciao\ny,Hi,Hello", ["--map", "conversation=Topic"]),
        (
            "thread_id,speaker,text\n1,User,Hi\n1,Bot,Hello\n2,User,Hi\n1,User,Bye\n"
            "1,Bot,Ciao\n2,Bot,Hello",
            [],
        ),
    ],
)
def test_rows_with_one_id_form_one_chat(imported, table, options):
    assert imported(table, *options) == ([TWO_TURNS, *HELLO], [])


def test_messages_as_python_writes_them(imported):
    chat = "[{'role': 'user', 'content': 'Hi'}, {'role': 'assistant', 'content': 'Hello'}]"
    assert imported(f'id,log\n1,"{chat}"')[0] == HELLO


def test_other_json_in_a_cell_stays_as_it_was_typed(imported):
    cases, _ = imported('prompt\tanswer\n"""Hi"""\t{"a":1.0}')
    assert cases == [['user: "Hi"', "=>", 'assistant: {"a":1.0}']]


@pytest.mark.parametrize("heading", ["Correction", "What it should say"])
def test_an_answer_beside_its_correction_is_refused(refused, heading):
    error = refused(f"Question,Response,{heading}\nHi,No,Hello\nBye,Ciao,")
    assert f'any of "Response", "{heading}" could be the response' in error


@pytest.mark.parametrize(
    ("heading", "good", "bad"),
    [("Outcome", "PASS", "FAIL"), ("Correct?", "yes", "no"), ("score", "1", "0.0")],
)
def test_answers_that_are_graded_wrong_need_a_choice(refused, imported, heading, good, bad):
    table = f"question,reply,{heading}\nHi,Hello,{good}"
    assert imported(table)[0] == HELLO
    table += f"\nBye,No,{bad}"
    assert f'"reply" may be what the agent said: "{heading}" has failures' in refused(table)
    assert imported(table, "--map", "response=reply")[0][-1][-1] == "assistant: No"


@pytest.mark.parametrize(
    "rest", ["Expected,Status\nHi,Hello,Fail", "Answer,Actual,Status\nHi,Hello,No,Fail"]
)
def test_a_failure_casts_no_doubt_on_a_reference(imported, rest):
    assert imported(f"Question,{rest}")[0] == HELLO


def test_a_named_reference_replaces_the_chats_own_answer(imported):
    chat = [say("user", "Hi"), say("assistant", "No")]
    cases, notes = imported([{"messages": chat, "expected_output": "Hello"}, {"messages": chat}])
    assert [case[-1] for case in cases] == ["assistant: Hello", "assistant: No"]
    assert '"expected_output" is empty, so the chat\'s own last answer is expected' in notes[-1]


def test_a_log_is_ordered_by_its_times(imported):
    rows = ["10:01,Bot,Ciao", "10:01,User,Bye", "10:00,Bot,Hello", "09:59,User,Hi"]
    table = "Chat ID,Timestamp,Speaker,Text" + "".join(f"\n1,2026-01-01 {row}" for row in rows)
    assert imported(table) == ([TWO_TURNS], [])
    _, notes = imported(table.replace("2026-01-01", "01/02/2026"))
    assert "a chat is read from top to bottom" in notes[0]


def test_a_row_without_its_chats_id_is_noted(imported):
    _, notes = imported("chat id,question,answer\n1,Hi,Hello\n,Bye,Ciao")
    assert notes == ["3: a row without an id is a chat of its own"]


def test_a_later_turn_without_an_id_continues_its_chat(imported):
    cases, notes = imported("chat id,turn,q,a\n1,1,Hi,Hello\n,2,Bye,Ciao\n2,1,Hi,Hello")
    assert cases == [TWO_TURNS, *HELLO]
    assert notes == ["3: a row without an id continues the chat above it"]
