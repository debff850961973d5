"""Columns with key facts: phrases to say or not to say, and tools to call."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from support.chats import as_bytes
from support.facts import saved_facts, write_fact_set
from support.files import SAMPLES, legacy_set, read_json, v1_set, write_json
from support.sdk import assert_agent_can_read, transcript

TABLES = Path(__file__).parent / "fixtures" / "tables"
IN_COLUMNS = (TABLES / "facts-in-columns.csv").read_bytes()
ORDER_FACTS = {
    "say": ["shipped"],
    "notSay": ["refund"],
    "calls": [{"name": "Find_Order", "arguments": {"orderId": 1042}}],
}
ORDER_CASE = ["user: Where is order 1042?", "=>", "assistant: Find_Order({'orderId': 1042})"]


@pytest.fixture
def fact_set(tmp_path):
    """Its other evaluator takes the expected response."""
    path = write_fact_set(tmp_path)
    ids = [*v1_set()["evaluatorRefs"], "key-facts"]
    return write_json(path, v1_set(evaluatorRefs=ids))


@pytest.fixture
def notes_of(cli, tmp_path):
    def run(source, target, *options):
        (path := tmp_path / "source").write_bytes(as_bytes(source))
        code, _, err = cli("import", path, "--into", target, *options)
        assert code == 0, err
        return [line.partition(": note: ")[2] for line in err.splitlines() if ": note: " in line]

    return run


def follow(cli, note, target):
    words = shlex.split(re.search("`evalset (.*)`", note)[1])
    assert cli(*(target if word == "SET" else word for word in words))[0] == 0


def test_the_call_and_the_facts(notes_of, fact_set):
    assert notes_of(IN_COLUMNS, fact_set) == []
    assert saved_facts(fact_set) == [ORDER_FACTS] and transcript(fact_set) == ORDER_CASE[:2]
    assert_agent_can_read(fact_set)


@pytest.mark.parametrize("answer", ["", "It has shipped."])
def test_tool_call_evaluators_expect_the_call_too(notes_of, tmp_path, answer):
    shutil.copytree(SAMPLES / "evaluations", tmp_path / "evaluations")
    target = tmp_path / "evaluations/eval-sets/tool-calls.json"
    notes_of(f"Question,Expected tool,Answer\nHi,Find_Order,{answer}", target)
    criteria = read_json(target)["evaluations"][-1]["evaluationCriterias"]
    assert criteria["tool-call-order"] == {"toolCallsOrder": ["Find_Order"]}


def test_keywords_are_not_the_reply(notes_of, fact_set):
    notes_of((TABLES / "keyword-method.csv").read_bytes(), fact_set)
    assert saved_facts(fact_set)[0] == {"say": ["nine", "Sunday"]}
    replies = [transcript(fact_set, at)[2:] for at in range(3)]
    assert replies == [[], ["assistant: Only in winter."], []]


@pytest.mark.parametrize(
    ("table", "facts"),
    [
        (
            "Should mention\n1,250 euros, free | no charge",
            {"say": ["1,250 euros", ["free", "no charge"]]},
        ),
        ("Expected keywords\nYes, we do; today", {"say": ["Yes, we do", "today"]}),
        ("must_include\n['a, b', ['c', 'd']]", {"say": ["a, b", ["c", "d"]]}),
        ('Key facts\n"- one\n- two"', {"say": ["one", "two"]}),
        ("Must say 1\tMust say 2\tMustn't say\na\tb\tN/A", {"say": ["a", "b"]}),
        ("Forbidden words\nsorry, cannot", {"notSay": ["sorry", "cannot"]}),
        ("Expected\tMatch type\nsorry\tdoes not contain", {"notSay": ["sorry"]}),
        ("Expected\tTest method\na, b\tKeyword match (any)", {"say": [["a", "b"]]}),
        ("Answer\tMust say\nIt takes 30 days.\tdays", {"say": ["days"]}),
        ("Answer\tMust not say\nIt costs 249.\tfree", {"say": ["249"], "notSay": ["free"]}),
        ("expected_tools\nfind, pay", {"calls": [{"name": "find"}, {"name": "pay"}]}),
        (
            'Expected tool calls\n[{"name": "f", "args": {"n": 1}}]',
            {"calls": [{"name": "f", "arguments": {"n": 1}}]},
        ),
    ],
)
def test_facts_as_people_write_them(notes_of, fact_set, table, facts):
    assert notes_of("Question\t" + table.replace("\n", "\nHi\t", 1), fact_set) == []
    assert saved_facts(fact_set) == [facts]


def test_any_column_can_be_mapped(notes_of, fact_set):
    table = 'a\tb\tc\td\te\nWhere is order 1042?\tshipped\trefund\tFind_Order\t{"orderId": 1042}'
    fields = ("prompt=a", "say=b", "not-say=c", "tool=d", "arguments=e")
    assert notes_of(table, fact_set, *(f"--map={field}" for field in fields)) == []
    assert saved_facts(fact_set) == [ORDER_FACTS]


@pytest.mark.parametrize(
    ("table", "note"),
    [
        ("Expected tool,Arguments\nHi,f,id=7", '"Arguments" is left out; write one object'),
        ('Expected tool,Arguments\nHi,,"{""id"": 7}"', '"Arguments" is left out'),
        ("Expected tool\nHi,f(7)", "not a tool's name is left out"),
        ("Must say\nHi,It should be polite and tell them about the shop", "word for word"),
        ("Answer,Payment method\nHi,Hello,partial", 'the column "Payment method" is left out'),
        ("Keywords\nHi,greeting", 'the column "Keywords" is left out'),
    ],
)
def test_what_is_no_fact_is_noted(notes_of, fact_set, table, note):
    assert note in "\n".join(notes_of(f"Question,{table}", fact_set))


def test_each_turn_has_its_own_facts(notes_of, fact_set):
    table = "chat id,q,a,must say,expected tool\n1,Hi,Hello,hello,greet\n1,Bye,Ciao,ciao,"
    assert "--each-turn keeps them" in notes_of(table, fact_set)[0]
    notes_of(table, fact_set, "--each-turn")
    first = {"say": ["hello"], "calls": [{"name": "greet"}]}
    assert saved_facts(fact_set) == [{"say": ["ciao"]}, first, {"say": ["ciao"]}]
    assert transcript(fact_set)[:3] == ["user: Hi", "assistant: Hello", "user: Bye"]


def test_an_agent_without_messages_has_facts_too(notes_of, fact_set):
    assert notes_of("city,must say\nOslo,Norway", fact_set, "--map=input.city=city") == []
    assert saved_facts(fact_set) == [{"say": ["Norway"]}]


def test_facts_wait_for_their_evaluator(cli, notes_of, tmp_path):
    target = write_json(tmp_path / "evaluations/eval-sets/a.json", v1_set())
    [note] = notes_of(IN_COLUMNS, target)
    follow(cli, note, target)
    assert saved_facts(target) == [ORDER_FACTS]
    assert "key-facts" in read_json(target)["evaluatorRefs"]


def test_a_legacy_set_keeps_the_call_and_says_how_to_keep_the_rest(cli, notes_of, tmp_path):
    target = write_json(tmp_path / "evaluations/eval-sets/a.json", legacy_set())
    [note] = notes_of(IN_COLUMNS, target)
    assert transcript(target) == ORDER_CASE
    follow(cli, note, target)
    notes_of(IN_COLUMNS, target)
    assert saved_facts(target) == [None, ORDER_FACTS]


def test_the_preview_shows_the_facts(cli, fact_set):
    out = cli("import", TABLES / "facts-in-columns.csv", "--into", fact_set, "--dry-run")[1]
    assert '  Must    say "shipped"\n  Must    not say "refund"\n' in out
