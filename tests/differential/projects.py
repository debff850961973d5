"""A project whose case passes every evaluator, and what the real runner makes of it."""

import asyncio
import json
import shutil

from differential import agent as agents
from support.checks import legacy_evaluator, v1_evaluator
from support.files import agent, legacy_case, legacy_set, read_json, user, v1_set, write_json
from support.sdk import sdk_load
from support.uipath_runs import run_uipath

FIRST_TEXT = "uipath__agent_response_messages[1].contentParts[0].data.inline"


CANNOT_START = {"every evaluator": None}


class Project:
    def __init__(self, root, format, entry_point):
        self.root, self.format, self.entry_point = root, format, entry_point
        self.path = root / "evaluations/eval-sets/set.json"
        self.evaluators = {each["id"]: each for each in _evaluators(format, entry_point)}
        self.case = _case(format, entry_point)
        is_chat = entry_point == "chat"
        config = {"agents": {entry_point: f"main.py:{entry_point}"}}
        write_json(root / "uipath.json", config | {"runtimeOptions": {"isConversational": is_chat}})
        schema = (agents.Conversation if is_chat else agents.Order).model_json_schema()
        output = {} if is_chat else {"properties": {key: {} for key in agents.plain_output("")}}
        entry = {"filePath": entry_point, "type": "agent", "input": schema, "output": output}
        write_json(root / "entry-points.json", {"entryPoints": [entry]})
        shutil.copyfile(agents.__file__, root / "main.py")

    def write_set(self, cases, refs=None):
        make = v1_set if self.format == "v1" else legacy_set
        return write_json(self.path, make(*cases, evaluatorRefs=list(refs or self.evaluators)))

    def write_evaluators(self, evaluators):
        """By file name."""
        shutil.rmtree(folder := self.root / "evaluations/evaluators", ignore_errors=True)
        for name, evaluator in evaluators.items():
            write_json(folder / f"{name}.json", evaluator)

    def can_start(self):
        """The runner's own first two steps. If they fail, no case of the set runs."""
        from uipath.eval.helpers import EvalHelpers

        try:
            asyncio.run(EvalHelpers.load_evaluators(str(self.path), sdk_load(self.path)))
        except ValueError:
            return False
        return True

    def run(self):
        """The scores under `uipath eval`, by case name and evaluator id."""
        output = self.root.parent / "output.json"
        options = ("--no-report", "--output-file", output)
        run_uipath(self.root, "eval", self.entry_point, self.path, *options)
        results = read_json(output)["evaluationSetResults"]
        return {each["evaluationName"]: _scores(each["evaluationRunResults"]) for each in results}


def _scores(rows):
    """None where the case failed to run (no time), or the evaluator raised (details as text)."""
    scores = {}
    for row in rows:
        result = row["result"]
        failed = result["evaluationTime"] is None or isinstance(result.get("details"), str)
        scores[row["evaluatorId"]] = None if failed else result["score"]
    return scores


def _evaluators(format, entry_point):
    target = FIRST_TEXT if entry_point == "chat" else "answer"
    yield legacy_evaluator("old-exact", type=1, targetOutputKey="*")
    if format == "legacy":
        yield legacy_evaluator("old-similar", type=6, targetOutputKey="*")
        yield legacy_evaluator("old-field", type=1, targetOutputKey=target)
        return
    text = {"targetOutputKey": target, "caseSensitive": True, "negated": False}
    for id, kind, config in (
        ("exact", "exact-match", {"targetOutputKey": "*"}),
        ("field", "exact-match", text),
        ("similar", "json-similarity", {"targetOutputKey": "*"}),
        ("has", "contains", text | {"defaultEvaluationCriteria": {"searchText": "It is Ref"}}),
        ("order", "tool-call-order", {"strict": True}),
        ("count", "tool-call-count", {"strict": True}),
        ("arguments", "tool-call-args", {"strict": True, "subset": False}),
        ("outputs", "tool-call-output", {"strict": True}),
    ):
        yield v1_evaluator(id, kind, name=id, **config)


def _case(format, entry_point):
    if entry_point == "chat":
        case = _conversation()
        inputs = sdk_load(json.dumps(legacy_set(case))).evaluations[0].inputs
        reference = agents.chat_reference(inputs["messages"])
        output = agents.chat_output(reference)
        calls = [{"name": name, "arguments": args} for name, args in agents.calls_for(reference)]
        replies = [agent("Let me look.", toolCalls=calls), agent(f"It is {reference}.")]
        case["conversationalExpectedOutput"] = {"agentResponse": replies}
    else:
        details = {"quantity": 10, "isGift": True, "items": ["Tent", "Pole"], "updatedAt": "May"}
        inputs = {"customer": "C-7", "details": details | {"notes": []}}
        output = agents.plain_output(reference := agents.reference_of(inputs))
        case = legacy_case(prompt=None, inputs=inputs, expectedOutput=output)
    if format == "v1":
        case = {"id": "one", "name": "One", "inputs": inputs, "expectedOutput": output}
        case["evaluationCriterias"] = _criteria(reference, output)
    return case


def _conversation():
    result = {"value": {"total": 10, "updatedAt": "May", "notes": []}, "isError": True}
    arguments = {"reference": "Ref-1", "limit": 10, "isGift": True}
    call = {"name": "Find_Order", "arguments": arguments, "result": result}
    file = {"ID": "6f1c2a34-0000-4000-8000-00000000abcd", "FullName": "a.pdf"}
    history = [[user("Where is it?"), agent("One moment.", toolCalls=[call]), agent("Not found.")]]
    prompt = user("Try again.", attachments=[file | {"MimeType": "application/pdf"}])
    return legacy_case(history, prompt)


def _criteria(reference, output):
    calls = agents.calls_for(reference)
    return {
        "old-exact": {"expectedOutput": output, "expectedAgentBehavior": ""},
        "exact": {"expectedOutput": output},
        "field": {},  # the case's own expected output
        "similar": {"expectedOutput": output},
        "has": {"searchText": reference},
        "order": {"toolCallsOrder": [name for name, _ in calls]},
        "count": {"toolCallsCount": {name: ["=", 1] for name, _ in calls}},
        "arguments": {"toolCalls": [{"name": name, "args": args} for name, args in calls]},
        "outputs": {"toolOutputs": [{"name": "Find_Order", "output": "found"}]},
    }
