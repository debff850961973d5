"""Importing what the set has already."""

from pathlib import Path

from support.chats import CHATS
from support.files import SAMPLE

TWICE = (Path(__file__).parent / "fixtures" / "tables" / "twice.csv").read_bytes()


def test_a_note_names_the_duplicates(imported):
    assert imported(TWICE)[1] == []
    cases, [note] = imported(TWICE)
    assert len(cases) == 4 and "--skip-duplicates" in note
    assert '"When do you open? 2", "Do you rent skis? 2"' in note


def test_skipping_everything_leaves_the_file_alone(imported, target):
    sources = [TWICE, (CHATS / "openai.jsonl").read_bytes(), SAMPLE["v1"].read_bytes()]
    for source in sources:
        imported(source)
    before = target.read_bytes()
    for source in sources:
        notes = imported(source, "--skip-duplicates")[1]
        assert any("duplicates of earlier cases are left out" in note for note in notes)
    assert target.read_bytes() == before


def test_only_the_name_may_differ(imported):
    table = "name,q,a,behavior\nA,Hi,Hello,\nB,Hi,Hello,\nC,Hi,Hey,\nD,Hi,Hello,Greets\nE,hi,Hello,"
    cases, notes = imported(table, "--skip-duplicates")
    assert len(cases) == 4 and notes == [
        '3: duplicates of earlier cases are left out: "B"',
        '4: these repeat an earlier case\'s input but differ otherwise, and are added: "C", "D"',
    ]
