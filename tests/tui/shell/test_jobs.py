"""Slow work shows its progress, can be cancelled, and never applies a stale result."""

import threading

import pytest

from evalset._base.progress import track
from support.driver import via_palette
from support.files import SAMPLE


@pytest.fixture
def slow_search(monkeypatch):
    """Find and replace stops at its second case, until `go` is set."""
    go, ended = threading.Event(), threading.Event()
    seen = []

    def slow(cases, activity):
        try:
            for case in track(cases, activity):
                seen.append(case)
                assert len(seen) < 2 or go.wait(60)
                yield case
        finally:
            ended.set()

    monkeypatch.setattr("evalset._features.bulk.replace.track", slow)
    monkeypatch.setattr("evalset_tui.shell.jobs.TICK", 0.01)
    yield go, ended, seen
    go.set()


async def start_replacing(ui):
    await ui.press("ctrl+r", *"order", "tab", *"parcel")
    await ui.send("enter")
    await ui.shows("Searching case 2 of 12…")


async def test_escape_cancels_and_drops_the_keys_typed_meanwhile(editor, slow_search):
    go, ended, seen = slow_search
    async with editor(SAMPLE["legacy"]) as ui:
        await start_replacing(ui)
        assert "esc cancels" in await ui.screen()
        await ui.press("delete", "escape")
        assert "Cancelled." in await ui.screen() and not ui.document.dirty
        go.set()
        assert ended.wait(60) and len(seen) == 2
        await ui.press("delete")
        assert len(ui.document.cases) == 11


async def test_a_result_for_a_set_that_changed_is_not_used(editor, slow_search):
    async with editor(SAMPLE["legacy"]) as ui:
        await start_replacing(ui)
        with ui.document.edit("Delete") as transaction:
            transaction.remove(ui.document.cases[-1].key)
        slow_search[0].set()
        await ui.shows("The set changed meanwhile, so nothing was done.")
        assert ui.app.screen is ui.editor


async def test_an_escape_that_was_typed_ahead_cancels_nothing(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press(*via_palette("coverage"), "escape", "delete")
        assert len(ui.document.cases) == 11
