"""Importing turns that start with a label."""

import pytest

from support.chats import HELLO
from support.sdk import sdk_load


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


def test_the_other_style_of_label_is_text(imported):
    answer = "Roles:\n## User\nasks\n## Agent\nanswers"
    [first], _ = imported(f"# Customer\nUser: Hi\nAgent: {answer}")
    assert first == ["user: Hi", "=>", f"assistant: {answer}"]
    [_, second], _ = imported("## User\nHi\n## Agent\nUser: a\nAgent: b")
    assert second == ["user: Hi", "=>", "assistant: User: a\nAgent: b"]


def test_a_last_label_without_text_is_no_answer(imported):
    [case], notes = imported("Human: Hi\n\nAssistant:")
    assert case == ["user: Hi", "=>"] and "expects nothing" in notes[0]


def test_a_chat_that_quotes_a_table_is_a_chat(imported):
    [case], _ = imported("User: Read\nquestion,answer\na,b\nAgent: Done")
    assert case == ["user: Read\nquestion,answer\na,b", "=>", "assistant: Done"]


def test_a_line_that_looks_like_another_speaker_is_noted(imported):
    [case], [note] = imported("User: Hi\nTool: f()\nAgent: Hello")
    assert case[0] == "user: Hi\nTool: f()" and note.startswith('2: "Tool:" is read as text')


@pytest.mark.parametrize(("user", "agent"), [("User", "Anna"), ("Mr Lee", "Agent")])
def test_a_name_that_takes_turns_is_the_other_speaker(imported, user, agent):
    cases, [note] = imported(f"{user}: a\n{agent}: b\nOrder: 7\n{user}: c\n{agent}: d")
    assert cases == [["user: a", "assistant: b\nOrder: 7", "user: c", "=>", "assistant: d"]]
    assert "is read as the" in note


def test_a_line_with_a_colon_is_no_speaker(imported):
    assert imported("User: Help\nOrder: 7")[0] == [["user: Help\nOrder: 7", "=>"]]
