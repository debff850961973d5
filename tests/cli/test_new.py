import json
import shutil

import pytest

from support.files import SAMPLES, read_json, write_json
from support.sdk import sdk_load


@pytest.fixture
def low_code(tmp_path):
    return shutil.copytree(SAMPLES, tmp_path / "agent") / "evaluations" / "eval-sets" / "new.json"


def test_a_low_code_project_gets_a_legacy_set_with_its_evaluators(cli, low_code):
    code, out, err = cli("new", low_code)
    assert (code, out) == (0, "") and "Exact match, JSON similarity" in err
    assert "version" not in read_json(low_code)
    assert {"exact-match", "json-similarity"} <= set(sdk_load(low_code).evaluator_refs)


def test_elsewhere_it_is_v1_and_says_that_nothing_is_attached(cli, tmp_path):
    code, _, err = cli("new", path := tmp_path / "a" / "b" / "set.json")
    assert code == 0 and "No evaluator is attached" in err
    assert (read_json(path)["version"], sdk_load(path).evaluations) == ("1.0", [])


def test_only_evaluators_that_can_score_a_new_case_are_attached(cli, low_code, format):
    folder = low_code.parents[1] / "evaluators"
    shutil.rmtree(folder)
    for name, kind in {"same": "uipath-exact-match", "has": "uipath-contains", "own": "x"}.items():
        write_json(folder / f"{name}.json", {"version": "1.0", "id": name, "evaluatorTypeId": kind})
    write_json(folder / "judge.json", {"id": "judge", "category": 3, "type": 7})
    write_json(folder / "regex.json", {"id": "regex", "category": 0, "type": 3})
    write_json(folder / "key.json", {"id": "key", "category": 0, "type": 1, "targetOutputKey": "n"})
    assert cli("new", low_code, "--format", format)[0] == 0
    assert sdk_load(low_code).evaluator_refs == ["judge", "same"]
    assert ("version" in read_json(low_code)) == (format == "v1")


def test_it_never_replaces_a_file(cli, tmp_path):
    path = write_json(tmp_path / "set.json", [1])
    assert cli("new", path) == (2, "", f"{path}: error: it exists already\n")
    assert read_json(path) == [1]


def test_standard_output(cli, format):
    code, out, _ = cli("new", "-", "--format", format)
    assert code == 0 and sdk_load(out).id == json.loads(out)["id"]
