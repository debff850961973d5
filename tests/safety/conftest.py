import pytest


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr("evalset_tui.safety.outside_changes.POLL", 0.05)
