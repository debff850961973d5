import json
import shutil

import pytest

from support.files import REAL, SAMPLES, legacy_set, needs_real, read_json, v1_set, write_json
from support.langgraph import LangGraphProject
from support.sdk import sdk_evaluator, sdk_load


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


def evaluators(folder, *ids):
    for id in ids:
        kind = {"evaluatorTypeId": "uipath-exact-match", "evaluatorConfig": {}}
        write_json(folder / f"evaluators/{id}.json", {"version": "1.0", "id": id, **kind})


def test_it_takes_the_evaluators_that_most_siblings_of_its_format_have(cli, tmp_path):
    evaluators(tmp_path, *"abcde")
    sets = tmp_path / "eval-sets"
    code, _, err = cli("new", sets / "alone.json")
    assert code == 0 and "choose among the project's 5" in err
    for name, refs in {"1": "a", "2": "bcx", "3": "cb"}.items():
        write_json(sets / f"{name}.json", v1_set(evaluatorRefs=list(refs)))
    write_json(sets / "4.json", legacy_set(evaluatorRefs=["d"]))
    (sets / "0.json").write_text("{", "utf-8")
    assert "Attached evaluators: b, c, as in 2.json." in cli("new", sets / "new.json")[2]
    assert cli("new", sets / "old.json", "--format", "legacy")[0] == 0
    assert sdk_load(sets / "old.json").evaluator_refs == ["d"]


@needs_real
def test_the_calculator_sample_gives_its_default_sets_evaluators(cli, tmp_path):
    source = REAL / "uipath-python/sdk/samples/calculator/evaluations"
    sets = shutil.copytree(source, tmp_path / "evaluations") / "eval-sets"
    sets.chmod(0o700)
    assert cli("new", sets / "new.json")[0] == 0
    assert (
        sdk_load(sets / "new.json").evaluator_refs == sdk_load(sets / "default.json").evaluator_refs
    )


def test_a_siblings_evaluator_that_cannot_read_the_agent_is_left_out(cli, tmp_path):
    chat = LangGraphProject(tmp_path)
    evaluators(chat.evaluators.parent, "exact")
    write_json(chat.legacy, legacy_set(evaluatorRefs=["exact", "same-answer"]))
    assert cli("new", chat.sets / "new.json")[0] == 0
    assert sdk_load(chat.sets / "new.json").evaluator_refs == ["same-answer"]


def test_with_evaluators_replaces_no_file_and_reuses_its_own(cli, tmp_path):
    write_json(tmp_path / "uipath.json", {})
    folder = tmp_path / "evaluations/evaluators"
    evaluators(folder.parent, "same-answer")
    mine = [
        write_json(folder / "custom/same_answer.py", 1),
        write_json(tmp_path / "same_answer_2.py", 2),
    ]
    before = {path: path.read_bytes() for path in (*mine, folder / "same-answer.json")}
    for name, written in (("one", 2), ("two", 0)):
        path = tmp_path / f"evaluations/eval-sets/{name}.json"
        code, _, err = cli("new", path, "--with-evaluators")
        assert (code, err.count(": written")) == (0, written)
        assert sdk_load(path).evaluator_refs == ["same-answer-2"]
    assert before == {path: path.read_bytes() for path in before}
    assert sdk_evaluator(folder / "same-answer-2.json").name == "Same answer"
    assert (folder / "custom/same_answer_3.py").exists()


@pytest.mark.parametrize(
    ("file", "cause"),
    [("-", "needs a file"), ("set.json", "outside the project"), ("a/old.json", "exists already")],
)
def test_with_evaluators_writes_nothing_when_it_refuses(cli, tmp_path, monkeypatch, file, cause):
    monkeypatch.chdir(write_json(tmp_path / "agent/uipath.json", {}).parent)
    write_json(tmp_path / "agent/a/old.json", {})
    before = sorted(tmp_path.rglob("*"))
    code, _, err = cli("new", file, "--with-evaluators")
    assert code == 2 and cause in err and sorted(tmp_path.rglob("*")) == before
