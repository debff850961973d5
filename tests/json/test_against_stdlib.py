"""Whatever the text, we agree with `json.loads` or give our own error."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalset import EvalSetError
from evalset._document.state import read_state
from evalset._json.parse import parse
from evalset._json.write import write

spaces = st.text(" \t\r\n", max_size=2)
pieces = st.sampled_from(
    [*"a[]{},: é🙂“\u2028", '\\"', "\\\\", "\\/", "\\n", "\\u0041", "\\ud83d", "\\uDE42", "\\u0000"]
)
strings = st.lists(pieces, max_size=4).map(lambda parts: f'"{"".join(parts)}"')
words = st.sampled_from(
    ["true", "false", "null", "NaN", "-Infinity", "-0", "1.10", "1e400", "1E-400", "9" * 400]
)


def spaced(inner):
    return st.tuples(spaces, inner, spaces).map("".join)


def listed(brackets, items):
    return st.lists(items, max_size=3).map(lambda each: ",".join(each).join(brackets))


values = st.recursive(
    spaced(strings | words),
    lambda inner: spaced(
        listed("[]", inner) | listed("{}", st.tuples(spaced(strings), inner).map(":".join))
    ),
    max_leaves=6,
)
sets = st.tuples(values, spaced(listed("[]", values)), spaces).map(
    lambda parts: '{{"id":{},"evaluations":{}}}{}'.format(*parts)
)


@st.composite
def damaged(draw, texts):
    text = draw(texts)
    at = draw(st.integers(0, len(text)))
    rest = draw(st.sampled_from(["", text[at:], text[at + 1 :]]))
    return text[:at] + draw(st.sampled_from(["", *'",:\\[}0\0\n'])) + rest


def meaning(text):
    return json.dumps(json.loads(text))


@settings(max_examples=300)
@given(values | damaged(values))
def test_a_value(text):
    try:
        expected = meaning(text)
    except ValueError:
        with pytest.raises(EvalSetError, match="invalid JSON"):
            parse(text)
    else:
        assert meaning(write(parse(text)).encode()) == expected


@settings(max_examples=300)
@given(sets | damaged(sets))
def test_a_set(text):
    try:
        expected = json.loads(text)
    except ValueError:
        with pytest.raises(EvalSetError, match="invalid JSON"):
            read_state(text)
    else:
        if expected.keys() == {"id", "evaluations"}:
            state = read_state(text)
            assert "".join(state.chunks()) == text
            cases = [case.node.value for case in state.cases]
            assert json.dumps({**state.header, "evaluations": cases}) == json.dumps(expected)
