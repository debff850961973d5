"""The real program in a real pty, stopped and obstructed in the ways that lose work."""

import json
import os
import signal
import stat
import subprocess
import sys

import pytest

from evalset._document.recovery.store import recovery_files, recovery_folder
from support.agents import wait_until
from support.driver import private_copy
from support.files import SAMPLE
from support.platforms import skip_module_unless_linux
from support.sdk import transcript
from support.term import Term

skip_module_unless_linux("the terminal driver, and its signals")

import resource  # noqa: E402
import termios  # noqa: E402

pytestmark = pytest.mark.slow
WAIT = 60
CRASH_ON_HELP = """
import sys
from evalset._cli.main import main
from evalset_tui.features.help.key_help import KeyHelp
KeyHelp.__init__ = lambda *arguments: 1 / 0
sys.exit(main())
"""


@pytest.fixture
def path(tmp_path):
    return private_copy(tmp_path, SAMPLE["legacy"])


def start(path, program=("-m", "evalset"), **options):
    return Term([sys.executable, *program, str(path), "--case", "Greeting"], **options)


def type_precious(term):
    term.wait_for("PROMPT", WAIT)
    term.send("<enter> precious")
    term.wait_for("Hello! precious", WAIT)


def is_recorded(path):
    return any(b"precious" in file.read_bytes() for file in recovery_files(path))


def assert_restores(path):
    assert path.read_bytes() == SAMPLE["legacy"].read_bytes()
    with start(path) as term:
        term.wait_for("Restore unsaved edits?", WAIT)
        term.send("<enter><ctrl+s><ctrl+q>")
        assert term.wait_exit(WAIT) == 0
    assert transcript(path, 1)[0] == "user: Hello! precious"
    assert list(recovery_folder().iterdir()) == []


def assert_terminal_usable(term):
    assert term.raw.rindex(b"\x1b[?1049l") > term.raw.rindex(b"\x1b[?1049h")
    modes = termios.tcgetattr(term._fd)[3]
    assert modes & termios.ECHO and modes & termios.ICANON


def test_enter_typed_during_the_start_edits_the_row(path):
    with start(path) as term:
        term.send("<enter> quick")  # taken as commands, these would quit
        term.wait_for("Hello! quick", WAIT)
        term.send("<ctrl+j>again<enter><ctrl+s><ctrl+q>")
        assert term.wait_exit(WAIT) == 0
    assert transcript(path, 1)[0] == "user: Hello! quick\nagain"


def test_kill(path):
    with start(path) as term:
        type_precious(term)
        wait_until(lambda: is_recorded(path))
        term.kill(signal.SIGKILL)
        term.wait_exit(WAIT)
    [file] = recovery_files(path)
    assert json.loads(file.read_bytes())["version"] == 1
    assert [stat.S_IMODE(each.stat().st_mode) for each in (file, file.parent)] == [0o600, 0o700]
    assert_restores(path)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT])
def test_a_signal_keeps_the_last_key_and_the_terminal(path, number):
    with start(path) as term:
        type_precious(term)
        term.kill(number)
        assert term.wait_exit(WAIT) == 128 + number
        assert_terminal_usable(term)
    assert is_recorded(path)


def test_a_closed_terminal(path):
    with start(path) as term:
        type_precious(term)
        term.hangup()
        assert term.process.wait(WAIT) == 128 + signal.SIGHUP
    assert_restores(path)


def test_a_signal_while_the_external_editor_is_open(path):
    waits = f"{sys.executable} -c \"input('in the editor')\""
    with start(path, env={"VISUAL": waits}) as term:
        type_precious(term)
        term.send("<ctrl+g>")
        term.wait_for("in the editor", WAIT)
        term.kill(signal.SIGTERM)
        assert term.wait_exit(WAIT) == 128 + signal.SIGTERM
    assert is_recorded(path)


def test_ctrl_c_stops_only_the_external_editor(path):
    waits = "sh -c 'echo in the editor; exec cat'"  # Python can miss a signal just before a read
    with start(path, env={"VISUAL": waits}) as term:
        type_precious(term)
        term.send("<ctrl+g>")
        term.wait_for("in the editor", WAIT)
        term.send("<ctrl+c>")
        term.wait_for("stopped", WAIT)
        term.send("<ctrl+s><ctrl+q>")
        assert term.wait_exit(WAIT) == 0
    assert transcript(path, 1)[0] == "user: Hello! precious"


def test_a_crash_is_one_line(path):
    with start(path, ("-c", CRASH_ON_HELP)) as term:
        type_precious(term)
        term.send("<f1>")
        assert term.wait_exit(WAIT) == 2
        assert_terminal_usable(term)
        [line] = term.raw.rpartition(b"\x1b[?1049l")[2].decode().strip().splitlines()
    assert "internal error (ZeroDivisionError" in line and "restore your edits" in line
    assert "Traceback" in (recovery_folder().parent / "last-crash.txt").read_text("utf-8")
    assert_restores(path)


def test_a_full_disk(path):
    before = sorted(os.listdir(path.parent))
    with start(path) as term:
        type_precious(term)
        resource.prlimit(term.pid, resource.RLIMIT_FSIZE, (8000, resource.RLIM_INFINITY))
        term.send("<ctrl+s>")
        term.wait_for("Not saved: support-chat.json: cannot write it: file too large", WAIT)
        assert "unsaved" in term.screen()
        assert path.read_bytes() == SAMPLE["legacy"].read_bytes()
        assert sorted(os.listdir(path.parent)) == before
        resource.prlimit(term.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        term.send("<ctrl+s><ctrl+q>")
        assert term.wait_exit(WAIT) == 0
    assert transcript(path, 1)[0] == "user: Hello! precious"


def test_two_editors_on_one_set(path):
    with start(path) as first:
        type_precious(first)
        wait_until(lambda: is_recorded(path))
        with start(path) as second:
            second.wait_for("Another editor has this set open", WAIT)
            second.send("<enter> theirs<ctrl+s>")
            second.wait_for("Saved", WAIT)
            assert is_recorded(path)
            first.wait_for("changed on disk", WAIT)
            first.send("<ctrl+s>")
            first.wait_for("Take theirs", WAIT)
            assert transcript(path, 1)[0] == "user: Hello! theirs"
            first.send("<down><enter>")
            second.wait_for("Hello! precious", WAIT)
    assert transcript(path, 1)[0] == "user: Hello! precious"


def test_a_crash_in_a_command_is_one_line(path):
    program = "from evalset._cli import convert, main; convert.run = None; exit(main.main())"
    words = [sys.executable, "-c", program, "convert", path, "--to", "v1"]
    ended = subprocess.run(words, capture_output=True, check=False)
    assert (ended.returncode, ended.stderr.count(b"\n")) == (2, 1)
    assert ended.stderr.startswith(b"evalset: error: internal error (TypeError")
