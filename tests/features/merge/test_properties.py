"""Random edits on both sides. Every edit writes a word that is found nowhere else."""

import copy
import json
import random
import re
from itertools import cycle

import pytest

from evalset._document.document import Document
from evalset._document.set_conversion import convert_set
from evalset._document.state import read_state
from evalset._features.merge.lists import merge_order
from evalset._features.merge.sets import merge_sets
from evalset._json.values import set_at, walk
from support.files import agent, legacy_case, legacy_set, user
from support.sdk import assert_agent_can_read

pytestmark = pytest.mark.slow
WORD = re.compile(r"[bot]\d+w")


class Writer:
    def __init__(self, side, seed):
        self.random, self.words = random.Random(f"{side}{seed}"), iter(range(9999))
        self.side = side

    def word(self):
        return f"{self.side}{next(self.words)}w"

    def exchange(self):
        call = {"name": self.word(), "arguments": {"q": self.word()}, "result": {"value": 1}}
        return [user(self.word()), agent(self.word(), toolCalls=[call])]

    def case(self):
        history = [self.exchange() for _ in range(self.random.randint(1, 3))]
        response = [agent(self.word())]
        return legacy_case(history, self.word(), response, id=self.word(), name=self.word())

    def edit(self, cases):
        pick, case = self.random.randrange, self.random.choice(cases)
        history = case["conversationalInputs"]["conversationHistory"]
        exchange = self.random.choice(history)
        response = case["conversationalExpectedOutput"]["agentResponse"]
        self.random.choice(
            [
                lambda: cases.insert(pick(len(cases) + 1), self.case()),
                lambda: len(cases) > 1 and cases.remove(case),
                lambda: cases.insert(pick(len(cases)), cases.pop(pick(len(cases)))),
                lambda: case.update(name=self.word()),
                lambda: case.update(expectedAgentBehavior=self.word()),
                lambda: case["inputs"].update({self.word(): 1}),
                lambda: case["conversationalInputs"].update(currentUserPrompt=user(self.word())),
                lambda: self.random.choice(exchange).update(text=self.word()),
                lambda: exchange[1]["toolCalls"][0]["arguments"].update(q=self.word()),
                lambda: history.insert(pick(len(history) + 1), self.exchange()),
                lambda: len(history) > 1 and history.remove(exchange),
                lambda: history.insert(pick(len(history)), history.pop(pick(len(history)))),
                lambda: response.append(agent(self.word())),
            ]
        )()

    def changed(self, base):
        value = copy.deepcopy(base)
        for _ in range(self.random.randint(1, 3)):
            self.edit(value["evaluations"])
        return value


def state(value, format):
    return convert_set(Document.from_value(value), format).state


def words(value):
    return set(WORD.findall(value if isinstance(value, str) else json.dumps(value)))


@pytest.mark.parametrize(
    "formats",
    [
        ("legacy", "legacy", "legacy"),
        ("v1", "v1", "v1"),
        ("legacy", "v1", "legacy"),
        ("legacy", "legacy", "v1"),
        ("v1", "v1", "legacy"),
    ],
    ids="-".join,
)
def test_a_clean_merge_has_both_sides_edits_and_a_conflict_loses_none(formats):
    clean = 0
    for seed in range(120):
        writer = Writer("b", seed)
        base = legacy_set(*(writer.case() for _ in range(2)))
        ours, theirs = Writer("o", seed).changed(base), Writer("t", seed).changed(base)
        text, conflicts = merge_sets(*map(state, (base, ours, theirs), formats))
        added = (words(ours) | words(theirs)) - words(base)
        if conflicts:
            ids = {case["id"] for case in theirs["evaluations"]}  # a copy has a new one
            assert added - ids <= words(text), seed
            assert text.count('(theirs)"') == len(conflicts), seed
        else:
            clean += 1
            assert words(text) == added | (words(ours) & words(theirs)), seed
        if seed % 4 == 0:
            assert_agent_can_read(text)
    assert 60 < clean < 120


def test_against_an_unchanged_side_the_other_comes_out_as_it_is(format):
    for seed in range(40):
        writer = Writer("b", seed)
        base = legacy_set(*(writer.case() for _ in range(3)))
        old, new = state(base, format), state(Writer("o", seed).changed(base), format)
        for sides in ((old, new), (new, old), (new, new)):
            assert merge_sets(old, *sides) == ("".join(new.chunks()), []), seed


def test_an_order_holds_everything_once_and_follows_the_side_that_changed_it():
    chance = random.Random(1)
    for _ in range(500):
        base, ours, theirs = (chance.sample(range(9), chance.randint(0, 7)) for _ in range(3))
        assert sorted(merge_order(base, ours, theirs)) == sorted({*ours, *theirs})
        assert [each for each in merge_order(base, base, theirs) if each in theirs] == theirs
        assert [each for each in merge_order(base, ours, base) if each in ours] == ours


@pytest.mark.parametrize("their_format", ["legacy", "v1"])
def test_a_wrong_type_anywhere_never_loses_the_other_sides_edit(format, their_format):
    base = legacy_set(Writer("b", 0).case())
    theirs = copy.deepcopy(base)
    theirs["evaluations"][0]["conversationalInputs"]["currentUserPrompt"]["text"] = "t0w"
    old, other = state(base, format), state(theirs, their_format)
    value = json.loads("".join(old.chunks()))
    paths = [path for path, _ in walk(value) if path not in ((), ("evaluations",))]
    for path, wrong in zip(paths, cycle((None, 7, ["o0w"], {"o0w": []}))):
        ours = read_state(json.dumps(set_at(value, path, wrong)))
        for sides in ((ours, other), (other, ours)):
            assert "t0w" in words(json.loads(merge_sets(old, *sides).text)), path
