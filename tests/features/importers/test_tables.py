"""Importing CSV and pasted cells."""

import csv
import io

import pytest

from support.chats import CHATS, HELLO
from support.sdk import sdk_load, transcript

TABLE = [
    ["user: How long do I have to return an item?", "=>", "assistant: 30 days from delivery."],
    ["user: How much is the Névé 2, with poles?", "=>", "assistant: It costs €249."],
    [
        'user: What does "3-season" mean?',
        "=>",
        "assistant: Made for spring, summer and autumn.\nNot for snow.",
    ],
]


@pytest.mark.parametrize(
    "headings", ["User,Message,Agent,Response", "Customer,Customer request,Agent,Bot answer"]
)
def test_a_column_of_speakers_is_not_taken_for_what_they_said(imported, headings):
    assert imported(f"{headings}\nAnn,Hi,Bob,Hello")[0] == HELLO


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


@pytest.mark.parametrize(
    ("text", "codec", "name"),
    [
        ("Привет, где мой заказ?", "cp1251", "Windows-1251"),
        ("Gdzie jest moje zamówienie? Proszę o odpowiedź", "cp1250", "Windows-1250"),
        ("It’s 5 €", "cp1252", "Windows-1252"),
        ("こんにちは。注文した商品はいつ届きますか。まだ届いていません", "cp932", "cp932"),
    ],
)
def test_a_code_page_is_read_and_named(imported, text, codec, name):
    cases, [note] = imported(f'prompt,answer\n"{text}",OK'.encode(codec))
    assert cases == [[f"user: {text}", "=>", "assistant: OK"]] and f"read as {name}" in note


def test_a_given_encoding_is_not_guessed(imported):
    source = "prompt,answer\nè così,OK".encode("cp1252")
    assert imported(source, "--encoding", "cp1252") == (
        [["user: è così", "=>", "assistant: OK"]],
        [],
    )


def test_repeated_headings_are_no_case(imported):
    cases, notes = imported("prompt,answer\nHi,Hello\nPrompt,Answer")
    assert (cases, notes) == (HELLO, ["3: a row that repeats the headings is left out"])


def test_a_row_of_totals_is_no_case(imported):
    cases, notes = imported("prompt,answer,score\nHi,Hello,1\nTotal,,1")
    assert cases == HELLO and notes[-1] == "3: the last row is a total, and is left out"
