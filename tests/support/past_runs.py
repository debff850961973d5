"""Runs of a small set, made from results files so that no runner has to start."""

from evalset._document.document import Document
from evalset._features.gate.results_file import load_report
from evalset._features.runs.fingerprints import EvaluatorSnapshot
from evalset._features.runs.history import RunHistory
from evalset._features.runs.runner_output import EvaluatorRow, RunnerEntry
from evalset._features.runs.scoring import score_cases
from evalset._features.runs.staging import tool_span
from support.files import RESPONSE, agent, legacy_case, legacy_set, v1_message, write_json

RIGHT, WRONG = "I can start a return today.", "I can start a free return."
EXACT = {"id": "a", "name": "Exact", "category": 0, "type": 1, "targetOutputKey": "*"}


def numbered_set(folder, count, expected=(RIGHT,)):
    """Its cases are "Case 1", "Case 2" and so on."""
    response = [agent(text) for text in expected]
    cases = [
        legacy_case(prompt=f"Ask {at}", response=response, id=f"c{at}", name=f"Case {at}")
        for at in range(1, count + 1)
    ]
    for case in cases if not expected else ():
        del case["conversationalExpectedOutput"]
    write_json(folder / "project/evaluators/a.json", EXACT)
    value = legacy_set(*cases, evaluatorRefs=["a"])
    return write_json(folder / "project/eval-sets/set.json", value)


def output_file(path, scores):
    """`scores` are by case name. Under 100 the answer is `WRONG`, and None is a crash."""
    entries = []
    for name, score in scores.items():
        output = {RESPONSE: [v1_message("assistant", RIGHT if score == 100 else WRONG)]}
        result = {"status": "successful", "output": output}
        if score is None:
            result = {"status": "faulted", "error": "boom"}
        entries.append(
            {
                "evaluationName": name,
                "evaluationRunResults": [{"evaluatorId": "a", "result": {"score": score or 0}}],
                "agentExecutionOutput": {"result": result},
            }
        )
    value = {"evaluationSetName": "Set", "evaluationSetResults": entries}
    return write_json(path.with_name("results.txt"), value)


def record(path, scores):
    """Add a run to the history. `scores` are by name, or a list in the set's order."""
    document = Document.open(path)
    if not isinstance(scores, dict):
        scores = {case.name: score for case, score in zip(document.cases, scores, strict=False)}
    return record_run(load_results(output_file(path, scores).read_bytes(), document), document)


def load_results(data, document):
    return load_report(data, "", document).results


def record_run(results, document):
    history = RunHistory(document.path, document.state)
    return history.record(results, EvaluatorSnapshot(document.workspace))


def entry(scores, output=None, calls=(), reasons=None):
    """What the runner records for an answer. `scores` are by evaluator, on its own scale."""
    reasons = reasons or {}
    rows = [EvaluatorRow(id, id, score, reasons.get(id)) for id, score in scores.items()]
    spans = tuple(tool_span(*call) for call in calls)
    return RunnerEntry("", rows, is_verbose=True, output=output, spans=spans)


def scored(document, entries):
    """The results for pairs of a case and what the runner recorded for it."""
    return score_cases(entries, document.format, EvaluatorSnapshot(document.workspace), "chat")
