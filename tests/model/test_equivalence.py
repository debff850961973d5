import random

import pytest

from evalset._json.values import Number, set_at, walk
from evalset._model.equivalence import CASE, DATA, EXACT, MESSAGE, PLAIN, equal, fingerprint
from support.files import RESPONSE, v1_case, v1_message

NUMBERS = [0, 0.0, -0.0, 1, 1.0, 1.5, Number("1.50"), 10**21, 1e21, float("nan"), Number("1e400")]
LEAVES = [*NUMBERS, True, False, None, "", "1", [], {}]
KEYS = ["inputs", "contentParts", "output", "updatedAt", "mockingStrategy", "a"]


def random_value(chance, depth):
    if depth == 0 or chance.random() < 0.2:
        return chance.choice(LEAVES)
    if chance.random() < 0.3:
        return [random_value(chance, depth - 1) for _ in range(chance.randint(1, 2))]
    return {key: random_value(chance, depth - 1) for key in chance.sample(KEYS, 2)}


@pytest.mark.parametrize("zone", [CASE, PLAIN, MESSAGE, DATA, EXACT])
def test_equal_and_fingerprint_agree(zone):
    chance = random.Random(1)
    pairs = [(left, right) for left in LEAVES for right in LEAVES]
    for _ in range(1000):
        value = random_value(chance, 3)
        path, _ = chance.choice(list(walk(value)))
        pairs.append((value, set_at(value, path, chance.choice(LEAVES))))
    verdicts = [equal(left, right, zone) for left, right in pairs]
    assert verdicts == [fingerprint(a, zone) == fingerprint(b, zone) for a, b in pairs]
    assert 40 < sum(verdicts) < 1000


HISTORY = ("inputs", "messages", 0)
EXPECTED = ("evaluationCriterias", "a", "expectedOutput", RESPONSE, 0)


@pytest.mark.parametrize(
    ("path", "before", "after", "is_same"),
    [
        (("inputs", "n"), 10, 10.0, False),
        (("inputs", "n"), 1.5, Number("1.50"), True),
        (("mockingStrategy", "behaviors"), [{"value": 10}], [{"value": 10.0}], False),
        (
            (*HISTORY, "toolCalls"),
            [{"result": {"output": 1}}],
            [{"result": {"output": 1.0}}],
            False,
        ),
        (
            (*HISTORY, "toolCalls"),
            [{"result": {"output": ""}}],
            [{"result": {"output": []}}],
            False,
        ),
        ((*HISTORY, "toolCalls"), [], None, True),
        ((*HISTORY, "messageId"), "a", "b", True),
        ((*EXPECTED, "toolCalls"), [], None, False),
        ((*EXPECTED, "messageId"), "a", None, False),
        (("expectedOutput", "n"), 10, 10.0, True),
        (("expectedOutput", "n"), 1, True, False),
    ],
)
def test_what_counts_in_a_case(path, before, after, is_same):
    case = v1_case([v1_message("user", "Hi")])
    old, new = set_at(case, path, before), set_at(case, path, after)
    assert equal(old, new, CASE) == is_same
