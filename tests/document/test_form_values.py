import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalset._document.form_fields import form_fields
from evalset._document.form_values import FormValues, text_of, value_of
from evalset._project.agent_files import find_project
from support.files import REAL, needs_real

WORDS = [
    "type",
    "properties",
    "items",
    "enum",
    "const",
    "required",
    "anyOf",
    "allOf",
    "$ref",
    "#",
    "#/items",
    "array",
    "string",
]
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=3)
    ),
    max_leaves=12,
)


def filled(schema, text):
    fields = form_fields({"properties": {"k": schema}}, {})
    values = FormValues(fields, {})
    values.set_text(0, text)
    return values.problems.get(0, values.value)


@pytest.mark.parametrize(
    ("schema", "text", "result"),
    [
        ({"type": "string"}, "007", {"k": "007"}),
        ({"type": "integer"}, "1.5", "it must be a whole number"),
        ({"type": "number"}, "nan", "it must be a number"),
        ({"type": ["integer", "null"]}, "null", {"k": None}),
        ({"type": "boolean"}, "Y", {"k": True}),
        ({"enum": ["up", "upper", 3]}, "up", {"k": "up"}),
        ({"enum": ["up", "upper", 3]}, "3", {"k": 3}),
        ({"enum": ["up", "upper"]}, "u", "it must be one of up | upper"),
        ({"type": "array", "items": {"type": "integer"}}, "1, 2,", {"k": [1, 2]}),
        ({"type": "array", "items": {"type": "string"}}, "a , b c ", {"k": ["a", "b c"]}),
        ({"$ref": "other.json#/a"}, '{"a": 1}', {"k": {"a": 1}}),
    ],
)
def test_typed_text_becomes_the_schemas_type(schema, text, result):
    assert filled(schema, text) == result


@given(st.lists(st.text('a ,"\n中', max_size=5), min_size=1, max_size=4))
def test_a_list_reads_back_as_it_is_shown(items):
    (field,) = form_fields(None, {"k": items})
    assert value_of(field, text_of(field, items)) == items


@given(JUNK, JUNK)
def test_any_schema_gives_a_form_that_keeps_the_value(schema, held):
    value = {"k": held, "other": 1}
    values = FormValues(form_fields({"properties": {"k": schema}}, value), value)
    values.set_text(len(values.fields) - 1, "2")
    assert values.value == {"k": held, "other": 2}


@needs_real
def test_every_real_schema_has_a_field_for_each_property():
    projects = [find_project(path) for path in REAL.rglob("agent.json")]
    schemas = [tool.input_schema for each in projects for tool in each.tools if tool.input_schema]
    entries = [each.entry_point() for each in projects]
    schemas += [schema for each in entries for schema in (each.input_schema, each.output_schema)]
    assert len(schemas) > 10
    for schema in schemas:
        assert {field.path[0] for field in form_fields(schema, {})} == set(schema["properties"])
