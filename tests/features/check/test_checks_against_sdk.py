"""Valid files are broken key by key, and the real SDK says what each change does."""

import asyncio
import copy
import json
import re
from collections import Counter

import pytest

from evalset._features.check.rules.evaluator_files import evaluator_errors
from evalset._json.values import get_at, remove_at, set_at, update_at, walk
from support.checks import (
    codes,
    legacy_evaluator,
    problems,
    project,
    repaired,
    trajectory_judge,
    v1_evaluator,
)
from support.files import (
    DATE,
    REAL,
    RESPONSE,
    agent,
    legacy_case,
    legacy_set,
    needs_real,
    read_json,
    real_sets,
    user,
    v1_case,
    v1_message,
    v1_set,
    write_json,
)
from support.sdk import sdk_accepts, sdk_load

SETTINGS = {
    "modelSettings": [{"id": "m", "modelName": "model", "temperature": 0.5}],
    "agentMemoryEnabled": True,
    "agentMemorySettings": [{"id": "s", "resultCount": "3", "searchMode": "x", "threshold": "1"}],
}
FILE = {"ID": "f", "FullName": "a.pdf", "MimeType": "application/pdf"}
CALL = {"name": "Find", "arguments": {"q": 1}}
LEGACY = legacy_set(
    legacy_case(
        [
            [
                user("Where?", attachments=[FILE]),
                agent("Wait", toolCalls=[{**CALL, "result": {"value": "v", "isError": True}}]),
                agent("There"),
            ]
        ],
        user("And now?", attachments=[FILE]),
        [agent("Again", toolCalls=[CALL]), agent("Here")],
        expectedAgentBehavior="Looks",
        simulateTools=True,
        simulationInstructions="Pretend",
        toolsToSimulate=[{"name": "Find"}],
        simulateInput=True,
        inputGenerationInstructions="Invent",
    ),
    batchSize=5,
    timeoutMinutes=3,
    **SETTINGS,
)
DATES = {"createdAt": DATE, "updatedAt": DATE}
V1_CALL = {"name": "Find", "input": {"q": 1}}
MADE_CALL = {**V1_CALL, "result": {"output": "v", "isError": True}, "toolCallId": "t", **DATES}
CITATION = {"offset": 0, "length": 1, "citationId": "c", **DATES}
CITED = {"mimeType": "text/markdown", "data": {"inline": "There"}, "contentPartId": "p"}
CITED["citations"] = [{**CITATION, "sources": [{"title": "T", "number": 1, "url": "u"}]}]
MOCKER = {"model": "m", "topP": 0.5, "maxTokens": 9}
ANSWERS = {"arguments": {"args": [1], "kwargs": {"q": 1}}, "then": [{"type": "raise", "value": 1}]}
V1 = v1_set(
    v1_case(
        [
            v1_message("user", {"mimeType": "a/b", "data": {"uri": "u"}, "name": "a.pdf"}),
            v1_message("assistant", CITED, toolCalls=[MADE_CALL], messageId="m", **DATES),
            v1_message("user", "And now?"),
        ],
        evaluationCriterias={"a": None, "b": {}},
        expectedOutput={
            RESPONSE: [
                v1_message("assistant", toolCalls=[V1_CALL]),
                v1_message("assistant", "Here"),
            ]
        },
        expectedAgentBehavior="Looks",
        mockingStrategy={"type": "llm", "prompt": "P", "toolsToSimulate": [{"name": "Find"}]},
        inputMockingStrategy={"prompt": "Invent", "model": MOCKER},
    ),
    v1_case(
        id="two",
        name="Two",
        inputs={},
        evaluationCriterias={"a": {"expectedOutput": {"q": 1}}},
        mockingStrategy={"type": "mockito", "behaviors": [{"function": "f", **ANSWERS}]},
    ),
    evaluatorConfigs=["a", {"ref": "b", "weight": 2}],
    **SETTINGS,
)
USERS_OWN_KEYS = {"q", "a", "b"}


def renamed(value, path, name):
    def change(holder):
        return {name if key == path[-1] else key: item for key, item in holder.items()}

    return update_at(value, path[:-1], change)


def mutations(value):
    for path, old in walk(value):
        if not path:
            continue
        yield "remove", path, remove_at(value, path)
        for new in (None, 7, "odd", True, [], ["odd"], {}, {"odd": 1}):
            if type(new) is not type(old) or new == "odd":
                yield "retype", path, set_at(value, path, new)
        if isinstance(key := path[-1], str) and key not in USERS_OWN_KEYS:
            snake = re.sub("(?<=[a-z])([A-Z])", r"_\1", key).lower()
            slips = (key[:-1], key + "s", key[1] + key[0] + key[2:], key.upper(), snake)
            for name in dict.fromkeys(slips):
                if name != key:
                    yield "misspell", path, renamed(value, path, name)


def heard(text):
    """All that the loader, and then the agent, make of a set. None if the agent trips."""
    from pydantic import ValidationError
    from uipath.core.chat import UiPathConversationMessage

    loaded = sdk_load(text)
    view = loaded.model_dump(exclude=set(loaded.model_extra or ()))
    for case in view["evaluations"]:
        messages = case["inputs"].get("messages")
        if isinstance(messages, list) and "ontent" in json.dumps(messages):
            try:
                read = [UiPathConversationMessage.model_validate(each) for each in messages]
            except ValidationError:
                return None
            case["inputs"]["messages"] = [each.model_dump() for each in read]
    return re.sub(r"[0-9a-f-]{36}|20\d\d-[-\dT:.]+Z", "", json.dumps(view))


@pytest.mark.slow
@pytest.mark.parametrize("valid", [LEGACY, V1], ids=["legacy", "v1"])
def test_what_the_sdk_refuses_or_ignores_is_reported(valid):
    original = json.dumps(valid)
    assert codes(original) == []
    whole, tally, missed = heard(original), Counter(), []
    for kind, path, broken in mutations(valid):
        text = json.dumps(broken)
        try:
            found = problems(text)
        except Exception as error:
            assert "not an evaluation set" in str(error), (kind, path)
            continue
        errors = {each.code for each in found if each.severity == "error"}
        if not sdk_accepts(text):
            outcome, is_right = "refused", errors
        elif errors & {"refused", "version"}:
            outcome, is_right = "false alarm", False
        elif (now := heard(text)) is None:
            outcome, is_right = "the agent trips", errors
        elif "expected_output" in json.dumps(get_at(broken, path[:4])) and "a" in path:
            outcome, is_right = "read", not found  # by the evaluator, later
        elif kind == "misspell" and now != whole:
            # An expected message in snake case is read, but no reply equals it.
            outcome, is_right = "ignored", errors or (RESPONSE in path and found)
        elif kind == "remove" and path[-1] == "role":
            outcome, is_right = "guessed", "missing-role" in errors
        else:
            outcome, is_right = (
                "read",
                not errors & {"bad-message", "incomplete-call"} or RESPONSE in path,
            )
        tally[outcome] += 1
        if not is_right:
            missed.append((outcome, kind, path, get_at(broken, path[:-1]) if len(path) > 3 else ""))
        if kind == "misspell" and any(each.is_fixable for each in found):
            assert repaired(text) == original, path
    print(dict(tally))
    assert missed == []
    assert tally["refused"] > 200 and tally["ignored"] > 50


CRITERIA = {
    "exact-match": {"expectedOutput": {"q": 1}},
    "contains": {"searchText": "x"},
    "tool-call-order": {"toolCallsOrder": ["f"]},
    "tool-call-count": {"toolCallsCount": {"a": [">=", 1]}},
    "tool-call-args": {"toolCalls": [{"name": "f", "args": {"q": 1}, "id": "i"}]},
    "tool-call-output": {"toolOutputs": [{"name": "f", "output": "o"}]},
    "binary-classification": {"expectedClass": "x"},
    "llm-judge-trajectory-similarity": {"expectedAgentBehavior": "x"},
}
AGGREGATOR = {"type": "fscore", "averaging": "macro"}
EVALUATORS = [
    v1_evaluator("a", "exact-match", targetOutputKey="q", negated=True, caseSensitive=True),
    v1_evaluator("a", "exact-match", classes=["x"], aggregators=[AGGREGATOR]),
    v1_evaluator("a", "contains", defaultEvaluationCriteria={"searchText": "x"}),
    v1_evaluator("a", "multiclass-classification", classes=["x"], averaging="micro"),
    v1_evaluator("a", "binary-classification", positiveClass="x"),
    legacy_evaluator("a", targetOutputKey="*"),
    legacy_evaluator("a", 0, 10, targetSubOutputKey="column"),
    trajectory_judge("a"),
]


def built(raw):
    from uipath.eval.evaluators.evaluator_factory import EvaluatorFactory

    try:
        return EvaluatorFactory.create_evaluator(copy.deepcopy(raw), agent_model="a-model")
    except Exception:
        return None


@pytest.mark.parametrize("valid", EVALUATORS, ids=range(len(EVALUATORS)))
def test_an_evaluator_file_is_faulted_when_the_factory_refuses_it(valid):
    assert built(valid) and not list(evaluator_errors(valid))
    changes = mutations(valid)
    differ = [
        raw for _, _, raw in changes if bool(list(evaluator_errors(raw))) != (built(raw) is None)
    ]
    assert differ == []


@pytest.mark.parametrize("kind", [*CRITERIA, "legacy"])
def test_criteria_are_faulted_when_their_evaluator_refuses_them(tmp_path, kind):
    raw = v1_evaluator("a", kind, positiveClass="x") if kind in CRITERIA else legacy_evaluator("a")
    valid = CRITERIA.get(kind, {"expectedOutput": {"q": 1}, "expectedAgentBehavior": "x"})
    takes = built(raw).evaluation_criteria_type
    for _, path, criteria in [("", (), valid), *mutations(valid)]:
        try:
            takes(**criteria)
            # The SDK looks an operator up only when it scores.
            is_refused = get_at(criteria, ("toolCallsCount", "a", 0)) == "odd"
        except ValueError:
            is_refused = True
        case = v1_case(evaluationCriterias={"a": criteria})
        errors = codes(project(tmp_path, v1_set(case, evaluatorRefs=["a"]), raw), "error")
        if is_refused or "misspelt-key" not in errors:
            assert bool(errors) == is_refused, (path, criteria)


@pytest.mark.parametrize("path", real_sets())
def test_the_sdk_confirms_each_error_in_a_public_set(path):
    from uipath.eval.helpers import EvalHelpers

    errors = [each for each in problems(path) if each.severity == "error"]
    assert sdk_accepts(path) != any(each.code in ("refused", "version") for each in errors)
    for error in errors:
        if error.code == "bad-evaluator":
            assert built(read_json(error.file)) is None
        elif error.code == "missing-evaluator":
            from uipath.eval.models.evaluation_set import EvaluationSet

            only = EvaluationSet(
                id="", name="", evaluator_refs=[get_at(read_json(path), error.path)]
            )
            with pytest.raises(ValueError, match="Could not find"):
                asyncio.run(EvalHelpers.load_evaluators(str(path), only))
        elif error.code == "wrong-format":
            cases = zip(read_json(path)["evaluations"], sdk_load(path).evaluations, strict=True)
            (key,) = error.path
            assert {
                loaded.model_dump(by_alias=True)[key] for raw, loaded in cases if key in raw
            } == {None}
        else:
            assert error.code in ("refused", "version")


@needs_real
def test_public_evaluators_are_faulted_only_when_the_factory_refuses_them():
    files = [read_json(path) for path in sorted(REAL.glob("**/evaluators/*.json"))]
    # Building a custom evaluator would run its code.
    stock = [raw for raw in files if not raw.get("evaluatorSchema")]
    assert len(stock) > 50
    assert [
        raw["id"] for raw in stock if bool(list(evaluator_errors(raw))) != (built(raw) is None)
    ] == []


def test_an_optional_field_of_a_coded_agent_may_be_null(tmp_path):
    from pydantic import BaseModel
    from uipath.functions.schema_gen import get_type_schema

    class Data(BaseModel):
        total: int
        note: str | None = None

    schema = get_type_schema(Data)
    entry = {"filePath": "main", "input": schema, "output": schema}
    write_json(tmp_path / "entry-points.json", {"entryPoints": [entry]})

    def faulted(data):
        case = v1_case() | {"inputs": data, "evaluationCriterias": {}, "expectedOutput": data}
        found = problems(project(tmp_path, v1_set(case)))
        return [each.path[-1] for each in found if each.code == "agent-schema"]

    assert faulted(Data(total=1).model_dump()) == []
    assert faulted({"total": None, "note": 1}) == ["total", "note"] * 2
