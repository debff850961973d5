"""A signal at any step of a write leaves every file old or every file new, and nothing else."""

import os
import signal
import subprocess
import sys

import pytest

import evalset
from evalset._cli.main import main
from support.files import legacy_case, legacy_set, write_json
from support.platforms import skip_module_unless_linux

skip_module_unless_linux("fork, and its signals")

import resource  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
CONVERT = "convert . --to v1 --in-place"


@pytest.fixture(autouse=True)
def sets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_json(tmp_path / "a.json", legacy_set(legacy_case()))
    write_json(tmp_path / "b.json", legacy_set(legacy_case(prompt="Other")))
    (tmp_path / "c.json").write_bytes(b"\xef\xbb\xbf" + (tmp_path / "a.json").read_bytes())
    (tmp_path / "chat.txt").write_text("User: Hi\nAgent: Hello\n", "utf-8")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def exit_code(command, number, step, handler=signal.SIG_DFL):
    """Run a command in a child process, which gets the signal after its nth file operation."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    code, steps = 99, iter(range(999))

    def then_signal(real):
        def call(*arguments, **options):
            result = real(*arguments, **options)
            if next(steps) == step:
                os.kill(os.getpid(), number)
            return result

        return call

    try:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(number, signal.default_int_handler if number == signal.SIGINT else handler)
        for name in ("open", "fsync", "link", "replace", "unlink"):
            setattr(os, name, then_signal(getattr(os, name)))
        code = main(command.split())
    finally:
        os._exit(code)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "number"),
    [
        (CONVERT, signal.SIGTERM),
        (CONVERT, signal.SIGINT),
        ("convert a.json --to v1 -o new.json", signal.SIGHUP),
        ("new new.json", signal.SIGTERM),
        ("check c.json --fix", signal.SIGTERM),
        ("merge a.json c.json b.json", signal.SIGTERM),
        ("import chat.txt --into a.json", signal.SIGTERM),
    ],
)
def test_a_signal_at_every_step(cli, tmp_path, command, number):
    before = contents(tmp_path)

    def changed_and_reset():
        after = contents(tmp_path)
        for name in after.keys() - before.keys():
            (tmp_path / name).unlink()
        for name, data in before.items():
            (tmp_path / name).write_bytes(data)
        return {name for name in after if after[name] != before.get(name)}

    finished, stopped = cli(*command.split())[0], 130 if number == signal.SIGINT else -number
    everything, outcomes = changed_and_reset(), []
    while (code := exit_code(command, number, len(outcomes))) == stopped:
        outcomes.append(changed_and_reset())
    assert code == finished and everything and outcomes[0] == set()
    assert all(outcome in (set(), everything) for outcome in outcomes), outcomes


@pytest.mark.parametrize(
    "name", ["HUP", "QUIT", "ABRT", "USR1", "USR2", "ALRM", "XCPU", "PROF", "PWR", "RTMAX"]
)
def test_every_ending_signal_undoes_a_half_converted_folder(tmp_path, name):
    before, number = contents(tmp_path), getattr(signal, f"SIG{name}")
    first_rename = 9  # each of the three files is opened, synced and linked first
    assert exit_code(CONVERT, number, first_rename) == -number
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("number", "handler"), [(signal.SIGHUP, signal.SIG_IGN), (signal.SIGWINCH, signal.SIG_DFL)]
)
def test_a_signal_that_would_not_end_the_process_stops_nothing(tmp_path, number, handler):
    assert exit_code(CONVERT, number, 9, handler) == 0
    assert {evalset.load(path).format for path in tmp_path.glob("*.json")} == {"v1"}


def test_the_api_leaves_signal_handlers_alone():
    program = "import signal, evalset; signal.signal = None; evalset.load('a.json').save('d.json')"
    subprocess.run([sys.executable, "-c", program], check=True)
    assert os.path.exists("d.json")
