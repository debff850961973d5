"""A changed value must be really wrong. Where that is unsure, nothing is changed."""

import pytest

from evalset._features.audit.value_changes import negated, with_other_cell, with_other_number


@pytest.mark.parametrize(
    ("value", "changed"),
    [
        ("It costs 34.90, in 2 days.", "It costs 44.90, in 2 days."),
        ("We have 9. Take all 9!", "We have 1. Take all 1!"),
        ("返品は30日以内です", "返品は40日以内です"),
        ("1. Wait 5 days", "1. Wait 6 days"),
        ("Return R-1042 of 2026-03-02, 10:30, v1.2.3, x.org/7", None),
        (0, 1),
        (2.5, 5.0),
        (1e308, None),
        (True, None),
    ],
)
def test_a_changed_number(value, changed):
    assert with_other_number(value) == changed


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
