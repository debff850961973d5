"""Messages and projects for agents that take OpenAI's form of input."""

from support.checks import project, v1_evaluator
from support.files import v1_case, v1_set, write_json


def says(role, content):
    return {"role": role, "content": content}


def call(id, name="find_order", arguments='{"order_id":1042}'):
    return {"type": "function_call", "call_id": id, "name": name, "arguments": arguments}


def result(id, output="shipped"):
    return {"type": "function_call_output", "call_id": id, "output": output}


CHAT = [
    says("system", "Be brief."),
    says("user", "Where are my orders?"),
    says("assistant", "Let me look."),
    call("a"),
    call("b", arguments='{"order_id":1043}'),
    result("a"),
    result("b", '{"status": "packed"}'),
    says("assistant", "One has shipped."),
    says("user", "Can I return it?"),
]


def set_in_project(folder, config_file, *cases, evaluators=(), source="agent = None"):
    """Write a project of the framework with this file, and return the path of its set."""
    table = {"langgraph.json": "graphs", "llama_index.json": "workflows"}.get(config_file, "agents")
    write_json(folder / config_file, {table: {"agent": "main.py:agent"}})
    (folder / "main.py").write_text(source, "utf-8")
    ids = [each["id"] for each in evaluators]
    return project(folder, v1_set(*cases, evaluatorRefs=ids), *evaluators)


def openai_set(folder, *chats, evaluators=()):
    cases = [
        v1_case(chat, id=f"case-{number}", name=f"Case {number}", evaluationCriterias={})
        for number, chat in enumerate(chats, 1)
    ]
    return set_in_project(folder, "openai_agents.json", *cases, evaluators=evaluators)


EXACT_MATCH = v1_evaluator("exact", "exact-match")
