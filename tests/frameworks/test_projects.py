"""Check, audit and talk in a project of each framework. None of these needs the framework."""

import json
from types import SimpleNamespace

import pytest

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._features.runs.results import Outcome, Status
from evalset._features.talk.cases import record
from evalset._features.talk.chat import LiveChat, LiveExchange
from evalset._features.talk.replies import read_reply, sees_history
from evalset._project.evaluator_code import (
    SAME_ANSWER_TEMPLATE,
    has_original_code,
    standalone_code,
    update_code_file,
)
from frameworks.projects import BY_NAME, write_project
from support.checks import codes, v1_evaluator
from support.files import ROOT, agent, legacy_case, read_json, user, write_json

RELEASED = ROOT / "tests/contract/fixtures/58f7ae2/project/evaluations/evaluators/custom"
RELEASED_CODE = (RELEASED / "same_answer.py").read_bytes().replace(b"\r\n", b"\n")
CHANGED_CODE = RELEASED_CODE.replace(b"The case expects nothing.", b"Nothing to compare.")


@pytest.fixture
def new_set(tmp_path, cli):
    """Make a set with Same answer in a framework's project, and return its path."""

    def make(framework, *cases, code=None, format="legacy"):
        write_project(BY_NAME[framework], tmp_path)
        path = tmp_path / "evaluations/eval-sets/set.json"
        assert cli("new", path, "--with-evaluators", "--format", format)[0] == 0
        write_json(path, read_json(path) | {"evaluations": list(cases)})
        if code:
            code_of(path).write_bytes(code)
        return path

    return make


def code_of(set_path):
    return set_path.parents[1] / "evaluators/custom/same_answer.py"


def is_current(set_path):
    return code_of(set_path).read_bytes() == standalone_code(SAME_ANSWER_TEMPLATE)


@pytest.mark.parametrize(
    "code",
    [RELEASED_CODE, b"\xef\xbb\xbf" + RELEASED_CODE.replace(b"\n", b"\r\n")],
    ids=["lf", "crlf"],
)
def test_the_released_code_is_recognised_and_updated(new_set, cli, code):
    path = new_set("pydantic-ai", legacy_case(), code=code)
    before = path.read_bytes()
    assert has_original_code(Document.open(path).evaluators["same-answer"], path.parents[2])
    assert "[outdated-evaluator] (fixable)" in cli("check", path)[1]

    _, out, err = cli("check", path, "--fix")

    assert "updated same_answer.py" in err and "outdated-evaluator" not in out
    assert is_current(path) and path.read_bytes() == before


def test_the_released_code_stays_where_it_reads_the_agent(new_set, cli):
    path = new_set("langchain", legacy_case(), code=RELEASED_CODE)
    cli("check", path, "--fix")
    cli("new", path.with_name("other.json"), "--with-evaluators")
    assert codes(path) == [] and code_of(path).read_bytes() == RELEASED_CODE


def test_a_new_set_updates_the_released_code(new_set, cli):
    path = new_set("llamaindex", code=RELEASED_CODE)
    _, _, err = cli("new", path.with_name("other.json"), "--with-evaluators")
    assert "same_answer.py: written" in err and is_current(path)


def test_changed_code_is_reported_and_never_replaced(new_set, cli):
    path = new_set("google-adk", legacy_case(), code=CHANGED_CODE)
    assert "it has your changes" in cli("check", path, "--fix")[1]
    cli("new", path.with_name("other.json"), "--with-evaluators")
    with pytest.raises(EvalSetError, match="it has been changed"):
        update_code_file(code_of(path))
    assert code_of(path).read_bytes() == CHANGED_CODE
    assert read_json(path.with_name("other.json"))["evaluatorRefs"] == ["same-answer-2"]


@pytest.mark.parametrize("action", ["fix", "fix_all"])
async def test_the_editor_updates_the_released_code(new_set, editor, action):
    async with editor(new_set("pydantic-ai", legacy_case(), code=RELEASED_CODE), case="One") as ui:
        await ui.shows("[outdated-evaluator]")
        await ui.run(action)
        await ui.shows("Fixed")
        assert is_current(ui.path) and not ui.document.dirty


@pytest.mark.parametrize(("framework", "found"), [("google-adk", 1), ("langchain", 0)])
def test_two_texts_are_reported_where_the_framework_returns_one(new_set, framework, found):
    path = new_set(framework, legacy_case(response=[agent("Hi."), agent("Hello.")]))
    assert codes(path) == ["evaluator-mismatch"] * found


def test_an_audit_is_sound_only_where_the_framework_can_run_the_case(new_set, cli):
    with_history = legacy_case([[user("Hi"), agent("Hello")]], id="two", name="Two")
    path = new_set("pydantic-ai", legacy_case(), with_history)

    def audit(case):
        return json.loads(cli("audit", path, "--json", "--case", case)[1])["sets"][0]

    assert audit("One")["verdict"] == "sound"
    limited = audit("Two")
    assert limited["verdict"] == "partly-audited"
    assert "[unseen-history]" in limited["warnings"][0]


def talk(path, *outputs):
    """Record a chat in which the agent gave these outputs, and return the saved cases."""
    document = Document.open(path)
    chat = LiveChat(has_history=sees_history(document))
    for number, output in enumerate(outputs):
        outcome = Outcome(Status.SCORED, output=output)
        results = SimpleNamespace(cases=[SimpleNamespace(outcome=outcome)])
        answer, reply = read_reply(results, document.context.reply_field())
        chat.exchanges.append(LiveExchange(f"Prompt {number}", answer=answer, reply=reply))
        record(document, chat, chat.exchanges[-1])
    return [document.read_case(case.node.value) for case in document.cases]


@pytest.mark.parametrize(("framework", "history"), [("openai-agents", 2), ("llamaindex", 0)])
def test_talk_records_a_history_only_if_the_agent_gets_it(new_set, framework, history, format):
    _, second = talk(new_set(framework, format=format), {"result": "A"}, {"result": "B"})
    assert len(second.history) == history
    assert [turn.message.text for turn in second.expected] == ["B"]


def test_talk_expects_the_output_as_it_is_for_an_exact_match(new_set):
    path = new_set("pydantic-ai", format="v1")
    write_json(path.parents[1] / "evaluators/exact.json", v1_evaluator("exact", "exact-match"))
    write_json(path, read_json(path) | {"evaluatorRefs": ["exact"]})
    output = {"messages": [{"role": "assistant", "contentParts": [{"data": {"inline": "A"}}]}]}
    [case] = talk(path, output)
    assert case.raw["evaluationCriterias"] == {"exact": {"expectedOutput": output}}


def test_talk_finds_the_words_in_a_structured_output(new_set):
    path = new_set("openai-agents", format="v1")
    fields = {"response": {"type": "string"}, "sure": {"type": "boolean"}}
    entry = {"filePath": "agent", "output": {"type": "object", "properties": fields}}
    write_json(path.parents[2] / "entry-points.json", {"entryPoints": [entry]})
    output = {"response": "A", "sure": True}
    [case] = talk(path, output)
    assert case.raw["evaluationCriterias"] == {"same-answer": {"expectedOutput": output}}
