"""An export that is applied unchanged changes nothing, and says everything about a case."""

import json
import shutil

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import evalset
from evalset._document.document import Document
from evalset._features.case_yaml.apply import plan_changes
from evalset._features.case_yaml.describe import describe_case, to_yaml
from evalset._features.case_yaml.syntax import read_yaml, write_yaml
from evalset._features.exporters.export import Export
from evalset._json.values import identical
from support.files import legacy_case, legacy_set, read_json, real_sets, write_json
from support.openai_chats import CHAT, openai_set
from support.sdk import sdk_accepts
from support.strategies import examples, json_values, legacy_cases

TRICKY = ["no", "007", "21:30", "1e5", "null", "~", "", " a ", "a \nb", "a\n\n", "\n a", "a\r\nb"]
TRICKY += ["# x", "a #1", "a: b", "- a", "\ta", "\x85\u2028", "\ufeff", "\ud800", "a\n...\n", "<<"]
yaml_texts = st.lists(st.sampled_from(TRICKY) | st.text(max_size=4), max_size=3).map("".join)


def as_document(value, format):
    eval_set = evalset.loads(json.dumps(value))
    return Document.from_bytes(eval_set.convert(format, allow_loss=True).dumps().encode(), "set")


def applied(document, text):
    changes = plan_changes(document, text)
    with document.edit("Apply") as transaction:
        changes.apply(transaction)
    return "".join(document.chunks())


def described(document):
    views = [document.read_case(case.node.value) for case in document.cases]
    return [describe_case(view, document.context) for view in views]


@pytest.mark.parametrize("path", real_sets())
def test_a_public_set_keeps_every_byte(path):
    document = Document.open(path)
    export = Export(document)
    text = "".join(to_yaml(export))
    assert export.skipped == 0 and len(yaml.safe_load(text)["cases"]) == len(document.cases)
    assert applied(document, text) == path.read_bytes().decode()


@pytest.mark.parametrize("path", real_sets(lambda value: value["evaluations"]))
def test_the_export_of_a_public_set_can_be_added_as_new_cases(path):
    document = Document.open(path)
    originals = described(document)
    copies = [entry | {"name": f"Copy {at}"} for at, entry in enumerate(originals)]
    text = applied(document, write_yaml({"cases": copies}))
    for copy, added in zip(copies, described(document)[len(copies) :], strict=True):
        assert {key: added.get(key) for key in copy} == copy
    assert sdk_accepts(text) or not sdk_accepts(path)


@examples(150)
@given(yaml_texts | json_values | st.dictionaries(yaml_texts, yaml_texts, max_size=2))
def test_any_value_is_read_as_it_was_written(value):
    text = write_yaml({"first": [value], "last": value})
    trimmed = "\n".join(line.rstrip(" ") for line in text.split("\n"))  # as editors save it
    assert identical(read_yaml(trimmed).as_json(), {"first": [value], "last": value})


@examples(30)
@given(st.lists(legacy_cases, max_size=2), st.sampled_from(["legacy", "v1"]))
def test_any_set_keeps_every_byte(cases, format):
    document = as_document(legacy_set(*cases), format)
    before = "".join(document.chunks())
    assert applied(document, "".join(to_yaml(Export(document)))) == before


@examples(40)
@given(legacy_cases, legacy_cases, st.sampled_from(["legacy", "v1"]))
def test_any_case_can_be_turned_into_any_other(old, new, format):
    def prepared(case):
        text = json.dumps(case | {"id": "one", "name": "One"}).replace('"name": ""', '"name": "x"')
        return as_document(legacy_set(json.loads(text)), format)

    document, [wanted] = prepared(old), described(prepared(new))
    empty = {"history": [], "attachments": [], "expected": [], "behavior": ""}
    empty |= {"inputs": {}, "output": {}, "simulation": {}}
    text = applied(document, write_yaml({"cases": [{"id": "one"} | empty | wanted]}))
    assert described(document) == [wanted] and sdk_accepts(text)


def test_a_script_can_load_and_dump_the_export(sample, export, apply):
    before = sample.read_bytes()
    cases = yaml.safe_load(export(sample))
    for text in (yaml.safe_dump(cases), json.dumps(cases)):
        assert apply(text, sample) == (0, "", f"{sample}: no change\n")
    assert sample.read_bytes() == before


def test_odd_numbers_and_malformed_values_stay(tmp_path, export, apply):
    case = legacy_case(inputs={"n": "@"}, expectedAgentBehavior=7, name=None)
    path = write_json(tmp_path / "set.json", legacy_set(case))
    path.write_text(path.read_text().replace('"@"', "[1.10, 1E400, NaN, -0, -Infinity]"))
    before, text = path.read_text(), export(path)
    assert apply(text, path)[0] == 0 and path.read_text() == before
    assert apply(text.replace("1.10", "2.50"), path)[0] == 0
    assert "[2.50, 1E400, NaN, -0, -Infinity]" in path.read_text()


def test_an_openai_chat_keeps_its_items_when_one_is_edited(tmp_path, export, apply):
    path = openai_set(tmp_path, CHAT)
    text = export(path).replace("Be brief.", "Be kind.").replace("1043", "7")
    assert apply(text, path)[0] == 0
    wanted = json.dumps(CHAT).replace("Be brief.", "Be kind.").replace(":1043", ": 7")
    assert read_json(path)["evaluations"][0]["inputs"]["messages"] == json.loads(wanted)


def test_cases_that_cannot_be_found_again_are_left_out(tmp_path, cli, apply):
    cases = [legacy_case(id="twin"), legacy_case(id="twin"), legacy_case(id="")]
    cases += [legacy_case(id="broken", inputs=[]), legacy_case(id="good")]
    path = write_json(tmp_path / "set.json", legacy_set(*cases))
    copy = shutil.copy(path, tmp_path / "copy.json")
    code, text, notes = cli("export", path, "--as", "yaml")
    assert code == 1 and [case["id"] for case in yaml.safe_load(text)["cases"]] == ["good"]
    assert "without an id of its own is left out" in notes and "cannot be read" in notes
    assert apply(text, path)[0] == 0
    assert "2 cases of the set have the id" in apply("cases: [{id: twin, name: A}]", path)[2]
    assert "cannot be read" in apply("cases: [{id: broken, name: A}]", path)[2]
    assert path.read_bytes() == copy.read_bytes()
