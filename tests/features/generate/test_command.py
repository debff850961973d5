"""`evalset generate`, against a server on loopback. The real SDK judges what it writes."""

import json
import shutil
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

from evalset._document.document import Document
from evalset._features.coverage.survey import survey
from evalset._json.values import walk
from evalset._model.case_view import read_case
from support.drafts import obedient
from support.driver import private_copy
from support.files import (
    SAMPLE,
    SAMPLES,
    STUDIO_EXPORT,
    legacy_set,
    needs_real,
    read_json,
    v1_set,
    write_json,
    write_settings,
)
from support.model_server import SILENCE, completion, failure
from support.platforms import needs_unix
from support.sdk import assert_agent_can_read, sdk_load, sdk_view


@pytest.fixture
def server(model_server):
    model_server.replies = [obedient]
    return model_server


@pytest.fixture
def sample(tmp_path):
    return private_copy(tmp_path, SAMPLE["legacy"])


def generated(path):
    document = Document.open(path)
    views = (read_case(case.node.value, document.format) for case in document.cases)
    return [view for view in views if "generatedBy" in view.raw]


def findings(cli, path):
    """What `check` says about the generated cases."""
    ids = {view.raw["id"] for view in generated(path)}
    found = json.loads(cli("check", path, "--json")[1])["findings"]
    return [(each["code"], each["message"]) for each in found if each["caseId"] in ids]


def gaps(path):
    document = Document.open(path)
    return {section.gap for section in survey(document.state, document.workspace.agent())} - {None}


def test_a_batch_closes_the_gaps_of_an_empty_set(cli, server, tmp_path, format):
    path = private_copy(tmp_path, SAMPLE[format])
    write_json(path, read_json(path) | {"evaluations": []})
    assert gaps(path) == {"size", "tools", "errors"}
    code, out, err = cli(
        "generate", path, "--about", "wet tents", "--model", "small", "--count", 10
    )
    assert (code, out) == (0, "") and "added 10 cases; it has 10 now" in err
    assert "Used 10 calls, 1,200 tokens (1,000 in, 200 out)" in err and server.url in err
    assert "checking" not in err
    assert gaps(path) == {"size"} and findings(cli, path) == []
    assert len(sdk_load(path).evaluations) == 10
    assert_agent_can_read(path)

    first, request = generated(path)[0], server.requests[0]
    assert first.raw["generatedBy"] == request.body["model"] == "small" and first.behavior.value
    assert "Check Stock" in [name for _, name in first.simulation.simulated_tools()]
    assert first.expected[-2].message.calls[0].name == "Check_Stock"
    for sent in ("Returns close 30 days", "Looks up an order's status", "orderId", "wet tents"):
        assert sent in request.text
    assert first.prompt.message.text in server.requests[1].text
    rules = [rule for each in server.requests for _, rule in walk(each.schema)]
    strings = [rule for rule in rules if isinstance(rule, dict) and rule.get("type") == "string"]
    assert strings and all(rule.keys() & {"maxLength", "enum"} for rule in strings)


def test_the_mark_is_ignored_by_the_sdk_and_survives_conversion(cli, server, tmp_path, format):
    path = private_copy(tmp_path, SAMPLE[format])
    write_json(path, read_json(path) | {"evaluations": []})
    assert cli("generate", path, "--count", 2)[0] == 0
    unmarked = read_json(path)
    for case in unmarked["evaluations"]:
        del case["generatedBy"]
    assert sdk_view(json.dumps(unmarked)) == sdk_view(path)
    other = "v1" if format == "legacy" else "legacy"
    code, _, err = cli("convert", path, "--to", other, "--in-place")
    assert code == 0 and "generatedBy" not in err and len(generated(path)) == 2


def test_tool_evaluators_get_their_criteria(cli, server, tmp_path):
    path = private_copy(tmp_path, SAMPLES / "evaluations/eval-sets/tool-calls.json")
    assert cli("generate", path, "--count", 1)[0] == 0
    (view,) = generated(path)
    names = [call.name for turn in view.expected for call in turn.message.calls]
    criteria = view.raw["evaluationCriterias"]
    assert set(criteria) == set(read_json(path)["evaluatorRefs"])
    assert criteria["tool-call-order"] == {"toolCallsOrder": names} and names


def test_a_classifier_gets_a_class_and_new_cases_simulate_as_the_others(cli, server, tmp_path):
    config = {"name": "kind", "classes": ["spam", "ham"], "targetOutputKey": "label"}
    evaluator = {"version": "1.0", "id": "kind", "evaluatorConfig": config}
    evaluator["evaluatorTypeId"] = "uipath-multiclass-classification"
    mocks = {"type": "llm", "prompt": "Old", "toolsToSimulate": [{"name": "A"}, {"name": "B"}]}
    case = {
        "id": "1",
        "name": "One",
        "inputs": {"mails": [{"text": "Hi"}]},
        "mockingStrategy": mocks,
    }
    case["evaluationCriterias"] = {"kind": {"expectedClass": "ham"}}
    path = private_copy(tmp_path, v1_set(case, evaluatorRefs=["kind"]))
    write_json(path.parents[1] / "evaluators/kind.json", evaluator)
    server.replies = [
        partial(obedient, criteria={"kind": "eggs"}),
        partial(obedient, criteria={"kind": "spam"}, simulation="New"),
    ]
    code, _, err = cli("generate", path, "--count", 1)
    assert code == 0 and 'must be one of "spam", "ham"' in err and findings(cli, path) == []
    assert sdk_load(path).evaluations[1].evaluation_criterias == {"kind": {"expectedClass": "spam"}}
    assert generated(path)[0].raw["mockingStrategy"] == mocks | {"prompt": "New"}


def test_a_coded_agents_tools_come_from_its_source(cli, server, langgraph):
    assert cli("generate", langgraph.legacy, "--count", 3)[0] == 0
    assert "Find_Order: Look an order up." in server.requests[0].text
    assert {view.simulation.tools.mode for view in generated(langgraph.legacy)} == {"off"}
    assert findings(cli, langgraph.legacy) == []


def test_an_agent_with_inputs_gets_inputs_and_outputs(cli, server, tmp_path, format):
    place = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    inputs = {"properties": {"to": {"$ref": "#/$defs/Place"}}, "$defs": {"Place": place}}
    output = {"type": "object", "properties": {"price": {"type": "number"}}}
    agent = {"type": "lowCode", "inputSchema": inputs, "outputSchema": output}
    path = private_copy(tmp_path, SAMPLE[format])
    write_json(path.parents[2] / "agent.json", agent)
    write_json(path, read_json(path) | {"evaluations": []})
    server.replies = [
        partial(obedient, inputs={"to": {"city": 5}}),
        partial(obedient, output={"cost": 1}),
        obedient,
    ]
    code, _, err = cli("generate", path, "--count", 9)
    assert code == 0 and '"city" must be text' in err and "'cost' was unexpected" in err
    assert len(sdk_load(path).evaluations) == 9 and findings(cli, path) == []
    for view in generated(path):
        assert not view.is_conversation and view.inputs["to"]["city"] and view.output.value["price"]


def test_variations_keep_the_history_and_may_be_close(cli, server, sample):
    document = Document.open(sample)
    views = (read_case(case.node.value, "legacy") for case in document.cases)
    original = next(view for view in views if view.history)
    text = original.prompt.message.text
    server.replies = [
        partial(obedient, prompt=text),
        partial(obedient, prompt=text + "s"),
        obedient,
    ]
    code, _, err = cli("generate", sample, "--like", original.raw["name"])
    assert code == 0 and "added 4 cases" in err and "dropped 1 reply: it repeats" in err
    assert "Reworded (1), With typos (1), Another language (1), A changed fact (1)" in err
    assert generated(sample)[0].prompt.message.text == text + "s"
    for view in generated(sample):
        assert [turn.message for turn in view.history] == [t.message for t in original.history]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"calls": [{"tool": "Fly", "arguments": {}}]}, 'the agent has no tool "Fly"'),
        ({"calls": [{"tool": "Find Order", "arguments": {"orderId": "x"}}]}, "a whole number"),
        ({"calls": [{"tool": "Find_Order", "arguments": {}}]}, '"orderId" is required'),
        ({"calls": [{"tool": "Find_Order", "arguments": {"orderId": 1e999}}]}, "cannot store"),
        ({"calls": []}, "it does not call Check_Stock"),
        ({"response": " "}, '"response" is empty'),
        ({"prompt": "x" * 601}, "at most 600 characters"),
        ({"prompt": "where is my order 1042"}, 'it repeats "Where is my order 1042?"'),
    ],
)
def test_a_bad_reply_is_dropped_and_the_model_is_told(cli, server, sample, changes, message):
    case = read_json(sample)["evaluations"][0]
    case["conversationalInputs"]["currentUserPrompt"]["text"] = "Where is my order 1042?"
    write_json(sample, read_json(sample) | {"evaluations": [case]})
    server.replies = [partial(obedient, **changes), obedient]
    code, _, err = cli("generate", sample, "--count", 1)
    assert code == 0 and message in err and message in server.requests[1].text
    assert len(generated(sample)) == 1 and findings(cli, sample) == []


def test_a_case_with_a_check_error_is_dropped(cli, server, tmp_path):
    path = private_copy(tmp_path, SAMPLE["v1"])
    value = read_json(path)
    case = next(each for each in value["evaluations"] if len(each["inputs"]["messages"]) > 1)
    case["inputs"]["messages"][0]["role"] = "system"
    before = write_json(path, value).read_bytes()
    code, _, err = cli("generate", path, "--like", case["id"], "--count", 1)
    assert code == 1 and "[wrong-role]" in err and path.read_bytes() == before


@pytest.mark.parametrize(
    ("reply", "message", "calls"),
    [
        (failure(429, "Slow down."), '429 "Slow down.": the rate limit or the quota', 3),
        (failure(500), "the server failed; try again later", 3),
        (failure(401), "did not accept OPENAI_API_KEY from the environment", 1),
        (SILENCE, "did not answer within 0.2 s", 3),
        (completion(None, refusal="I can't."), 'the model refused: "I can\'t."', 9),
        (completion('{"name": "Late', "length"), "the reply was cut off", 9),
        ("Sure! Here is a case.", 'was not JSON: "Sure! Here is a case."', 9),
    ],
    ids=["429", "500", "401", "timeout", "refusal", "cut off", "prose"],
)
def test_a_failure_leaves_the_set_intact(cli, server, sample, reply, message, calls):
    write_settings("[llm]\ntimeout = 0.2" if reply is SILENCE else "")
    server.replies, before = [reply], sample.read_bytes()
    code, out, err = cli("generate", sample, "--count", 20)
    assert (code, out) == (1, "") and message in err and "nothing was changed" in err
    assert f"Used {calls} call" in err and server.KEY not in err
    assert sample.read_bytes() == before


def test_partial_results_join_what_was_saved_meanwhile(cli, server, sample):
    def convert_meanwhile(request):
        shutil.copy(SAMPLE["v1"], sample)
        return failure(500)

    server.replies = [obedient, obedient, convert_meanwhile]
    code, _, err = cli("generate", sample, "--count", 5)
    assert code == 0 and "added 2 of 5 cases" in err and "warning: " in err and "500" in err
    assert [view.format for view in generated(sample)] == ["v1", "v1"]
    assert findings(cli, sample) == []


def test_drafts_that_cannot_be_saved_are_printed(cli, server, sample):
    server.replies = [lambda request: sample.write_text("{") and obedient(request)]
    code, out, err = cli("generate", sample, "--count", 1)
    assert code == 2 and "went to standard output" in err and sample.read_text() == "{"
    assert "generatedBy" in json.loads(out)["evaluations"][-1]


def test_a_read_only_file_is_refused_before_anything_is_sent(cli, server, sample):
    sample.chmod(0o444)
    code, _, err = cli("generate", sample)
    assert code == 2 and "read-only" in err and not server.requests


@needs_unix("signals")
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGTERM", -15), ("SIGHUP", -1)])
def test_a_signal_keeps_what_has_arrived(server, sample, name, code):
    number = signal.Signals[name]
    server.replies = [obedient, SILENCE]
    command = [sys.executable, "-m", "evalset", "generate", sample, "--count", "5"]
    restore = partial(signal.signal, number, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=restore) as child:
        while len(server.requests) < 2 and child.poll() is None:
            time.sleep(0.02)
        child.send_signal(number)
        err = child.communicate()[1]
    assert child.returncode == code and "added 1 of 5 cases" in err and "Traceback" not in err
    assert len(generated(sample)) == 1


def test_a_dry_run_prints_the_request_and_sends_nothing(cli, server, sample):
    before = sample.read_bytes()
    code, out, err = cli("generate", sample, "--dry-run")
    assert code == 0 and f"{server.url}/chat/completions" in out and server.KEY not in out + err
    assert not server.requests and sample.read_bytes() == before
    cli("generate", sample, "--count", 1)
    assert json.loads(out[out.index("\n{") :]) == server.requests[0].body


def test_without_a_model_it_says_how_to_set_one_up(cli, sample):
    code, _, err = cli("generate", sample, "--dry-run")
    assert code == 2 and "\n- OpenAI: set OPENAI_API_KEY." in err and "uipath auth" in err


@pytest.mark.parametrize("count", ["0", "201", "many", "²"])
def test_the_count_is_limited(cli, sample, count):
    code, _, err = cli("generate", sample, "--count", count, "--dry-run")
    assert code == 2 and "must be from 1 to 200" in err


def test_the_models_text_stays_text(cli, server, tmp_path):
    text = "[/] \x1b[2J {{x}} \u202e"
    server.replies = [partial(obedient, name=f"{text}\nb", prompt=text)]
    path = write_json(tmp_path / "set.json", legacy_set())
    code, _, err = cli("generate", path, "--count", 1)
    assert code == 0 and "\x1b" not in err and "\u202e" not in err
    assert generated(path)[0].prompt.message.text == text and sdk_load(path)


@needs_real
def test_the_studio_web_export_grows_to_30_cases(cli, server, tmp_path):
    path = private_copy(tmp_path, STUDIO_EXPORT)
    assert cli("generate", path)[0] == 0
    assert len(sdk_load(path).evaluations) == 30 and gaps(path) == set()
    assert findings(cli, path) == []
    assert [name for _, name in generated(path)[-1].simulation.simulated_tools()] == ["Web Search"]
