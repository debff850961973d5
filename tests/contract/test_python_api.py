"""The names and signatures of `import evalset`. A release may only add."""

import inspect
from functools import reduce

import pytest

import evalset
from support.files import SAMPLE

NAMES = "Attachment Case EvalSet EvalSetError Loss LossError Message ToolCall load loads"
# As a call is written: "=" marks a default, and what follows "*" is given by keyword.
SIGNATURES = {
    "load": "path",
    "loads": "text",
    "Attachment": "id name mime_type",
    "ToolCall": "name arguments= result= is_error=",
    "Message": "role text= tool_calls= attachments=",
    "Loss": "case path line message",
    "LossError": "losses",
    "EvalSetError": "message *file= *line= *column=",
    "EvalSet.case": "self name_or_id",
    "EvalSet.add_case": "self name",
    "EvalSet.remove_case": "self case",
    "EvalSet.losses": "self to",
    "EvalSet.convert": "self to *allow_loss=",
    "EvalSet.dumps": "self",
    "EvalSet.save": "self path=",
}
READABLE = {"EvalSet": "path format cases", "Case": "id"}
WRITABLE = {
    "EvalSet": "name description",
    "Case": "name history prompt expected_response inputs expected_output expected_behavior",
}


def test_names():
    assert set(NAMES.split()) <= set(evalset.__all__) <= set(dir(evalset))
    assert issubclass(evalset.LossError, evalset.EvalSetError)


@pytest.mark.parametrize("name", SIGNATURES)
def test_signatures(name):
    parameters = inspect.signature(reduce(getattr, name.split("."), evalset)).parameters.values()
    written = [
        ("*" if each.kind is each.KEYWORD_ONLY else "")
        + each.name
        + ("" if each.default is each.empty else "=")
        for each in parameters
    ]
    released = SIGNATURES[name].split()
    assert written[: len(released)] == released
    assert all(added.endswith("=") for added in written[len(released) :])


@pytest.mark.parametrize("kind", ["EvalSet", "Case"])
def test_properties(kind, format):
    eval_set = evalset.load(SAMPLE[format])
    before, owner = eval_set.dumps(), eval_set if kind == "EvalSet" else eval_set.cases[0]
    assert all(getattr(owner, name) for name in READABLE[kind].split())
    for name in WRITABLE[kind].split():
        setattr(owner, name, getattr(owner, name))
    assert eval_set.dumps() == before
