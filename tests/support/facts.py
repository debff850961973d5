"""Cases and sets with key facts."""

from evalset._features.evaluators.starter import create_starter
from evalset._model.evaluator_kinds import KEY_FACTS
from evalset._project.workspace import Workspace
from support.files import RESPONSE, read_json, v1_message, v1_set, write_json


def says(text, *calls):
    """An expected message. Each call is a tool's name and its arguments."""
    listed = [{"name": name, "input": arguments} for name, arguments in calls]
    return v1_message("assistant", text, toolCalls=listed)


def fact_case(answer="Hello", facts=None, prompt="Hi", name="One"):
    """Without `facts`, the case has no criteria for Key facts."""
    return {
        "id": name,
        "name": name,
        "inputs": {"messages": [v1_message("user", prompt)]},
        "expectedOutput": {RESPONSE: [says(answer)] if isinstance(answer, str) else answer},
        "evaluationCriterias": {} if facts is None else {"key-facts": facts},
    }


def write_fact_set(root, *cases, name="facts.json"):
    """Write a set that has Key facts attached, and the evaluator's files."""
    path = root / "evaluations/eval-sets" / name
    write_json(path, v1_set(*cases, evaluatorRefs=["key-facts"]))
    create_starter(Workspace(path), KEY_FACTS)
    return path


def saved_facts(path):
    return [case["evaluationCriterias"].get("key-facts") for case in read_json(path)["evaluations"]]
