"""A project with one evaluator of each kind, and cases that choose among them."""

from support.files import DATE, RESPONSE, v1_message, v1_set, write_json

REFUSAL = "Order 1077 was delivered 45 days ago. I'm sorry that I can't refund it."
FIND = {"name": "Find Order", "input": {"orderId": 1077, "note": "late"}}
_V1 = {
    "exact": ("exact-match", {}),
    "exact-a": ("exact-match", {"targetOutputKey": "a"}),
    "exact-b": ("exact-match", {"targetOutputKey": "b"}),
    "differs": ("exact-match", {"negated": True}),
    "similar": ("json-similarity", {}),
    "contains": ("contains", {}),
    "lacks": ("contains", {"negated": True}),
    "default": ("json-similarity", {"defaultEvaluationCriteria": {"expectedOutput": {"a": 5}}}),
    "class": ("binary-classification", {"targetOutputKey": "a", "positiveClass": "spam"}),
    "order": ("tool-call-order", {}),
    "count": ("tool-call-count", {}),
    "args": ("tool-call-args", {"subset": True}),
    "outputs": ("tool-call-output", {}),
    "judge": ("llm-judge-output-semantic-similarity", {"model": "any"}),
}
# It would leave a file behind if anything loaded it.
TRIPWIRE = 'import pathlib\npathlib.Path(__file__).with_name("was-run").touch()\n'


def reply(text, *calls):
    return {RESPONSE: [v1_message("assistant", text, toolCalls=list(calls))]}


def expects(output):
    return {"expectedOutput": output}


def case(name, criteria, **keys):
    return {"id": name, "name": name, "inputs": {}, "evaluationCriterias": criteria, **keys}


def write_project(root, *cases):
    """Returns the set's path."""
    folder = root / "evaluations/evaluators"
    for id, (kind, config) in _V1.items():
        raw = {"version": "1.0", "id": id, "evaluatorTypeId": f"uipath-{kind}"}
        write_json(folder / f"{id}.json", raw | {"evaluatorConfig": {"name": id, **config}})
    legacy = {"id": "legacy-a", "name": "legacy-a", "category": 0, "type": 1, "description": ""}
    dates = {"createdAt": DATE, "updatedAt": DATE}
    write_json(folder / "legacy-a.json", legacy | dates | {"targetOutputKey": "a"})
    custom = {"version": "1.0", "id": "custom", "evaluatorTypeId": "Own", "evaluatorConfig": {}}
    write_json(folder / "custom.json", custom | {"evaluatorSchema": "file://main.py:Own"})
    write_json(root / "uipath.json", {"agents": {"chat": "main.py:main"}})
    (root / "main.py").write_text(TRIPWIRE, encoding="utf-8")
    used = {id: None for each in cases for id in each["evaluationCriterias"]}
    value = v1_set(*cases, evaluatorRefs=list(used))
    return write_json(root / "evaluations/eval-sets/set.json", value)
