import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalset._json.parse import parse
from evalset._json.patch import Margin, patch
from evalset._json.style import detect_style
from evalset._json.tree import Node
from evalset._json.values import get_at, set_at, walk
from evalset._json.write import write
from support.strategies import json_values

layouts = st.fixed_dictionaries(
    {
        "indent": st.sampled_from([None, 0, 2, 4, "\t"]),
        "separators": st.sampled_from([None, (",", ":"), (" , ", " : ")]),
        "ensure_ascii": st.booleans(),
    }
)


def patched(text, change):
    node = Node(text)
    return patch(node, change(node.value), Margin(detect_style(text))).text


@given(json_values, json_values, layouts)
def test_a_patched_node_reads_as_its_new_value(old, new, layout):
    text = patched(json.dumps(old, **layout), lambda _: new)
    assert repr(json.loads(text)) == repr(new)


@given(json_values, layouts, st.data())
def test_replacing_one_value_leaves_all_other_text(value, layout, data):
    text = json.dumps(value, **layout)
    path, _ = data.draw(st.sampled_from(list(walk(value))))
    start = Node(text).offset(path)
    found, end = json.JSONDecoder().raw_decode(text, start)
    assert found == get_at(value, path)
    result = patched(text, lambda old: set_at(old, path, 123456789.5))
    assert result == text[:start] + "123456789.5" + text[end:]


@given(json_values)
def test_writing_agrees_with_the_standard_library(value):
    assert write(value) == json.dumps(value, indent=2, ensure_ascii=False)


@pytest.mark.parametrize("number", ["10.0", "1.10", "1e400", "1E5", "-0.0", "NaN", "1" * 40])
def test_numbers_keep_their_spelling(number):
    assert write(parse(number)) == number


@pytest.mark.parametrize(
    ("text", "change", "expected"),
    [
        ('{"a":[1.10]}', lambda v: {"a": [*v["a"], {"b": 2}]}, '{"a":[1.10,{"b":2}]}'),
        ('{"a": [1, 2]}', lambda v: {**v, "é": []}, '{"a": [1, 2], "é": []}'),
        ('{"a": "\\u00e9"}', lambda v: {**v, "b": "ü"}, '{"a": "\\u00e9", "b": "\\u00fc"}'),
        ('{"a": "\\ud83d"}', lambda v: {"a": v["a"] + "ü"}, '{"a": "\\ud83dü"}'),
        ('{"a": "x\\/y it\\u0027s"}', lambda v: {"a": "x/z it's"}, '{"a": "x\\/z it\\u0027s"}'),
        ('{\r\n\t"a": []\r\n}', lambda v: {"a": [1]}, '{\r\n\t"a": [\r\n\t\t1\r\n\t]\r\n}'),
        ('{\n  "a": [1, 2]\n}', lambda v: {"a": [1, 2, [3]]}, '{\n  "a": [1, 2, [3]]\n}'),
        ('[{"a" :1}, {"b":  2}]', lambda v: v[::-1], '[{"b":  2}, {"a" :1}]'),
        ('{"a": 1, "b": 2, "a": 3}', lambda v: {**v, "a": 4}, '{"a": 1, "b": 2, "a": 4}'),
        ('{"a": 1, "b": 2, "a": 3}', lambda v: {"b": 2}, '{"b": 2}'),
        ('{"a": 1}', lambda v: {"a": True}, '{"a": true}'),
    ],
)
def test_edits_follow_the_style_of_the_text(text, change, expected):
    assert patched(text, change) == expected
