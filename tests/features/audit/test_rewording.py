"""A reworded answer must really be right. Where that is unsure, nothing is changed."""

import pytest

from evalset._features.audit.answer import MadeUpAnswer
from evalset._features.audit.rewording import (
    in_other_sentences,
    rewordings,
    with_other_markdown,
    with_other_number_formats,
)
from evalset._features.audit.wrong_answers import texts_in
from evalset._model.fact_derivation import values_in
from evalset._model.key_facts import is_said
from support.audits import POOL, reply

FORMATS = [
    ("It is $1250.", "It is $1,250.00."),
    ("Pay $1,250.00, or £12.50", "Pay $1250, or £12.50"),
    ("It takes 3 days.", "It takes three days."),
    ("We close at 21:30 on 2026-03-02.", "We close at 9:30 pm on March 2, 2026."),
]


def reworded(output, request="Hi", is_chat=True):
    mutations = rewordings(MadeUpAnswer(output), request, is_chat=is_chat)
    return [texts_in(mutation.answer.output)[-1] for mutation in mutations]


@pytest.mark.parametrize(
    ("text", "other"),
    [
        (POOL, "On weekdays, the pool closes at 21:30."),
        ("I'm sorry, I can't. It has shipped.", "I am sorry, I cannot. It has been shipped."),
        ("We are not open on weekdays.", None),
        ("It is cheap and opens on weekdays.", None),
        ("Your offer is valid until tomorrow.", None),
        ("Why can't you come?", None),
        ("Type \"I can't log in\" or `I'm new`.", None),
    ],
)
def test_other_sentences(text, other):
    assert in_other_sentences(text) == (other or text)


@pytest.mark.parametrize(("text", "other"), FORMATS)
def test_other_number_formats_keep_the_derived_facts(text, other):
    assert with_other_number_formats(text) == other
    for fact in values_in(text):
        assert any(is_said(phrase, [other]) for phrase in fact.phrases), fact


@pytest.mark.parametrize(
    "text",
    [
        "Order 1042 is from 2026.",
        "It cost $5 million, or $2.5 each, or $3k.",
        "It takes 3 to 5 days.",
        "See John 13:16, or come at 14:00-15:00.",
        "Run `sleep at 21:30 now` or open https://x.org/$1250",
    ],
)
def test_ids_ranges_and_code_keep_their_format(text):
    assert with_other_number_formats(text) == text


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("It takes 30 days.", "It takes **30** days."),
        ("It is **free** now.", "It is free now."),
        ("You're welcome.", "**You're** welcome."),
        ("確認しました。", "**確認しました**。"),
        ("Run `a ** b ** c`.", "> Run `a ** b ** c`."),
    ],
)
def test_other_markdown(text, other):
    assert with_other_markdown(text) == other


def test_a_reply_gets_another_sentence_and_another_format():
    assert reworded(reply(POOL)) == [
        "On weekdays, the pool closes at 21:30.\n\nLet me know if you need anything else.",
        "The pool closes at **9:30** pm on weekdays.",
    ]


def test_another_language_gets_no_english():
    assert reworded(reply("Das Bad schließt um 21:30.")) == ["Das Bad schließt um **21:30**."]


def test_a_field_gets_no_markdown_and_no_extra_sentence():
    assert reworded({"note": POOL}, is_chat=False) == [
        "On weekdays, the pool closes at 21:30.",
        "The pool closes at 9:30 pm on weekdays.",
    ]


@pytest.mark.parametrize(
    "output", [reply("spam"), reply("42"), reply('{"a": "It is so."}'), {"to": "1 Main Road, Ely"}]
)
def test_labels_and_data_have_no_other_wording(output):
    assert reworded(output) == []


def test_a_prompt_can_demand_the_wording():
    assert reworded(reply(POOL), "Reply with exactly the text on the sign.") == []
