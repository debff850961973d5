"""`evalset attach`, and the facts of cases that are added afterwards."""

from functools import partial

import pytest

from evalset._document.document import Document
from evalset._features.runs.adoption import adopt
from evalset._features.runs.answer import expected_answer
from evalset._features.talk.cases import record
from evalset._features.talk.chat import LiveChat, LiveExchange
from evalset._model.case_facts import facts_of
from evalset._model.case_view import read_case
from evalset._model.key_facts import MakeCall, Say
from evalset._model.messages import AGENT, Call, ChatMessage
from support.drafts import obedient
from support.facts import fact_case, saved_facts, says, write_fact_set
from support.files import agent, legacy_case, legacy_set, read_json, v1_set, write_json
from support.sdk import sdk_load


@pytest.fixture
def path(tmp_path):
    cases = [
        fact_case("It costs $145.", name="Price"),
        fact_case([says("Done.", ("cancel", {"id": 7}))], name="Cancel"),
        fact_case("Hello!", name="Greeting"),
        fact_case("It costs $145.", {"say": ["costs"]}, name="Mine"),
    ]
    return write_json(tmp_path / "evaluations/eval-sets/a.json", v1_set(*cases, evaluatorRefs=[]))


def test_it_creates_key_facts_derives_a_start_and_names_the_gaps(cli, path):
    code, _, said = cli("attach", path, "--evaluator", "key-facts")
    assert code == 0 and "key_facts.py: written" in said and "3 of 4 cases with facts" in said
    assert 'no expectation: "Greeting"' in said and 'any words pass: "Cancel"' in said
    cancel = {"calls": [{"name": "cancel", "arguments": {"id": 7}}]}
    assert saved_facts(path) == [{"say": ["145"]}, cancel, {}, {"say": ["costs"]}]
    assert sdk_load(path).evaluator_refs == ["key-facts"]


def test_attaching_again_changes_nothing_but_restores_missing_code(cli, path):
    cli("attach", path, "--evaluator", "key-facts")
    code_file = path.parent.parent / "evaluators/custom/key_facts.py"
    before = path.read_bytes(), code_file.read_bytes()
    code_file.unlink()
    assert "attached already" in cli("attach", path, "--evaluator", "key-facts")[2]
    assert (path.read_bytes(), code_file.read_bytes()) == before


def test_sets_in_one_folder_share_the_evaluator(cli, path):
    other = write_json(path.with_name("b.json"), read_json(path))
    assert cli("attach", path.parent, "--evaluator", "same-answer")[0] == 0
    assert [read_json(each)["evaluatorRefs"] for each in (path, other)] == [["same-answer"]] * 2
    assert len(list(path.parent.parent.glob("evaluators/*.json"))) == 1


def test_it_names_the_evaluators_that_still_need_the_same_words(cli, path):
    assert "other words" not in cli("attach", path, "--evaluator", "key-facts")[2]
    cli("attach", path, "--evaluator", "same-answer")
    said = cli("attach", path, "--evaluator", "key-facts")[2]
    assert 'a right answer in other words still fails "Same answer"' in said


def test_a_legacy_set_is_told_to_migrate_and_nothing_is_written(cli, path):
    old = write_json(path.with_name("b.json"), legacy_set(legacy_case()))
    before = path.read_bytes()
    code, _, said = cli("attach", path, old, "--evaluator", "key-facts")
    assert code == 2 and f'evalset convert "{old}" --to v1 --in-place' in said
    assert path.read_bytes() == before and not (path.parent.parent / "evaluators").exists()


def test_an_unknown_id_gets_a_suggestion(cli, path):
    code, _, said = cli("attach", path, "--evaluator", "keyfacts")
    assert code == 2 and 'did you mean "key-facts"?' in said


def test_imported_cases_get_facts(cli, tmp_path):
    path = write_fact_set(tmp_path)
    (tmp_path / "chat.txt").write_text("User: Price?\nAgent: It is $145.\n", "utf-8")
    (tmp_path / "rows.csv").write_text("input.a,output.total\n1,146\n", "utf-8")
    write_json(tmp_path / "old.json", legacy_set(legacy_case(response=[agent("Pay 147.")])))
    for source in ("chat.txt", "rows.csv", "old.json"):
        assert cli("import", tmp_path / source, "--into", path)[0] == 0
    assert saved_facts(path) == [{"say": ["145"]}, {"say": ["146"]}, {"say": ["147"]}]


def test_a_recorded_case_gets_facts(tmp_path):
    document = Document.open(write_fact_set(tmp_path))
    reply = [ChatMessage(AGENT, ("Order 1042 costs $145.",), (Call("find", {"id": 1042}),))]
    exchange = LiveExchange("And order 1042?", answer=expected_answer(reply, {}), reply=reply)
    record(document, LiveChat(exchanges=[exchange]), exchange)
    facts = facts_of(document.cases[0].node.value)
    assert facts == [Say(("145",)), MakeCall("find", {"id": 1042})]


def test_generated_cases_get_facts(cli, model_server, project):
    model_server.replies = [partial(obedient, response="It costs $145.")]
    path = write_fact_set(project.root)
    assert cli("generate", path, "--count", 1)[0] == 0
    assert saved_facts(path)[0]["say"] == ["145"]


def test_adopting_replaces_derived_facts_and_keeps_chosen_ones():
    view = read_case(fact_case("It costs 145.", {"say": ["145", "costs"]}), "v1")
    answer = expected_answer([ChatMessage(AGENT, ("That is 146.",))], {})
    assert facts_of(adopt(view, answer, {}).case) == [Say(("146",)), Say(("costs",))]


def test_a_new_set_with_same_answer_names_the_alternative(cli, project):
    path = project.root / "evaluations/eval-sets/new.json"
    assert "--evaluator key-facts" in cli("new", path, "--with-evaluators")[2]
    assert read_json(path)["evaluatorRefs"] == ["same-answer"]
