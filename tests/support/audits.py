"""A project with one evaluator of each kind, and cases that choose among them."""

from dataclasses import replace

from evalset._document.document import Document
from evalset._features.evaluators.starter import create_starter
from evalset._model.evaluator_kinds import OWN_KINDS
from evalset._project.workspace import Workspace
from support.files import DATE, RESPONSE, v1_message, v1_set, write_json
from support.past_runs import entry, record_run, scored

REFUSAL = "Order 1077 was delivered 45 days ago. I'm sorry that I can't refund it."
POOL = "The pool closes at 21:30 on weekdays."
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


def chat(name, criteria, prompt="Hi", history=(), **keys):
    messages = [*history, v1_message("user", prompt)]
    return case(name, criteria, inputs={"messages": messages}, **keys)


def record_answers(path, *outputs, calls=(), is_rescored=False):
    """Add a run to the history, in which every case gave each of these outputs."""
    document = Document.open(path)
    entries = [(each, entry({}, output, calls)) for each in document.cases for output in outputs]
    results = scored(document, entries)
    cases = [replace(each, is_rescored=is_rescored) for each in results.cases]
    assert not record_run(results._replace(cases=cases), document)


def write_project(root, *cases, is_langgraph=False):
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
    path = write_json(root / "evaluations/eval-sets/set.json", value)
    if is_langgraph:
        write_json(root / "uipath.json", {"runtimeOptions": {"isConversational": True}})
        write_json(root / "langgraph.json", {"graphs": {"agent": "main.py:graph"}})
    for id in used.keys() & OWN_KINDS.keys():
        create_starter(Workspace(path), OWN_KINDS[id])
    return path
