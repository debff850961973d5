"""Columns fill the inputs and outputs of an agent that takes no messages."""

from datetime import date
from pathlib import Path

import pytest

from support.chats import as_bytes, assert_no_errors
from support.files import write_json
from support.sdk import sdk_load
from support.workbooks import sheet, workbook

SOURCES = Path(__file__).parent / "fixtures"
CALCULATOR = (SOURCES / "column-per-input.csv").read_bytes()
SUMS = [
    ({"a": 1, "b": 2, "operator": "+"}, {"result": 3}),
    ({"a": 4, "b": 2, "operator": "/"}, {"result": 2}),
]


def schema(**kinds):
    rules = {key: {"type": kind} if isinstance(kind, str) else kind for key, kind in kinds.items()}
    return {"type": "object", "properties": rules, "required": list(rules)}


@pytest.fixture
def agent(tmp_path):
    def write(inputs, outputs=None):
        about = {"type": "lowCode", "metadata": {"isConversational": False}}
        write_json(
            tmp_path / "agent.json", about | {"inputSchema": inputs, "outputSchema": outputs}
        )

    return write


@pytest.fixture
def values(cli, tmp_path, target):
    """The inputs and the expected output of each case, as the SDK loads them."""

    def run(source, *options):
        (path := tmp_path / "source").write_bytes(as_bytes(source))
        code, _, err = cli("import", path, "--into", target, *options)
        assert code == 0, err
        assert_no_errors(cli, target)
        assert "agent-schema" not in cli("check", target)[1]
        return [
            (case.inputs, next(iter(case.evaluation_criterias.values()))["expectedOutput"])
            for case in sdk_load(target).evaluations
        ]

    return run


@pytest.mark.parametrize(
    "source",
    [
        (SOURCES / "plain-agent.csv").read_bytes(),
        "Prompt,answer,Expected answer\nWhen do you close?,Noon.,At 18:00.",
        {"inputs": {"question": "When do you close?"}, "outputs": {"answer": "At 18:00."}},
    ],
)
def test_one_input_and_one_output(agent, values, source):
    agent(schema(question="string"), schema(answer="string"))
    assert values(source) == [({"question": "When do you close?"}, {"answer": "At 18:00."})]


def test_a_column_for_each_input(agent, values):
    agent(schema(a="number", b="number", operator="string"), schema(result="number"))
    assert repr(values(b"Sums,2026\n" + CALCULATOR)) == repr(SUMS)


def test_without_a_schema_the_cells_give_the_types(values):
    options = [f"--map=input.{name}={name}" for name in ("a", "b", "operator")]
    assert repr(values(CALCULATOR, *options, "--map=output.result=expected")) == repr(SUMS)


def test_without_a_schema_leading_zeros_stay(values):
    cases = values("zip code;size\n01067;2,5\n80331;3", "--map=input.zip=1", "--map=input.size=2")
    assert [inputs for inputs, _ in cases] == [
        {"zip": "01067", "size": 2.5},
        {"zip": "80331", "size": 3},
    ]


def test_several_outputs_take_their_expected_columns(agent, values):
    agent(schema(address=schema(city="string")), schema(fee="number", days="integer"))
    table = "City,fee,Expected fee,actual_days,days\nOslo,0,4.5,0,3"
    assert values(table) == [({"address": {"city": "Oslo"}}, {"fee": 4.5, "days": 3})]


def test_the_answer_among_several_outputs_takes_the_reference(agent, values):
    agent(schema(question="string"), schema(response="string", score="number"))
    [(_, output)] = values("question,response,ground truth,score\nHi,No,Hello,1")
    assert output == {"response": "Hello", "score": 1}


def test_json_records_keep_their_structure(agent, values):
    agent(schema(order="object", id="string"))
    [(inputs, _)] = values([{"order": {"items": [1]}, "id": 7}])
    assert inputs == {"order": {"items": [1]}, "id": "7"}


def test_each_type(agent, values):
    cells = [
        ("string", "007", "007"),
        ("integer", "007", 7),
        ("integer", "3,00", 3),
        ("integer", "1 234", 1234),
        ("integer", "1.234.567", 1234567),
        ("number", "-2,5", -2.5),
        ("number", "0,125", 0.125),
        ("number", "1.234,50", 1234.5),
        ("number", "1,234.50", 1234.5),
        ("number", "1E-3", 0.001),
        ("boolean", "WAHR", True),
        ("boolean", "no", False),
        ({"enum": ["Red", 2]}, "red", "Red"),
        ({"enum": ["Red", 2]}, "2", 2),
        ({"type": ["number", "null"]}, "null", None),
        ({"type": "array", "items": {"type": "string"}}, "a, b", ["a", "b"]),
        ({"type": "array", "items": {"type": "integer"}}, "[1, 2]", [1, 2]),
        ("object", '{"a": 1}', {"a": 1}),
    ]
    kinds, texts, right = zip(*cells, strict=True)
    names = [f"c{at}" for at in range(len(cells))]
    agent(schema(**dict(zip(names, kinds, strict=True))))
    [(inputs, _)] = values(f"{';'.join(names)}\n{';'.join(texts)}")
    assert repr(tuple(inputs.values())) == repr(right)


def test_the_cells_of_a_workbook(agent, values):
    agent(schema(id="string", day="string", share="number", count="integer", paid="boolean"))
    rows = ["id", "day", "share", "count", "paid"], [1042, date(2026, 2, 1), 1.234, 3, True]
    [(inputs, _)] = values(workbook(Cases=sheet(*rows)))
    right = {"id": "1042", "day": "2026-02-01", "share": 1.234, "count": 3, "paid": True}
    assert repr(inputs) == repr(right)


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("number", "1.234", "may mark thousands; write 1234 or 1.2340"),
        ("integer", "1,234", "may mark thousands"),
        ("integer", "2,5", "a whole number"),
        ("integer", "1,23E+11", "a whole number"),
        ("number", "5%", "a number"),
        ("boolean", "maybe", "true or false"),
        ({"enum": ["Red"]}, "R", "Red"),
    ],
)
def test_a_cell_of_the_wrong_type_names_its_place(agent, refused, kind, text, cause):
    agent(schema(n=kind))
    error = refused(f"n;note\n{text};x")
    assert error.startswith(f'2: error: "{text}" in "n" cannot be input.n: ') and cause in error


def test_a_required_input_needs_a_column(agent, refused):
    agent(schema(a="number", b="number"))
    assert "--map input.b=COLUMN" in refused("a,c\n1,2")
    assert 'the agent has "input.a", "input.b"' in refused("a,c\n1,2", "--map=input.x=c")


def test_without_a_schema_the_sets_own_cases_give_the_fields(cli, tmp_path, target, values):
    maps = [f"--map=input.{name}={name}" for name in ("a", "b", "operator")]
    values(CALCULATOR, *maps, "--map=output.result=expected")
    assert repr(values(CALCULATOR)) == repr(SUMS * 2)
    (path := tmp_path / "chat.csv").write_text("question,answer\nHi,Hello")
    code, _, err = cli("import", path, "--into", target)
    assert code == 2 and "the agent takes no messages, and no column is input.a" in err


def test_a_field_gets_the_type_that_most_cases_give_it(values):
    for result in ("8", 8, 9):
        values({"a": 1, "result": result}, "--map=input.a=a", "--map=output.result=result")
    assert repr(values("a,expected\n1,3")[-1]) == repr(({"a": 1}, {"result": 3}))
