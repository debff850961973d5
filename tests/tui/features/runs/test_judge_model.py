"""The editor offers the user's own model when a judge has no login."""

from support.driver import Do
from support.files import v1_message, write_settings
from support.judges import SIMULATED_TOOL, scripted_judge, write_v1_project

SLOW = 180
CHAT_AGENT = """
from pydantic import BaseModel
from uipath.eval.mocks import mockable

class Input(BaseModel):
    messages: list

class Output(BaseModel):
    uipath__agent_response_messages: list

@mockable()
async def weather(city: str) -> str:
    return "rainy"

async def main(input: Input) -> Output:
    part = {"mimeType": "text/plain", "data": {"inline": f"It is {await weather('Oslo')}."}}
    return Output(uipath__agent_response_messages=[{"role": "assistant", "contentParts": [part]}])
"""


async def test_a_judge_without_a_login_can_use_another_model(editor, model_server, tmp_path):
    model_server.replies = [scripted_judge]
    async with editor(write_v1_project(tmp_path / "agent")) as ui:
        await ui.press("f5")
        await ui.shows("Last run: error: not logged in", SLOW)
        assert "Judge with your model" in await ui.footer()
        await ui.click("Judge with your model")
        await ui.replace("mine")
        await ui.press("enter")
        assert "Send to 127.0.0.1" in await ui.screen() and not model_server.requests
        await ui.press("s")
        await ui.shows("meaning 80", SLOW)
        assert [request.body["model"] for request in model_server.requests] == ["mine"]
        assert "Judge with your model" not in await ui.footer()
        await ui.press(Do("scores"))
        await ui.shows("meaning (judged by mine)")


async def test_an_audit_asks_before_it_calls_the_model(editor, model_server, tmp_path):
    write_settings('[llm]\njudge_model = "mine"')
    model_server.replies = [scripted_judge]
    async with editor(write_v1_project(tmp_path / "agent")) as ui:
        await ui.run("audit")
        await ui.shows("Yes, with about 4 calls to mine")
        assert not model_server.requests
        await ui.press("y")
        await ui.shows("A judge lets a wrong answer pass", SLOW)


async def test_a_chat_simulates_its_tools_with_the_model(editor, model_server, tmp_path):
    write_settings('[llm]\njudge_model = "mine"')
    model_server.replies = [scripted_judge]
    keys = {"inputs": {"messages": [v1_message("user", "Hi")]}, "mockingStrategy": SIMULATED_TOOL}
    path = write_v1_project(tmp_path / "agent", **keys)
    (tmp_path / "agent/main.py").write_text(CHAT_AGENT, encoding="utf-8")
    async with editor(path) as ui:
        await ui.run("talk")
        await ui.type("How is Oslo?\n")
        await ui.shows("It is sunny.", SLOW)
    assert [request.body["model"] for request in model_server.requests] == ["mine"]
