"""Runs of a small set, made from results files so that no runner has to start."""

from evalset._document.document import Document
from evalset._features.runs.history import record_run
from evalset._features.runs.results_reader import load_results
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
    results = load_results(output_file(path, scores).read_bytes(), "", document)
    return record_run(results, path, document.state)
