"""What other programs need from our reports, and the files that a report must not replace."""

import json
import xml.etree.ElementTree as ElementTree

import pytest

from evalset._document.document import Document
from evalset._features.gate.reports import junit_text
from evalset._features.gate.verdicts import Minimums, SetReport, decide
from support.files import v1_case, v1_set, write_json
from support.past_runs import entry, scored


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


def test_json_has_null_for_numbers_that_json_lacks(project, cli):
    project.script("def main(input):\n    return {'a': [float('nan'), float('-inf'), 0.5]}\n")
    out = cli("run", project.legacy, "--case", "Greeting", "--json")[1]
    assert json.loads(out, parse_constant=refuse)["cases"][0]["output"] == {"a": [None, None, 0.5]}


def test_junit_names_are_distinct(tmp_path):
    names = ["Twin", "Twin (2)", "Twin", "Twin", "a\tb", "a b"]
    cases = [v1_case(id=str(at), name=name) for at, name in enumerate(names)]
    document = Document.open(write_json(tmp_path / "set.json", v1_set(*cases)))
    results = scored(document, [(case, entry({"a": 1})) for case in document.cases])
    root = ElementTree.fromstring(junit_text([decide(SetReport("", {}, results), Minimums())], []))
    written = [case.get("name") for case in root.iter("testcase")]
    assert written == ["Twin", "Twin (2)", "Twin (3)", "Twin (4)", "a b", "a b (2)"]


@pytest.mark.parametrize(
    ("command", "flag", "file"),
    [
        ("run", "--markdown", "main.py"),
        ("run", "--markdown", "README.md"),
        ("run", "--junit", "evaluations/eval-sets/tool-calls.json"),
        ("run", "-o", "uipath.json"),
        ("check", "-o", "main.py"),
    ],
)
def test_a_report_never_replaces_a_file_of_the_project(project, cli, command, flag, file):
    before = (project.root / file).read_bytes()
    code, _, err = cli(command, project.legacy, flag, project.root / file)
    assert code == 2 and "so it is kept" in err
    assert (project.root / file).read_bytes() == before


def test_a_report_replaces_any_other_file(project, cli):
    summary = project.root / "summary.md"
    summary.write_text("From another tool", "utf-8")
    assert cli("run", project.legacy, "--case", "Greeting", "--markdown", summary)[0] == 0
    assert summary.read_text("utf-8").startswith("# Evaluation gate")
