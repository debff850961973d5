import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from evalset._json.fast_path import NotPlainError, parse_plain, write_plain
from evalset._json.style import Style
from evalset._json.write import write
from support.strategies import json_values

styles = st.builds(
    Style,
    newline=st.sampled_from(["\n", "\r\n", ""]),
    unit=st.sampled_from(["  ", "    ", "\t", ""]),
    colon=st.sampled_from([": ", ":"]),
    ascii_only=st.booleans(),
)


@given(json_values, styles)
@example([0.0001, 1e15, -0.0, 10**40, "\x7f\x1b\b", "\ud83d", {}, [[]]], Style())
@example([0.0001, 1e15, -0.0, 10**40, "\x7f\x1b\b", {}, [[]]], Style())
@example("\x7f", Style(ascii_only=True))
def test_the_fast_writer_gives_the_same_text(value, style):
    try:
        plain = parse_plain(json.dumps(value))
    except NotPlainError:
        plain = str(value)
    assert write_plain(plain, style, "   ") == write(plain, style, "   ")


@pytest.mark.parametrize("text", ['[{"a": 1, "a": 2}]', "[1.10]", "1e5", "NaN"])
def test_what_is_not_plain(text):
    with pytest.raises(NotPlainError):
        parse_plain(text)
