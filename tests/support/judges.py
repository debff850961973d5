"""A project with every kind of judge, and a scripted model that judges and simulates for it."""

from support.files import DATE, legacy_case, legacy_set, v1_set, write_json
from support.model_server import tool_call

AGENT = """
from pydantic import BaseModel
from uipath.eval.mocks import mockable
from uipath.platform import UiPath
from uipath.tracing import traced

class Input(BaseModel):
    city: str

class Output(BaseModel):
    answer: str

@traced(name="weather", span_type="tool")
@mockable()
async def weather(city: str) -> str:
    return "rainy"

async def main(input: Input) -> Output:
    if input.city == "ask the gateway":
        reply = await UiPath().llm.chat_completions([("user", "The agent's own call")])
        return Output(answer=f"{reply.choices[0].message.content} {await weather(input.city)}")
    return Output(answer=f"It is {await weather(input.city)} in {input.city}.")
"""
BEHAVIOR = "Looks up the weather."
EXPECTED = {"answer": "Oslo is rainy."}
V1_JUDGES = {
    "meaning": "output-semantic-similarity",
    "strict": "output-strict-json-similarity",
    "steps": "trajectory-similarity",
    "simulated-steps": "trajectory-simulation",
}
LEGACY_JUDGES = {
    "meaning": (1, 5, "Compare {{ExpectedOutput}} with {{ActualOutput}}."),
    "steps": (3, 7, "Compare {{ExpectedAgentBehavior}} with {{AgentRunHistory}}."),
}
SIMULATED_TOOL = {"type": "llm", "prompt": "Be sunny.", "toolsToSimulate": [{"name": "weather"}]}


def scripted_judge(request, score=80):
    if "tools" in request.body:
        return tool_call(justification="Much the same.", score=score)
    return {"city": "Lima"} if request.schema.get("type") == "object" else '"sunny"'


def write_v1_project(root, judges=("meaning",), config=(), **case_keys):
    """Returns the path of a set with one case."""
    criteria = {}
    for id in judges:
        evaluator = {"version": "1.0", "id": id}
        evaluator["evaluatorTypeId"] = f"uipath-llm-judge-{V1_JUDGES[id]}"
        evaluator["evaluatorConfig"] = {"name": id, "model": "gpt-4o", **dict(config)}
        write_json(root / f"evaluations/evaluators/{id}.json", evaluator)
        criteria[id] = {"expectedOutput": EXPECTED}
        if "steps" in id:
            criteria[id] = {"expectedAgentBehavior": BEHAVIOR}
    case = {"id": "one", "name": "One", "inputs": {"city": "Oslo"}, "evaluationCriterias": criteria}
    return _write_set(root, v1_set(case | case_keys, evaluatorRefs=list(judges)))


def write_legacy_project(root, **case_keys):
    """Its judges ask for the agent's own model, as those from Studio Web do."""
    for id, (category, type, prompt) in LEGACY_JUDGES.items():
        evaluator = {"id": id, "name": id, "description": "", "category": category, "type": type}
        evaluator |= {"prompt": prompt, "model": "same-as-agent"}
        evaluator |= {"createdAt": DATE, "updatedAt": DATE}
        write_json(root / f"evaluations/evaluators/{id}.json", evaluator)
    keys = {"inputs": {"city": "Oslo"}, "expectedOutput": EXPECTED}
    case = legacy_case(prompt=None, expectedAgentBehavior=BEHAVIOR, **keys | case_keys)
    return _write_set(root, legacy_set(case, evaluatorRefs=list(LEGACY_JUDGES)))


def _write_set(root, value):
    write_json(root / "uipath.json", {"agents": {"agent": "main.py:main"}})
    (root / "main.py").write_text(AGENT, encoding="utf-8")
    return write_json(root / "evaluations/eval-sets/set.json", value)
