"""Projects for the checks to run on."""

import json
from collections import deque

from evalset._document.document import Document
from evalset._features.check.checker import Checker
from evalset._features.check.fixes import Repair
from support.files import DATE, write_json


def problems(source):
    """Of a path, or of a value that has no project around it."""
    report = Checker().run(_document(source))
    return [problem for found in report.problems_by_case.values() for problem in found]


def codes(source, severity=None):
    return [each.code for each in problems(source) if severity in (None, each.severity)]


def repaired(source):
    """The text after every certain fix."""
    repair = Repair(_document(source), Checker())
    deque(repair.steps(), 0)
    return "".join(repair.state.chunks())


def _document(source):
    if isinstance(source, dict):
        source = json.dumps(source, indent=2)
    if isinstance(source, str):
        return Document.from_bytes(source.encode(), "set.json")
    return Document.open(source)


def project(folder, value, *evaluators):
    if not evaluators and any(folder.glob("*.json")):  # an agent's sets need their evaluators
        evaluators = [_output_judge(id, "version" in value) for id in value["evaluatorRefs"]]
    for evaluator in evaluators:
        write_json(folder / "evaluators" / f"{evaluator['id']}-file.json", evaluator)
    return write_json(folder / "eval-sets" / "set.json", value)


def v1_evaluator(id, kind, **config):
    type_id = f"uipath-{kind}"
    return {"version": "1.0", "id": id, "evaluatorTypeId": type_id, "evaluatorConfig": config}


def legacy_evaluator(id, category=0, type=1, **keys):
    dates = {"createdAt": DATE, "updatedAt": DATE}
    return {"id": id, "name": id, "category": category, "type": type, **dates, **keys}


def _output_judge(id, is_v1):
    judge = {"prompt": "{{ActualOutput}} {{ExpectedOutput}}", "model": "a-model"}
    if is_v1:
        return v1_evaluator(id, "llm-judge-output-semantic-similarity", **judge)
    return legacy_evaluator(id, 1, 5, **judge)


def trajectory_judge(id):
    prompt = "{{ExpectedAgentBehavior}} {{AgentRunHistory}}"
    return legacy_evaluator(id, 3, 7, prompt=prompt, model="a-model")
