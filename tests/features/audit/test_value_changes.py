"""A changed value must be really wrong. Where that is unsure, nothing is changed."""

import pytest

from evalset._features.audit.value_changes import (
    negated,
    other_dates,
    other_ids,
    other_numbers,
    other_times,
    with_other_cell,
)


def values(changes):
    return [change.value for change in changes]


@pytest.mark.parametrize(
    ("value", "changed"),
    [
        (
            "It costs 34.90, in 2 days.",
            ["It costs 44.90, in 2 days.", "It costs 34.90, in 3 days."],
        ),
        ("We have 9. Take all 9!", ["We have 1. Take all 1!"]),
        ("返品は30日以内です", ["返品は40日以内です"]),
        ("1. Wait 5 days", ["1. Wait 6 days"]),
        ("Return R-1042 of 2026-03-02, 10:30, v1.2.3, x.org/7", []),
        ("Come at 9 pm on March 2.", []),
        (0, [1]),
        (2.5, [5.0]),
        (1e308, []),
        (True, []),
    ],
)
def test_a_changed_number(value, changed):
    assert values(other_numbers(value)) == changed


@pytest.mark.parametrize(
    ("change", "text", "changed"),
    [
        (other_times, "It closes at 21:30.", ["It closes at 19:30."]),
        (other_times, "From 01:15 to 9 PM", ["From 03:15 to 9 PM", "From 01:15 to 7 PM"]),
        (other_times, "At 12.30 p.m.", ["At 10.30 p.m."]),
        (other_times, "Made at 2026-03-02T10:30:07 or 10:30:07, by 2 amps", []),
        (other_dates, "Due 2026-03-12.", ["Due 2026-03-09."]),
        (other_dates, "March 4th, or 1 May", ["March 1st, or 1 May", "March 4th, or 4 May"]),
        (other_dates, "On 02/03/2026", ["On 02/03/2023"]),
        (other_dates, "Made 2026-03-02T10:30:07, in March 2026", []),
        (other_ids, "R-1042 is R-1042", ["R-2042 is R-2042"]),
        (other_ids, "#977 for PX88213", ["#177 for PX88213", "#977 for PX98213"]),
        (other_ids, "UTF-8, x.org/AB123, 123E4567-E89B-12D3-A456-426614174000", []),
    ],
)
def test_a_changed_time_date_or_id(change, text, changed):
    assert values(change(text)) == changed


@pytest.mark.parametrize(
    ("value", "changed"),
    [
        ("Sorry, I can’t refund it.", "Sorry, I can refund it."),
        ("It is late, so it is not free.", "It is late, so it is free."),
        ("Your order has shipped.", "Your order has not shipped."),
        ("Das kann ich nicht erstatten.", "Das kann ich erstatten."),
        ("返金できません。", "返金できます。"),
        ("Nous ne pouvons pas rembourser.", "Nous pouvons rembourser."),
        ("Lo siento, no podemos reembolsarlo.", "Lo siento, podemos reembolsarlo."),
        ("我们不能退款。", "我们能退款。"),
        ("If it is late, it is free.", "If it is late, it is not free."),
        ("Let me know if there is anything else you need.", None),
        ("Yes", "no"),
        (False, True),
        ("What is the order number?", None),
        ("I can only help with orders.", None),
        ("Er will wissen, was fehlt.", None),
        ("Het pakket is onderweg.", None),
        ("申し訳ありません。", None),
    ],
)
def test_a_negation(value, changed):
    assert negated(value) == changed


def test_only_the_named_csv_columns_change():
    assert with_other_cell("Name,Age\nAda,36\nBo,7", ["age"]) == "Name,Age\nAda,zzz\nBo,7"
    assert with_other_cell("Name,Age\nAda,36", ["Role"]) is None
    assert with_other_cell("no rows", ["Name"]) is None
