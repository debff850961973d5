"""Which facts an expected answer gives, and how they follow it."""

from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalset._model.answer_reader import read_reply
from evalset._model.case_facts import (
    expected_reply,
    relaxations,
    with_relaxations,
    with_synced_facts,
    write_facts,
)
from evalset._model.case_view import read_case
from evalset._model.fact_derivation import derive_facts
from evalset._model.key_facts import check_facts, read_facts
from support.facts import fact_case, says
from support.files import RESPONSE, v1_message

read = partial(read_case, format="v1")


def derived(answer, prompt="Hi"):
    return derive_facts(read(fact_case(answer, prompt=prompt)))


def passes(facts, text):
    return all(each.is_met for each in check_facts(facts, read_reply({RESPONSE: [says(text)]})))


# The expected answer, right answers in other words, and wrong answers.
ANSWERS = [
    ("Returns take 30 days.", ["a **30-day** window", "thirty days"], ["60 days", "130 days"]),
    ("It costs $1,250.00.", ["1250 dollars", "USD 1,250"], ["$1,520.00", "$1,250.50"]),
    ("We close at 21:30.", ["at 9:30 p.m.", "21:30h", "9:30PM"], ["21:00", "9:30 am"]),
    ("We open at 9 AM.", ["09:00", "9:00 a.m.", "9am"], ["9 pm", "9:00 PM", "9:30 am"]),
    ("Open 09:30 to 21:30.", ["9:30 am to 9.30 pm"], ["9:30 am to 9:30 am"]),
    ("Due 14.03.2025.", ["March 14, 2025", "2025-03-14"], ["March 15, 2025"]),
    ("Take the March 3 train.", ["on 3 March"], ["the March 4 train"]),
    ("It takes twenty-five days.", ["25 days"], ["20 days", "five days"]),
    ("It takes 5 days.", ["five days"], ["forty-five days"]),
    ("Call 1-800-555-0199.", ["(800) 555-0199"], ["1-800-555-0198"]),
    ("Up to 10,000 a day.", ["10k", "10000"], ["1,000"]),
    ("Due 3/14/2025.", ["14 March 2025"], ["3/15/2025"]),
    ("Due 03.04.2025.", ["3 April 2025"], ["04.03.2025"]),
    ("Seat 12A, 1st class.", ["first class, 12A"], ["12B, 1st class", "12A, 2nd class"]),
    ("Your Ridge 2 tent is at Gate 4.", ["The tent is at gate four"], ["Gate 2"]),
    ("It comes on **March 3** at 9\u202fPM.", ["3 March, 21:00"], ["March 4, 9 pm"]),
    ("Check out by 12:00.", ["by noon", "12 pm"], ["by midnight", "11:00"]),
    (
        "It arrives on 2025-03-14.",
        ["March 14th, 2025", "the 14th of March 2025", "14 Mar 2025", "03/14/2025"],
        ["March 15, 2025", "2025-04-14", "March 14, 2026"],
    ),
    ("Due on 3 May.", ["May 3rd", "the 3rd of May, 2025"], ["May 30", "3 June"]),
    ("Due Sept. 3, 2025.", ["2025-09-03", "3 September 2025"], ["2025-03-09"]),
    ("Your code is RMA-7731.", ["Use `rma-7731`"], ["RMA-7732", "ORD-7731"]),
    ("Tracking: 1Z999AA1.", ["**1Z999AA1** is it"], ["1Z999AA2"]),
    ("It takes 3-5 days.", ["three to five days", "3\u20135 days"], ["5-7 days"]),
    ("It has two doors.", ["2 doors"], ["three doors"]),
    ("It is -5 °C.", ["\u22125°C"], ["5 °C"]),
    ("Call 555-123-4567.", ["(555) 123-4567"], ["555-123-4576"]),
    ("Write to help@x.test.", ["[us](mailto:help@x.test)"], ["sales@x.test"]),
    ("Steps:\n1. Pack it\n2. Pay $8", ["Pack it and pay 8 dollars"], ["1. Pack\n2. Pay $9"]),
    ("Step 1: see [2]. It is 15% off.", ["15 percent off"], ["50% off"]),
    ("It is 15% off.", ["15 % less", "fifteen percent", "15 per cent"], ["$15 off"]),
    ("It is 5%-8% more.", ["5-8%", "5 to 8 percent"], ["$5-$8"]),
    ("Earn 500 or 10,000.", ["five hundred or ten thousand"], ["five or ten"]),
    ("We open at 9 AM.", ["nine in the morning"], ["nine in the evening"]),
    ("We close at 21:30.", ["9:30 in the evening"], ["9:30 in the morning"]),
    ("退货期限为30天。", ["您有 30 天时间"], ["退货期限为60天。"]),
]


@pytest.mark.parametrize(("expected", "right", "wrong"), ANSWERS)
def test_derived_facts_pass_other_wording_and_fail_other_values(expected, right, wrong):
    facts = derived(expected)
    assert [text for text in [expected, *right] if not passes(facts, text)] == []
    assert [text for text in [*wrong, "Sorry, I have no idea."] if passes(facts, text)] == []


PIECES = "3|03|12|21|1,250|2025|March|am|pm|th|ORD|two|1.|-|/|:|.|,|$|*|**|_|T|(|)| | | |\n"


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=10).map("".join))
def test_an_expected_answer_meets_its_own_facts(text):
    facts = derived(text)
    assert read_facts(write_facts(facts)) == facts and passes(facts, text)


@pytest.mark.parametrize("text", ["One moment, someone may help.", "Two hundred, often."])
def test_ordinary_words_are_no_facts(text):
    assert derived(text) == []


def test_a_value_that_the_user_gave_is_no_fact():
    facts = derived("Order 1042 for 7 pm costs $145.", prompt="Is #1042 ready at 19:00?")
    assert write_facts(facts) == {"say": ["145"]}

    case = fact_case("Order 1042 has 145 items.")
    case["inputs"]["messages"].insert(0, v1_message("user", "I put 145 items in order 1042."))
    assert write_facts(derive_facts(read(case))) == {"say": ["145"]}


def test_words_before_a_call_are_no_facts():
    facts = derived([says("Give me 145 seconds.", ("Find Order", {})), says("It costs 199.")])
    assert write_facts(facts) == {"say": ["199"], "calls": [{"name": "Find_Order"}]}


def test_free_text_arguments_are_left_out():
    fixed = {"id": 7, "city": "New York", "item": "sleeping bag", "rush": False, "skus": ["A1"]}
    free = {"searchQuery": "tent", "why": "too small", "x": "Please call me back soon", "y": None}
    arguments = fixed | free | {"lines": [{"sku": "A1", "note": "gift"}], "tags": ["a b c d"]}
    [fact] = derived([says("", ("order", arguments))], prompt="A sleeping bag, please")
    assert fact.arguments == fixed | {"lines": [{"sku": "A1"}]}


def test_a_case_that_does_not_chat_gets_the_values_of_its_output():
    case = {"inputs": {"id": 1042}, "expectedOutput": {"id": 1042, "text": "Pay 145.50"}}
    view = read(case)
    assert write_facts(derive_facts(view)) == {"say": ["145.50"]}
    assert all(each.is_met for each in check_facts(derive_facts(view), expected_reply(view)))


def followed(facts, before, after):
    old = fact_case(before, facts)
    new = old | {"expectedOutput": fact_case(after)["expectedOutput"]}
    return with_synced_facts(old, new, read)["evaluationCriterias"]["key-facts"]


def test_derived_facts_follow_an_edit_and_chosen_ones_stay():
    facts = {"say": ["145", "free"], "notSay": ["refund"]}
    after = followed(facts, "Pay 145 or 177, free.", "Pay 146 or 177 by 199, free.")
    assert after == {"say": ["146", "free", "199"], "notSay": ["refund"]}  # 177 had been removed


def test_an_ignored_argument_stays_ignored():
    facts = {"calls": [{"name": "f", "arguments": {"a": 1}}]}
    after = followed(
        facts, [says("", ("f", {"a": 1, "b": 1}))], [says("", ("f", {"a": 2, "b": 2}))]
    )
    assert after == {"calls": [{"name": "f", "arguments": {"a": 2}}]}


def test_facts_stay_when_the_response_is_deleted():
    assert followed({"say": ["145"]}, "Pay 145.", []) == {"say": ["145"]}


def test_relaxing_changes_as_little_as_lets_the_answer_pass():
    arguments = {"id": 1, "to": {"city": "Oslo", "zip": "1"}, "lines": [{"sku": "A", "n": 1}]}
    facts = read_facts(
        {
            "say": ["label", "free"],
            "notSay": [["sorry", "refund"]],
            "calls": [{"name": "f", "arguments": arguments}, {"name": "g"}],
            "notCall": ["h", "i"],
        }
    )
    made = {"id": 1, "to": {"city": "Oslo", "zip": "2"}, "lines": [{"sku": "A", "n": 2}]}
    reply = read_reply({RESPONSE: [says("Sorry, a label.", ("f", {}), ("f", made), ("h", {}))]})
    relaxed = with_relaxations(facts, relaxations(check_facts(facts, reply), reply.texts))
    kept = {"id": 1, "to": {"city": "Oslo"}, "lines": [{"sku": "A"}]}
    assert write_facts(relaxed) == {
        "say": ["label"],
        "notSay": ["refund"],
        "calls": [{"name": "f", "arguments": kept}],
        "notCall": ["i"],
    }
    assert all(each.is_met for each in check_facts(relaxed, reply))
