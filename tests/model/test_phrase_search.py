"""Finding a phrase in the wording of real answers."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalset._model.phrase_search import find_phrase, tokenize

SAID = [
    ("30 days", "You have 30  DAYS."),
    ("30 days", "You have **30**\ndays"),
    ("30 days", "within _30&nbsp;days_"),
    ("30 days", "within <b>30</b>\u202fdays"),
    ("30 day", "our 30\u2011day window"),
    ("refund", "A re**fund**, then."),
    ("return policy applies", "The [return policy](https://x.test/a_(b)) applies"),
    ("x.test/returns", "See [this](https://x.test/returns)."),
    ("order 1042", "| **Order** | #1042 |"),
    ("order 1042", "> **Order:** `1042`"),
    ("start_return", "I ran start\\_return"),
    ("can't", "I can\u2019t"),
    ("can't cancel", "I cannot cancel it"),
    ("cannot", "I can't"),
    ("Anna", "Anna's order"),
    ("nonrefundable", "It is non-refundable."),
    ("Dr Smith", "Ask Dr. Smith"),
    ("café", "CAFE\u0301!"),
    ("STRASSE", "Straße"),
    ("istanbul", "İSTANBUL"),
    ("office", "o\ufb03ce"),
    ("free", "fr\u200bee"),
    ("退款", "您可以申请退款。"),
    ("30天", "退货期限为 ３０ 天"),
    ("ORD-7", "注文ORD-7は"),
    ("ガス", "ｶﾞｽ代"),
    ("คืนเงิน", "เราจะคืนเงินให้"),
    ("환불", "환불은 가능합니다"),
    ("वापसी", "आपकी वापसी हो गई"),
    ("30", "خلال ٣٠ يومًا"),
    ("1250", "It is $1,250.00."),
    ("1,250", "1250"),
    ("1250.5", "1.250,50 €"),
    ("1250", "1\u202f250 € or so"),
    ("1250", "CHF 1'250"),
    ("125000", "₹1,25,000"),
    ("12.50", "12.5"),
    ("12.5", "12,50 €"),
    ("12.50", "USD12.50"),
    ("$12.50", "\\$**12**\\.50"),
    ("0.5", "about .5 litres"),
    ("30", "It weighs 30kg"),
    ("30 kg", "30kg"),
    ("30", "It is 30."),
    ("30", "(30), 31"),
    ("30", "30. That is the limit."),
    ("2", "sizes 1,2,3"),
    ("5", "3-5 days"),
    ("5", "3\u20135 days"),
    ("8", "5%-8%"),
    ("10", "5€-10€"),
    ("5", "- 5 tents"),
    ("5", "the price\u20145 euros"),
    ("3", "2*3"),
    ("-5", "It is \u22125 °C"),
    ("-5", "a balance of -$5"),
    ("-5", "気温は-5度"),
    ("1042", "ORD-1042"),
    ("ord 1042", "ORD\u20111042"),
    ("9:30", "at 09:30:00"),
    ("9:30 pm", "at 9:30P.M. today"),
    ("17:00", "9:00-17:00"),
    ("21:30", "2025-03-04T21:30:00Z"),
    ("2025-03-04", "2025-03-04T21:30:00Z"),
    ("March 3", "on March 3rd, 2025"),
    ("Mar 3", "on Mar. 03"),
    ("3/4/2025", "03/04/2025"),
    ("help@x.test", "Write to <help@x.test>."),
    ("C++", "in C++, yes"),
]
NOT_SAID = [
    ("refund", "It was refunded"),
    ("refund", "see refund_policy"),
    ("refund", "see [this](https://x.test/refund)"),
    ("refundable", "It is non-refundable."),
    ("can", "I can\u2019t"),
    ("no refund", "No, refund requests are welcome"),
    ("no charge", "No. Charge it."),
    ("cafe", "café"),
    ("कम", "कमी"),
    ("가", "각"),
    ("か", "か\u3099"),
    ("30", "130"),
    ("30", "30.5"),
    ("30", "30,5"),
    ("30", "30,000"),
    ("250", "1,250"),
    ("250", "1\u00a0250"),
    ("30", "0.30"),
    ("30", "at 21:30"),
    ("30", "2025-03-30"),
    ("30", "3/30/2025"),
    ("30天", "130天"),
    ("302", "30²"),
    ("23", "2*3"),
    ("5", "It is -5 outside"),
    ("5", "-$5"),
    ("-5", "3-5 days"),
    ("1042", "A1042"),
    ("1042", "1042B7"),
    ("7", "007"),
    ("1.2", "version 1.2.3"),
    ("2", "1. Open the box\n2. Return it"),
    ("1", "It is so.[^1]"),
    ("$30", "€30"),
    ("30%", "30"),
    ("9:30 pm", "9:30 am"),
    ("9:30", "19:30"),
    ("C++", "C"),
    ("C#", "C"),
    ("", "anything"),
    ("...", "so..."),
]


@pytest.mark.parametrize(("phrase", "text"), SAID)
def test_said(phrase, text):
    assert find_phrase(phrase, text)


@pytest.mark.parametrize(("phrase", "text"), NOT_SAID)
def test_not_said(phrase, text):
    assert not find_phrase(phrase, text)


def test_a_place_is_in_the_original_text():
    text = "Cafe\u0301 **30**&nbsp;days, or 30 Days"
    assert [text[at.start : at.stop] for at in find_phrase("30 days", text)] == [
        "30**&nbsp;days",
        "30 Days",
    ]


words = st.lists(st.text("abcdéßжω", min_size=1, max_size=6), min_size=1, max_size=4)
decorations = st.sampled_from(["{}", "**{}**", "_{}_", "`{}`", "[{}](http://x.test)", "“{}”"])


@given(words, st.data())
def test_formatting_never_hides_a_phrase(phrase, data):
    text = "So:"
    for word in phrase:
        spelt = data.draw(st.sampled_from([word, word.upper(), unicodedata.normalize("NFD", word)]))
        text += data.draw(st.sampled_from([" ", "  ", "\n", "\u00a0", " | "]))
        text += data.draw(decorations).format(spelt)
    assert find_phrase(" ".join(phrase), f"{text}.")


@given(words, st.sampled_from("xé9"))
def test_a_longer_word_is_another_word(phrase, letter):
    assert not find_phrase(" ".join(phrase), " ".join(phrase) + letter)


cents = st.integers(-(10**9), 10**9)
amount_styles = st.sampled_from(["{:.2f}", "{:,.2f}", "**{:,.3f}**", "{:.2f}kg", "({:,.2f} €)"])


@given(cents, st.sampled_from([0, 0, 1, -1, 100, 10**5]), st.booleans(), amount_styles)
def test_numbers_match_only_by_value(wanted, error, is_negated, style):
    given_cents = (-wanted if is_negated else wanted) + error
    text = f"It comes to {style.format(given_cents / 100)}."
    assert bool(find_phrase(str(wanted / 100), text)) == (wanted == given_cents)


@given(st.text() | st.text("ab1-.,:*_[]()&#;<>\\ \n\u0301退$"))
def test_any_text_says_itself(text):
    assert bool(find_phrase(text, text)) == bool(tokenize(text))
    assert all(0 <= token.start < token.end <= len(text) for token in tokenize(text))
