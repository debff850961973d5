"""The files that tests read, and small sets to build on."""

import json
from pathlib import Path

import pytest

from evalset._base.settings import settings_path
from evalset._model.keys import snake_case

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "samples"
SAMPLE = {
    "legacy": SAMPLES / "evaluations/eval-sets/support-chat.json",
    "v1": SAMPLES / "evaluations/eval-sets/support-chat-v1.json",
}
REAL = ROOT.parent / "shared" / "real"
STUDIO_EXPORT = REAL / "studio-web-export/evaluations/eval-sets/evaluation-set-web-search.json"
RESPONSE = "uipath__agent_response_messages"
DATE = "2026-01-01T00:00:00.000Z"

needs_real = pytest.mark.skipif(not REAL.is_dir(), reason="../shared/real is absent")


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8", newline="\n")
    return path


def real_sets(wanted=lambda value: True):
    """Parameters for every public set, found without the code under test."""
    if not REAL.is_dir():
        return [pytest.param(None, marks=needs_real)]
    return [
        pytest.param(path, id=path.relative_to(REAL).as_posix())
        for path in sorted(REAL.rglob("*.json"))
        if isinstance(value := read_json(path), dict) and "evaluations" in value and wanted(value)
    ]


def legacy_set(*cases, **keys):
    header = {"fileName": "set.json", "id": "set", "name": "Set", "evaluatorRefs": ["a", "b"]}
    return {**header, "evaluations": list(cases), "createdAt": DATE, "updatedAt": DATE, **keys}


def legacy_case(history=None, prompt="Hi", response=None, **keys):
    """With `prompt=None` it is no conversation."""
    case = {"id": "one", "name": "One", "inputs": {}, "expectedOutput": {}, "evalSetId": "set"}
    case |= {"createdAt": DATE, "updatedAt": DATE}
    if prompt is not None:
        case["conversationalInputs"] = {
            "conversationHistory": history or [],
            "currentUserPrompt": user(prompt) if isinstance(prompt, str) else prompt,
        }
        case["conversationalExpectedOutput"] = {"agentResponse": response or [agent("Hello")]}
    return case | keys


def user(text, **keys):
    return {"role": "user", "text": text, **keys}


def agent(text, **keys):
    return {"role": "agent", "text": text, **keys}


def v1_set(*cases, **keys):
    header = {"version": "1.0", "id": "set", "name": "Set", "evaluatorRefs": ["a", "b"]}
    return {**header, "evaluations": list(cases), **keys}


def v1_case(messages=None, response=None, **keys):
    output = {RESPONSE: response or [v1_message("assistant", "Hello")]}
    return {
        "id": "one",
        "name": "One",
        "inputs": {"messages": messages or [v1_message("user", "Hi")]},
        "evaluationCriterias": {name: {"expectedOutput": output} for name in "ab"},
        **keys,
    }


def v1_message(role, *parts, **keys):
    kind = "text/plain" if role == "user" else "text/markdown"
    parts = [
        {"mimeType": kind, "data": {"inline": part}, "citations": []}
        if isinstance(part, str)
        else part
        for part in parts
    ]
    return {"role": role, "contentParts": parts, "toolCalls": [], **keys}


def write_settings(text):
    settings_path().parent.mkdir(parents=True, exist_ok=True)
    settings_path().write_text(text, encoding="utf-8")


def in_snake_case(value):
    def renamed(holder):
        return {snake_case(key): item for key, item in holder.items()}

    return {**renamed(value), "evaluations": list(map(renamed, value["evaluations"]))}
