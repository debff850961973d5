"""The sample agent's switch, which makes it act like a language model."""

import runpy

from support.files import ROOT, v1_message

PLAIN = "Your parcel is at the local depot and should arrive tomorrow."


def answers(monkeypatch, setting, count):
    monkeypatch.delenv("SAMPLE_REWORDING", raising=False)
    if setting:
        monkeypatch.setenv("SAMPLE_REWORDING", setting)
    sample = runpy.run_path(str(ROOT / "samples/main.py"))
    request = sample["Input"](messages=[v1_message("user", "When will order 1042 arrive?")])
    replies = [sample["main"](request)["uipath__agent_response_messages"] for _ in range(count)]
    return [reply[-1]["contentParts"][0]["data"]["inline"] for reply in replies]


def test_it_is_off_by_default(monkeypatch):
    assert answers(monkeypatch, None, 20) == [PLAIN] * 20


def test_a_seed_repeats_its_answer_and_random_does_not(monkeypatch):
    assert len(set(answers(monkeypatch, "1", 20))) == 1
    assert len(set(answers(monkeypatch, "random", 20))) > 1


def test_it_rewords_and_is_sometimes_wrong(monkeypatch):
    texts = [answers(monkeypatch, str(seed), 1)[0] for seed in range(40)]
    wrong = [text for text in texts if "tomorrow" not in text]
    assert PLAIN not in texts and 0 < len(wrong) < 10
