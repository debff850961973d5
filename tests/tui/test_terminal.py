"""The real program in a real pty."""

import base64
import sys

from support.driver import private_copy
from support.files import STUDIO_EXPORT, legacy_case, legacy_set, needs_real
from support.platforms import needs_pty
from support.sdk import sdk_view, transcript
from support.term import Term

pytestmark = needs_pty
EVALSET = [sys.executable, "-m", "evalset"]


@needs_real
def test_edit_the_studio_export_and_save_it_in_both_formats(tmp_path):
    path = private_copy(tmp_path, STUDIO_EXPORT)
    with Term([*EVALSET, str(path)]) as term:
        term.wait_for("Search for the capital of France", 30)
        term.send("<down><enter><enter> Roughly.")
        term.wait_for('climbed it? Roughly."', 30)
        term.send("<tab><tab><tab><up><end><left> in 2026")
        term.wait_for('in 2026"', 30)
        term.send("<ctrl+s><f12>v<enter>")
        term.wait_for("Saved set-v1.json as v1", 30)
        term.send("<ctrl+q>")
        assert term.wait_exit(30) == 0
    assert sdk_view(path) == sdk_view(path.with_name("set-v1.json"))
    prompt, _, search, _ = transcript(path, 1)[-4:]
    assert prompt == "user: How many people have successfully climbed it? Roughly."
    assert search.endswith("Everest climbers in 2026'})")


def test_only_our_own_escape_sequences_reach_the_terminal(tmp_path):
    attack = "\x1b]52;c;ZXZpbA==\x07\x9b2J"
    path = private_copy(tmp_path, legacy_set(legacy_case(prompt=attack, name=attack)))
    with Term([*EVALSET, str(path), "--case", "one"]) as term:
        term.wait_for("PROMPT", 30)
        term.send("<ctrl+c><enter>done")
        term.wait_for("2Jdone", 30)
        assert b"\x1b]52;c;ZXZpbA==" not in term.raw
        assert "\x9b".encode() not in term.raw
        assert b"\x1b]52;c;" + base64.b64encode(attack.encode()) in term.raw
