"""The Key facts evaluator: its rules, and its file as the real SDK loads and runs it."""

import ast
from collections import Counter
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalset._model.answer_reader import (
    UNSEEN_ARGUMENTS,
    UNSEEN_CALLS,
    AgentCall,
    Trace,
    read_reply,
)
from evalset._model.key_facts import NO_FACTS, UNSEEN_WORDS, check_facts, read_facts
from evalset._project.evaluator_code import TEMPLATE_OF_KIND, standalone_code
from frameworks import recordings
from frameworks.projects import BY_NAME
from support.facts import fact_case, says, write_fact_set
from support.files import RESPONSE, read_json, write_json
from support.sdk import sdk_evaluator
from support.uipath_runs import run_uipath


def reasons(criteria, output, never_called=(), inputs=None):
    output = {RESPONSE: output} if isinstance(output, list) else output
    results = check_facts(read_facts(criteria), read_reply(output), never_called, inputs)
    return [result.reason for result in results if not result.is_met]


def call(name="f", **arguments):
    return {"name": name, "arguments": arguments}


def test_each_missed_fact_is_named():
    facts = {
        "say": ["30 days", ["free", "no charge"], "label"],
        "notSay": [["refund", "money back"]],
        "calls": [call("start", id=1), call("mail")],
        "notCall": ["cancel"],
    }
    answer = [says("Here is a label.", ("start", {"id": 2}), ("cancel", {})), says("Money back!")]
    assert reasons(facts, answer) == [
        'Must say "30 days": the answer does not say it.',
        'Must say "free" or "no charge": the answer does not say it.',
        'Must not say "refund" or "money back": the answer says "money back".',
        'Must call start {"id": 1}: the agent called it with {"id": 2}.',
        "Must call mail: the agent did not make this call.",
        "Must not call cancel: the agent called it with {}.",
    ]


def test_only_the_agents_words_of_this_turn_count():
    chat = [("ai", "30 days"), ("human", "30 days?"), ("tool", "30 days"), ("ai", "No idea.")]
    output = {"messages": [{"type": kind, "content": text} for kind, text in chat]}
    assert reasons({"say": ["30 days"]}, output)
    assert not reasons({"notSay": ["30 days"]}, output)
    assert reasons({"say": ["30 days"]}, [says("It is 30"), says("days")])


def test_an_agent_that_does_not_chat_says_its_output_but_not_its_inputs():
    output = {"topic": "tents", "report": {"total": 12.5}}
    assert not reasons({"say": ["12.50"]}, output, inputs={"topic": "tents"})
    assert reasons({"say": ["tents"]}, output, inputs={"topic": "tents"})
    unknown_chat = {"log": [{"role": "user", "content": "refund"}]}
    assert reasons({"notSay": ["sorry"]}, unknown_chat)[0].endswith(UNSEEN_WORDS)


@pytest.mark.parametrize(
    ("listed", "actual", "is_met"),
    [
        ({"a": {"b": 1}}, {"a": {"b": 1.0, "c": 2}, "d": 3}, True),
        ({"a": [{"b": 1}, {}]}, {"a": [{"b": 1, "c": 2}, {"b": 5}]}, True),
        ({"a": [1, 2]}, {"a": [2, 1]}, False),
        ({"a": [1]}, {"a": [1, 2]}, False),
        ({"a": 1}, {"a": True}, False),
        ({"a": 1}, {"a": "1"}, False),
        ({"a": None}, {}, False),
    ],
)
def test_only_listed_arguments_count(listed, actual, is_met):
    facts = {"calls": [call("Find Order", **listed)]}
    assert (not reasons(facts, [says("", ("Find_Order", actual))])) == is_met


argument_lists = st.lists(st.dictionaries(st.sampled_from("ab"), st.integers(0, 1)), max_size=4)


@given(argument_lists.filter(bool), argument_lists)
def test_calls_pass_exactly_if_each_fact_can_have_its_own(wanted, made):
    has_assignment = any(
        all(fact.items() <= chosen.items() for fact, chosen in zip(wanted, order, strict=True))
        for order in permutations(made, len(wanted))
    )
    facts = {"calls": [call(**each) for each in wanted]}
    answer = [says("", *(("f", each) for each in made))]
    assert (not reasons(facts, answer)) == has_assignment
    is_exact = has_assignment and len(made) == len(wanted)
    assert (not reasons(facts | {"notCall": ["f"]}, answer)) == is_exact
    assert (not reasons(facts, answer, never_called=["f"])) == is_exact


@pytest.mark.parametrize("facts", [{"calls": [call()]}, {"notCall": ["f"]}])
def test_calls_that_cannot_be_seen_never_pass(facts):
    [reason] = reasons(facts, {"result": "Done."})
    assert reason.endswith(UNSEEN_CALLS)


@pytest.mark.parametrize("template", TEMPLATE_OF_KIND.values(), ids=lambda path: path.name)
def test_the_copied_modules_need_no_evalset_and_share_no_name(template):
    names = Counter()
    for node in ast.parse(standalone_code(template)).body:
        assert not (isinstance(node, ast.ImportFrom) and node.module.startswith("evalset"))
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names[node.name] += 1
        elif isinstance(node, ast.Assign):
            names.update(target.id for target in node.targets)
    assert max(names.values()) == 1


@pytest.fixture(scope="module")
def key_facts(tmp_path_factory):
    path = write_fact_set(tmp_path_factory.mktemp("project"))
    return sdk_evaluator(path.parent.parent / "evaluators/key-facts.json")


@pytest.mark.parametrize("setup", BY_NAME)
async def test_it_reads_every_framework(key_facts, setup):
    execution = recordings.as_execution(recordings.load(setup)["Where is order 1042?"])

    async def score(**criteria):
        return (await key_facts.validate_and_evaluate_criteria(execution, criteria)).score

    found = call("find_order", order_id=1042)
    assert await score(say=["has shipped"], notSay=["where"], calls=[found], notCall=["x"]) == 1
    assert await score(say=["where is order"]) == 0
    assert await score(say=["status"]) == 0
    assert await score(calls=[call("find_order", order_id=1043)]) == 0
    assert await score(calls=[found, found]) == 0
    assert await score(notCall=["find_order"]) == 0


def test_arguments_that_were_not_recorded_never_pass():

    reply = read_reply({"result": "Done."}, Trace((AgentCall("f", None),), is_recorded=True))
    [loose, strict] = check_facts(read_facts({"calls": [call(), call(a=1)]}), reply)
    assert loose.is_met and not strict.is_met
    [strict] = check_facts(read_facts({"calls": [call(a=1)]}), reply)
    assert strict.is_unseen and strict.problem == UNSEEN_ARGUMENTS


def test_plain_uipath_eval_scores_it(project):
    prompt = "Where is order 1042?"
    criteria = {
        "right": {"say": ["shipped"], "calls": [call("Find_Order", orderId=1042)]},
        "wrong": {"say": ["cancelled"], "calls": [call("Find_Order")]},
        "forbidden everywhere": {"say": ["shipped"]},
        "empty": {},
        "null": None,
        "empty lists": {"say": []},
        "misspelt": {"says": ["shipped"]},
        "not a list": {"say": "shipped"},
        "blank": {"say": [" "]},
    }
    cases = [fact_case(prompt=prompt, name=name) for name in criteria]
    for case in cases:
        case["evaluationCriterias"] = {"key-facts": criteria[case["name"]]}
    path = write_fact_set(project.root, *cases)
    file = path.parent.parent / "evaluators/key-facts.json"
    write_json(file, read_json(file) | {"evaluatorConfig": {"notCall": ["Find Order"]}})

    run_uipath(project.root, "eval", "chat", path, "--no-report", "--output-file", "out.json")
    results = {}
    for case in read_json(project.root / "out.json")["evaluationSetResults"]:
        [row] = case["evaluationRunResults"]
        results[case["evaluationName"]] = row["result"]
    assert [name for name, result in results.items() if result["score"]] == ["right"]
    assert "Must not call Find Order" in results["forbidden everywhere"]["details"]
    for name in ("empty", "null", "empty lists"):
        assert results[name]["details"] == NO_FACTS
    for name in ("misspelt", "not a list", "blank"):
        assert results[name]["details"].startswith('Exception thrown by evaluator: "say')
