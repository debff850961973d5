"""The summary for a pull request, as a Markdown renderer reads it."""

from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from support.files import agent, legacy_case, legacy_set, user, write_json
from support.repository import Repository

GITHUB_LIMIT = 65_536
OUR_TAGS = {"h2", "h3", "p", "ul", "li", "code", "strong", "pre", "details", "summary"}
MARKUP = (
    "</details>\n```\n````\n~~~\n# Big\r<img src=x> [a](b) @team &amp; $x$\n\n\t- **item** <!--"
)


class Page(HTMLParser):
    """The tags of the rendered summary, the text outside code, and that of each folded block."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.open, self.prose, self.folds = set(), [], "", []
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))
        assert self.open == []

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.open.append(tag)
        if tag == "details":
            assert self.open == ["ul", "li", "details"]
            self.folds.append("")

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        if "code" not in self.open:
            self.prose += data
        if "details" in self.open:
            self.folds[-1] += data


@pytest.fixture
def summarize(cli, tmp_path):
    def summarize(before, after, sets=1):
        repo = Repository(tmp_path / "repo")
        for cases in (before, after):
            for number in range(sets):
                write_json(repo.root / f"set-{number}.json", legacy_set(*cases, id=str(number)))
            if cases is before:
                repo.commit()
        code, out, _ = cli("review", repo.root)
        assert code == 1
        return out

    return summarize


def test_an_added_case_shows_its_conversation_calls_and_expectation(summarize):
    call = {"name": "Find", "arguments": {"id": 7}, "result": {"value": "late"}}
    history = [[user("Where is it?"), agent("One moment.", toolCalls=[call])]]
    reply = agent("Done.", toolCalls=[{"name": "Cancel", "arguments": {"id": 7}}])
    case = legacy_case(history, "Cancel it", [reply], expectedAgentBehavior="Is brief")
    [fold] = Page(summarize([], [case])).folds
    assert " ".join(fold.split()) == (
        'The new case History User: Where is it? Agent: One moment. call: Find with: {"id": 7} '
        "gave: late Prompt User: Cancel it Expected response Agent: Done. call: Cancel with: "
        '{"id": 7} Expected behaviour Is brief'
    )


def test_removed_plain_and_broken_cases_are_shown_too(summarize):
    plain = legacy_case(prompt=None, id="p", name="Sum", inputs={"a": 2}, expectedOutput={"n": 5})
    broken = legacy_case(id="b", name="Broken", conversationalInputs="oops")
    folds = Page(summarize([legacy_case(prompt="Old question")], [plain, broken])).folds
    assert "The case as it was" in folds[0] and "User: Old question" in folds[0]
    assert "a: 2" in folds[1] and "n: 5" in folds[1] and "oops" in folds[2]


def test_users_text_stays_text(summarize):
    def hostile(id, text):
        return legacy_case(prompt=text, id=id, name=id + text, inputs={text: text})

    before = [hostile("kept", "Hi"), hostile("gone", "Bye\n" + MARKUP)]
    page = Page(summarize(before, [hostile("kept", MARKUP), legacy_case(prompt=MARKUP)]))
    assert page.tags <= OUR_TAGS and len(page.folds) == 3
    assert all("<img src=x> [a](b) @team &amp; $x$" in fold for fold in page.folds)
    assert not any(word in page.prose for word in ("team", "Big", "item", "img"))


def test_a_long_case_keeps_its_prompt_and_expectation(summarize):
    history = [[user(f"Question {n}"), agent("word " * 400)] for n in range(50)]
    [fold] = Page(summarize([], [legacy_case(history, "Last", [agent("Final")])])).folds
    assert all(text in fold for text in ("Question 0", "left out", "User: Last", "Agent: Final"))
    assert max(map(len, fold.split("\n"))) <= 100


@pytest.mark.parametrize(("sets", "cases"), [(1, 150), (12, 90), (60, 20)])
def test_it_fits_in_a_comment_and_says_what_it_leaves_out(summarize, sets, cases):
    added = [legacy_case(prompt="Why? " * 200, id=str(n), name=f"{n:0>60}") for n in range(cases)]
    text = summarize([], added, sets)
    assert GITHUB_LIMIT // 2 < len(text.replace("\n", "\r\n")) < GITHUB_LIMIT
    assert "Shortened to fit" in Page(text).prose
    assert text.count("### `set-") == sets


def test_sets_that_do_not_fit_are_counted(summarize, monkeypatch):
    monkeypatch.setattr("evalset._features.diff.summary._ROOM", 500)
    text = summarize([], [legacy_case()], sets=9)
    assert f"And {9 - text.count('### `set-')} more sets" in text and len(text) < 700
