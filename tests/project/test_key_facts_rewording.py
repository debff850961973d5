"""The figures in docs/key-facts.md: a real LangGraph agent whose model rewords its answers."""

import json

import pytest

from support.driver import editing
from support.rewording_model import CASES, RewordingModel, write_agent, write_table

PATIENCE = 120  # seconds

# The fix-ups use only the words of the expected answers and of the "right" lists.
KEY_WORDS = (
    "can't | no longer | isn't possible",
    "sold out | out of stock | don't have",
    "yes | absolutely | sure",
    "",  # the call that changes the address is enough
    "",  # the capital of Peru gets a forbidden word instead
    "order number | order ID",
    "can't | not able | unable",
)
# The failing cases of each of three runs. None relaxes the facts, and a text is an alternative.
ACCEPTED = (
    {"My lantern": None},
    {"When does the summer sale": None, "Wie lange": "vier"},
    {
        "How long is the warranty": "24 months",
        "I want to return": None,
        "What was the total": None,
    },
)


class CountingUser:
    def __init__(self, ui):
        self.ui = ui
        self.keys = 0
        self.characters = 0

    async def press(self, *keys):
        self.keys += len(keys)
        await self.ui.press(*keys)

    async def type(self, text):
        self.characters += len(text)
        await self.ui.type(text)

    async def fill_gaps(self):
        await self.press("ctrl+b", "g")
        for words in KEY_WORDS:
            await self.type(words)
            await self.press("enter")
        await self.press("ctrl+f")
        await self.type("Peru")
        await self.ui.shows("case 20")
        await self.press("escape", "ctrl+b", "n")
        await self.type("Lima")
        await self.press("enter")

    async def run_and_accept(self, failures):
        await self.press("ctrl+f5")
        await self.ui.shows(f"{len(failures)} failing. Go through", PATIENCE)
        remaining = dict(failures)
        while remaining:
            await self.press("f7")
            label = self.ui.session.case.label
            other_words = remaining.pop(next(name for name in remaining if name in label))
            await self.press("ctrl+b", "r")
            if other_words:
                await self.press("1")
                await self.type(other_words)
                await self.press("enter")
            await self.press("enter")
            await self.ui.shows("ACTUAL  100", PATIENCE)


def count_passes(cli, model_server, path, kind):
    """Run the agent once for each answer of this kind."""
    model_server.replies = [RewordingModel(kind)]
    repeat = len(CASES[0][kind])
    report = json.loads(cli("run", path, "--repeat", repeat, "--json")[1])
    passes = 0
    for case in report["cases"]:
        assert case["error"] is None or "expects nothing" in case["error"]
        assert len(case["runs"]) == repeat
        passes += case["runs"].count(100)
    return passes


@pytest.mark.slow
async def test_thirty_imported_cases(cli, model_server, tmp_path, monkeypatch):
    for name in ("UIPATH_URL", "UIPATH_ACCESS_TOKEN", "UIPATH_PROJECT_ID"):
        monkeypatch.delenv(name, raising=False)
    write_agent(tmp_path, model_server.url)
    write_table(tmp_path / "cases.csv")
    path = tmp_path / "evaluations/eval-sets/support.json"
    assert cli("new", path, "--format", "v1")[0] == 0
    assert cli("import", tmp_path / "cases.csv", "--into", path)[0] == 0
    assert cli("attach", path, "--evaluator", "key-facts")[0] == 0
    derived = path.with_name("derived.json")
    derived.write_bytes(path.read_bytes())

    model_server.replies = [RewordingModel("right")]
    async with editing(tmp_path, path, case=CASES[0]["prompt"], size=(120, 30)) as ui:
        user = CountingUser(ui)
        await user.fill_gaps()
        for failures in ACCEPTED:
            await user.run_and_accept(failures)
        await user.press("ctrl+s")
    assert (user.keys, user.characters) == (46, 162)

    # There are 90 right answers and 60 wrong ones.
    assert count_passes(cli, model_server, derived, "fresh_right") == 77
    assert count_passes(cli, model_server, derived, "fresh_wrong") == 15
    assert count_passes(cli, model_server, path, "fresh_right") == 88
    assert count_passes(cli, model_server, path, "fresh_wrong") == 14
