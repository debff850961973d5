import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from textual.app import App

from evalset._base.diff import word_diff
from evalset._base.styled import Paragraph
from evalset_tui.ui.side_by_side import Pair, SideBySide, heading


def changed(before, after):
    return [
        (before[old.start : old.stop], after[new.start : new.stop])
        for old, new in word_diff(before, after)
    ]


def applied(before, after):
    for old, new in reversed(word_diff(before, after)):
        before = before[: old.start] + after[new.start : new.stop] + before[old.stop :]
    return before


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("It has shipped today.", "It has arrived today.", [("shipped", "arrived")]),
        ("a red tent here", "a blue stove here", [("red tent", "blue stove")]),
        ("我的订单已经发货了", "我的订单还没发货了", [("已经", "还没")]),
        ("订单abc到了", "订单abd到了", [("abc", "abd")]),
        ("ok 👍🏽", "ok 👍🏿", [("👍🏽", "👍🏿")]),
        ("one two", "one\ntwo", [(" ", "\n")]),
        ("", "new", [("", "new")]),
        ("same", "same", []),
    ],
)
def test_only_the_words_that_differ_are_marked(before, after, expected):
    assert changed(before, after) == expected


@given(*[st.text("ab 中\n.\u0301\u200d", max_size=30)] * 2)
def test_the_edits_turn_one_text_into_the_other(before, after):
    assert applied(before, after) == after


@pytest.mark.parametrize("alphabet", [[f"w{n} " for n in range(50)], "的一是不了人我在有他"])
def test_scattered_edits_in_a_long_text_stay_small(alphabet):
    pieces = random.Random(1).choices(alphabet, k=30_000)
    before = "".join(pieces)
    pieces[100::3000] = ["新"] * 10
    after = "".join(pieces)
    assert [new for _, new in changed(before, after)] == ["新"] * 10
    assert applied(before, after) == after


async def test_both_sides_stay_aligned_and_are_signed():
    class Host(App):
        def compose(self):
            yield SideBySide()

    async with Host().run_test(size=(60, 20)) as pilot:
        view = pilot.app.query_one(SideBySide)
        old, new = (
            Paragraph("订单已经发货了 " * 4, label="User "),
            Paragraph("订单还没发货\x1b\n", label="User "),
        )
        view.show([heading("PROMPT"), Pair(old, new, differs=True), Pair(None, Paragraph("[/]"))])
        lines = [view.line(index).spans for index in range(view.line_count())]
    texts = ["".join(text for text, _ in spans) for spans in lines]
    assert len({cell_len(text.partition("│")[0]) for text in texts[1:]}) == 1
    assert texts[1].startswith(" - User 订单") and "│ + User 订单还没发货␛↵" in texts[1]
    assert ("已经", "removed") in lines[1] and ("还没", "added") in lines[1]
