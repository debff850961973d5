"""Recording cases by talking to the agent, with the real runner."""

import asyncio
import json
import shutil

import pytest

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._features.runs.answer import read_answer
from evalset._features.talk.cases import record
from evalset._features.talk.chat import LiveChat, LiveExchange
from evalset._model.case_view import read_case
from evalset._model.messages import AGENT, Call, ChatMessage, Result
from evalset_tui.features.talk.service import Talk
from evalset_tui.shell.agent_runner import AgentRunner
from support.agents import is_gone
from support.files import DATE, RESPONSE, read_json, v1_message, write_json
from support.model_server import failure
from support.sdk import assert_agent_can_read, transcript


async def replied(ui):
    async with asyncio.timeout(180):
        while ui.session.service(Talk).waiting_for:
            await asyncio.sleep(0.02)
    return await ui.screen()


async def say(ui, text):
    await ui.type(text + "\n")
    return await replied(ui)


def assert_sound(cli, path, *names):
    """The SDK loads the set, `check` finds no error, and these cases score 100."""
    assert_agent_can_read(path)
    assert cli("check", path)[0] == 0
    code, out, err = cli("run", path, "--json", *(f"--case={name}" for name in names))
    assert (code, [case["score"] for case in json.loads(out)["cases"]]) == (
        0,
        [100] * len(names),
    ), err


def record_all(chat, path):
    document = Document.open(path)
    assert [record(document, chat, each) for each in chat.exchanges] == [[]] * len(chat.exchanges)
    document.save()


def answered(prompt, text, *calls):
    """An exchange as a run leaves it."""
    answer = read_answer({RESPONSE: [v1_message("assistant", text)]})
    return LiveExchange(prompt, answer=answer, reply=[ChatMessage(AGENT, (text,), calls)])


async def test_each_accepted_turn_is_a_case_that_passes_in_both_formats(project, editor, cli):
    first, second = "Where is order 1042? [/]", "When will it arrive?"
    async with editor(project.legacy, size=(80, 24)) as ui:
        await ui.run("talk")
        await ui.type(first + "\n\n")  # the second enter must not accept a reply unseen
        shown = await replied(ui)
        assert '⚙ Find_Order  {"orderId": 1042}' in shown and '→ {"status": "shipped"' in shown
        assert "Is this the right reply?" in shown and not ui.document.dirty
        assert "enter Accept " in await ui.footer()
        assert "1 case added, 13 in the set" in await say(ui, second)
        await ui.press("enter", "ctrl+s", "escape")
        await ui.shows("Added 2 cases")
        chat, waiting = ui.session.service(Talk).chat, ui.session.service(AgentRunner).warm.process
    assert is_gone(waiting.pid) and list(project.temporary.iterdir()) == []
    lines = transcript(project.legacy, 13)
    assert lines[0] == f"user: {first}" and "'tracking': 'PX-88213'" in lines[1]
    assert lines[-1] == "assistant: Your parcel is at the local depot and should arrive tomorrow."
    record_all(chat, tool_calls := project.sets / "tool-calls.json")
    for path in (project.legacy, tool_calls):
        assert_sound(cli, path, first, second)


async def test_a_model_plays_the_user_of_a_langgraph_agent(langgraph, editor, cli, model_server):
    prompts = ["I want my tent", "Is it on its way?"]
    model_server.replies = [
        "Sure, here is a message",
        *({"done": False, "message": each} for each in [*prompts, "One too many"]),
    ]
    async with editor(langgraph.legacy) as ui:
        await ui.run("talk")
        await ui.click("Let a model play the user")
        await ui.type("Find my order\n2\n")
        assert "Send to 127.0.0.1" in await ui.screen() and model_server.requests == []
        await ui.press("s")
        shown = await replied(ui)
        assert "limit of 2 turns. 2 turns to review. Used 3 calls" in shown
        assert not ui.document.dirty
        await ui.press("enter", "enter", "ctrl+s")
    sent = model_server.requests[-1].text
    assert "Find my order" in sent and "has shipped" in sent and "orderId" not in sent
    assert all(case["generatedBy"] for case in read_json(langgraph.legacy)["evaluations"][1:])
    assert "={'status': 'shipped'}" in transcript(langgraph.legacy, 2)[1]
    assert_sound(cli, langgraph.legacy, *prompts)


async def test_a_failing_model_leaves_the_chat_as_it_was(project, editor, model_server):
    model_server.replies = [failure(401)]
    async with editor(project.legacy) as ui:
        await ui.run("talk")
        await ui.run("talk_play_user")
        await ui.type("Anything\n99\n")
        assert "from 1 to 20" in await ui.screen()
        await ui.press("backspace", "enter", "s")
        await ui.shows("✗ The model stopped: 127.0.0.1")
        assert ui.session.service(Talk).chat.exchanges == []


async def test_correcting_skipping_and_taking_back(project, editor, format):
    call = Call("Find_Order", {"orderId": 1}, Result("lost"))
    async with editor(getattr(project, format)) as ui:
        chat = ui.session.service(Talk).chat
        chat.exchanges += [answered("Hi", "Hello"), answered("Order 1?", "Lost", call)]
        await ui.run("talk")
        await ui.press("ctrl+k", "q", "?", "ctrl+e", "down", "enter")
        await ui.replace("orderId=2")
        await ui.press("enter", "ctrl+e", "enter")
        await ui.type(", sorry\n")
        shown = await ui.screen()
        assert "corrected" in shown and "→ lost" not in shown and "│ q?" in shown
        await ui.press("backspace", "backspace", "enter", "ctrl+s")
        assert transcript(ui.path, 12) == [
            *("user: Hi", "assistant: Hello", "user: Order 1?", "=>"),
            "assistant: Lost, sorry Find_Order({'orderId': 2})",
        ]
        await ui.press("ctrl+z")
        assert len(ui.document.cases) == 12 and ui.session.case
        await ui.press("ctrl+s", "enter", "ctrl+z")
        assert not ui.document.dirty
        await ui.press("ctrl+n", "b", "ctrl+z", "escape")
        await ui.run("talk")
        assert "│ Order 1?" in await ui.screen() and len(chat.exchanges) == 1


def test_a_correction_outdates_the_later_replies_and_cannot_leave_nothing():
    chat = LiveChat({}, [first := answered("a", "1"), second := answered("b", "2")])
    with pytest.raises(EvalSetError, match="must expect something"):
        chat.correct(first, 0, ChatMessage(AGENT, (" ",)))
    chat.correct(first, 0, first.reply[0])
    assert second.answer and not first.is_corrected
    chat.correct(first, 0, ChatMessage(AGENT, ("one",)))
    assert second.answer is None and [each.text for each in chat.history(second)] == ["a", "one"]


def test_no_expectation_is_left_empty(project, format):
    judge = {"id": "steps", "name": "Steps", "category": 3, "type": 7, "prompt": "", "model": "m"}
    write_json(project.evaluators / "steps.json", judge | {"createdAt": DATE, "updatedAt": DATE})
    path = getattr(project, format)
    document = Document.open(write_json(path, read_json(path) | {"evaluatorRefs": ["steps"]}))
    chat = LiveChat({"shop": 7}, [answered("Greeting", "Hello"), answered("And?", "")])
    record(document, chat, chat.exchanges[0])
    view = read_case(document.cases[-1].node.value, format)
    assert view.behavior.value == 'The agent calls no tool. Its reply means the same as: "Hello"'
    assert (view.inputs, view.raw["name"]) == ({"shop": 7}, "Greeting 2")
    with pytest.raises(EvalSetError, match="would expect nothing"):
        record(document, chat, chat.exchanges[1])


async def test_an_agent_that_cannot_chat_is_named_as_such(project, editor):
    project.script("def main(input):\n    return {'sum': 3}\n")
    async with editor(project.legacy) as ui:
        await ui.run("talk")
        shown = await say(ui, "Hi")
        assert "✗ No reply: the agent did not reply with chat messages" in shown
        assert '{"sum": 3}' in shown and "Accept" not in await ui.footer()
        await ui.press("f5", "escape", "escape")  # stops the retry, then closes
        (project.root / "agent.json").unlink()
        shutil.rmtree(project.root / "resources")
        entry = {"filePath": "chat", "input": {"properties": {"a": {"type": "number"}}}}
        write_json(project.root / "entry-points.json", {"entryPoints": [entry]})
        await ui.run("talk")
        await ui.shows("it is not conversational")
        assert not ui.document.dirty
    assert list(project.temporary.iterdir()) == []
