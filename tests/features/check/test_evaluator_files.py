"""Evaluator files that make the real runner fail are reported."""

import json
import shutil

from support import checks
from support.files import v1_case, v1_set, write_json


def codes(cli, path):
    return {each["code"] for each in json.loads(cli("check", path, "--json")[1])["findings"]}


def test_classification_cannot_work_line_by_line(cli, project):
    case = v1_case(evaluationCriterias={"lines": {"expectedClass": "Hello"}})
    path = write_json(project.sets / "lines.json", v1_set(case, evaluatorRefs=["lines"]))
    evaluator = {"version": "1.0", "id": "lines", "evaluatorTypeId": "uipath-binary-classification"}
    for by_line in (False, True):
        config = {"evaluatorConfig": {"positiveClass": "Hello", "lineByLineEvaluator": by_line}}
        write_json(project.evaluators / "lines.json", evaluator | config)
        assert (cli("run", path)[0] == 1, "bad-evaluator" in codes(cli, path)) == (by_line, by_line)


def test_a_project_without_its_evaluators_folder(cli, project):
    shutil.rmtree(project.evaluators)
    assert cli("run", project.legacy)[0] == 1
    assert "missing-evaluator" in codes(cli, project.legacy)


def test_a_target_that_the_agent_never_returns(cli, tmp_path):
    entry = {"filePath": "main", "output": {"properties": {"answer": {}}}}
    write_json(tmp_path / "entry-points.json", {"entryPoints": [entry]})
    case = v1_case(evaluationCriterias={"has": {"searchText": "Hello"}})
    for target, is_wrong in (("answer", False), ("answer[0].text", False), ("Other", True)):
        evaluator = checks.v1_evaluator("has", "contains", targetOutputKey=target)
        path = checks.project(tmp_path, v1_set(case, evaluatorRefs=["has"]), evaluator)
        assert ("target-key" in codes(cli, path)) == is_wrong
