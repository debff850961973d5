"""Audits of a LangGraph agent that rewords its answers, with the real runner."""

import json

from support.audits import (
    FIND,
    POOL,
    REFUSAL,
    case,
    chat,
    expects,
    record_answers,
    reply,
    write_project,
)
from support.checks import problems
from support.files import v1_message

SHIPPED = reply("It has shipped.", FIND)
FIND_FACT = {"name": "Find_Order", "arguments": {"orderId": 1077}}
LOOKED_UP = v1_message("assistant", "", toolCalls=[FIND | {"result": {"output": "shipped"}}])


def langchain(text):
    return {"messages": [{"type": "ai", "content": text}]}


def audit(cli, path):
    """Return the report, and the code, cause and change of each finding by case."""
    report = json.loads(cli("audit", path, "--json")[1])
    found = {}
    for each in report["findings"]:
        found.setdefault(each["case"], set()).add((each["code"], each["cause"], each["change"]))
    return report, found


def test_same_answer_is_sound_only_until_runs_show_other_words(cli, tmp_path):
    path = write_project(
        tmp_path, chat("Pool", {"same-answer": expects(reply(POOL))}), is_langgraph=True
    )
    code, out, _ = cli("audit", path)
    assert code == 0 and "Sound for fixed wording only." in out
    assert "A right answer in other words fails in 1 of 1 case." in out

    record_answers(path, langchain(POOL), langchain("We close the pool at 9:30 pm."))
    code, out, _ = cli("audit", path)
    assert code == 1 and "right-answer-fails: 1 case rejects other words" in out
    assert 'Score with Key facts from the expected answer, in place of "Same answer".' in out
    assert "Sound" not in out and "fixed wording" not in out


def test_a_changed_time_date_or_id_passes_json_similarity(cli, tmp_path):
    texts = {
        "time": POOL,
        "date": "It arrives on March 12.",
        "id": "I opened case R-1042.",
    }
    cases = [case(kind, {"similar": expects(reply(text))}) for kind, text in texts.items()]
    _, found = audit(cli, write_project(tmp_path, *cases))
    assert found == {kind: {("wrong-answer-passes", "partial-credit", kind)} for kind in texts}


def searching(name, text, **keys):
    return chat(name, {"contains": {"searchText": text}}, **keys)


def test_contains_finds_its_text_outside_the_reply(cli, tmp_path):
    path = write_project(
        tmp_path,
        searching("last run", "delivered", expectedOutput=reply("Delivered today.", FIND)),
        searching("no listed call", "delivered", expectedOutput=reply("Delivered today.")),
        searching("no expected answer", "delivered"),
        searching("history", "shipped", history=[LOOKED_UP], expectedOutput=SHIPPED),
        searching("prompt", "shipped", prompt="Has it shipped?", expectedOutput=SHIPPED),
        searching("only in the reply", "enjoy", expectedOutput=reply("Enjoy!", FIND)),
        is_langgraph=True,
    )
    call = ("Find_Order", FIND["input"], {"status": "delivered"})
    record_answers(path, langchain("Done."), calls=[call])
    report, found = audit(cli, path)
    refusal = ("wrong-answer-passes", "found-elsewhere", "refusal")
    assert {name for name in found if refusal in found[name]} == {
        *("last run", "no listed call", "no expected answer", "history", "prompt")
    }
    assert "only in the reply" not in found
    answer = next(each["answer"] for each in report["findings"] if each["change"] == "refusal")
    assert "Sorry, I have no idea." in str(answer["messages"])


def test_check_warns_of_a_search_text_outside_the_reply(tmp_path):
    def warnings(*cases, is_langgraph=True):
        root = tmp_path / str(len(list(tmp_path.iterdir())))
        found = problems(write_project(root, *cases, is_langgraph=is_langgraph))
        return " ".join(each.message for each in found if each.code == "found-elsewhere")

    history = [v1_message("user", "Hi"), LOOKED_UP]
    in_history = searching("One", "Shipped", history=history, expectedOutput=SHIPPED)
    assert "in a tool's result in the history, so it gives 100" in warnings(in_history)
    assert "also searches the tools' results" in warnings(
        searching("One", "shipped", expectedOutput=SHIPPED)
    )
    forbidden = chat("One", {"lacks": {"searchText": "refund"}}, "A refund?")
    assert 'finds "refund" in the prompt, so it gives 0' in warnings(forbidden)
    in_call = searching("One", "1077", expectedOutput=reply(REFUSAL, FIND))
    assert "in the arguments of an expected call" in warnings(in_call, is_langgraph=False)

    assert not warnings(in_history, is_langgraph=False)
    assert not warnings(searching("One", "Find_Order", expectedOutput=SHIPPED))
    assert not warnings(searching("One", "pool", expectedOutput=reply(POOL)))


def with_facts(name, output, prompt="Hi", **facts):
    return chat(name, {"key-facts": facts}, prompt, **(expects(output) if output else {}))


def test_key_facts_are_audited_on_both_sides(cli, tmp_path):
    time = ["21:30", "9:30 pm"]
    path = write_project(
        tmp_path,
        with_facts("sound", reply(POOL, FIND), say=[time], calls=[FIND_FACT], notCall=["Cancel"]),
        with_facts("repeated id", reply("Order 1077: 5 tents."), "Order 1077?", say=["5"]),
        with_facts("unlisted call", reply(POOL), say=[time], calls=[FIND_FACT], notCall=["Cancel"]),
        with_facts("no expected text", None, say=["free"], notSay=["refund"], calls=[FIND_FACT]),
        with_facts("only calls", SHIPPED, calls=[FIND_FACT]),
        with_facts("narrow", reply(POOL), say=["21:30"]),
        with_facts("negated", reply("Your return is free."), say=["free"]),
        with_facts("second number", reply("We have 5 tents and 7 stoves."), say=["5"]),
        with_facts("contradicted", reply(POOL), say=["22:00"]),
        with_facts("no facts", reply("Hello there!")),
        chat("other shape", {"exact": expects(reply(POOL))}),
        is_langgraph=True,
    )
    record_answers(path, langchain("Here it is."), langchain("Here you are."))
    report, found = audit(cli, path)
    assert found == {
        "narrow": {("right-answer-fails", "narrow-fact", "other-format")},
        "negated": {("wrong-answer-passes", "facts-kept", "negation")},
        "second number": {("wrong-answer-passes", "facts-kept", "number")},
        "contradicted": {("cannot-pass", "unmet-facts", "none")},
        "other shape": {("cannot-pass", "other-shape", "none")},
    }
    remedied = {each["case"] for each in report["findings"] if "Score with" in each["remedy"]}
    assert remedied == {"second number", "other shape"}
    assert [each["case"] for each in report["notAudited"]] == ["no facts"]
    [summary] = report["sets"]
    notes = "\n".join(summary["warnings"])
    assert '("only calls"): no evaluator reads it' in notes
    assert '("no expected text"): there is no expected text' in notes
    assert (summary["rejectingCases"], summary["fixedWordingOnly"]) == (1, False)
