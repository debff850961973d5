"""The spinner, in a real terminal."""

import re
import sys

from support.platforms import needs_pty
from support.term import Term

WORK = """
import os
from evalset._base.progress import report
from evalset._cli import progress
from evalset._cli.console import emit, print_message

progress._QUIET_SECONDS = 0
os.system("stty -echo")
with progress.show_progress():
    report("Waiting for \\x1b[2J the model")
    input()
    print_message("a note")
    emit(["data\\n"])
    report("Finishing")
    input()
"""


@needs_pty
def test_the_spinner_turns_while_the_work_waits_and_leaves_no_trace():
    with Term([sys.executable, "-c", WORK], cols=60, rows=8) as term:
        term.wait_for(re.compile(r"[|/\\-] 0:(?!00)\d\d Waiting for ␛\[2J the model"), 60)
        term.write("\n")
        term.wait_for("Finishing", 60)
        term.write("\n")
        assert term.wait_exit(60) == 0
        lines = [line.strip() for line in term.screen().splitlines() if line.strip()]
    assert lines == ["a note", "data"]
