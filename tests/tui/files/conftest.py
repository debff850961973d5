import pytest


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr("evalset_tui.files.reload.POLL", 0.05)
