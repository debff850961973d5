"""Starts the real `uipath` command without importing the SDK each time.

The imports are nine tenths of a short run. So on Linux, a run is a fork of `fork_server.py`, which
has done them already. The launcher, the loader, the runner and the agent then do all their usual
work. A run starts cold on other systems, with the `cold_start` fixture, and with
EVALSET_COLD_START=1.
"""

import json
import math
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from functools import cache

from evalset._base.processes import spawn as start_cold
from evalset._features.runs.in_runner import launcher
from support import fork_server

CAN_FORK = sys.platform == "linux" and not os.environ.get("EVALSET_COLD_START")
UIPATH = shutil.which("uipath", path=sysconfig.get_path("scripts"))

_OUTPUT_OPTIONS = {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8", "COLUMNS": "1000"}
_NO_TELEMETRY = {"UIPATH_TELEMETRY_ENABLED": "false", "UIPATH_TRACING_ENABLED": "false"}
_FIRST_ENVIRONMENT = dict(os.environ)
_ONE_REQUEST_AT_A_TIME = threading.Lock()


def run_uipath(folder, *words):
    """Run `uipath` as a user would, with no login. It must succeed."""
    command = [UIPATH, *map(str, words)]
    environment = _without_login(os.environ)
    with tempfile.TemporaryFile() as output:
        if CAN_FORK:
            code = start(command, folder, environment, output).wait()
        else:  # `start` would leave the process suspended on Windows
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            code = subprocess.call(command, cwd=folder, env=environment, **streams)
        output.seek(0)
        assert code == 0, output.read()[-3000:].decode(errors="replace")


def start(command, folder, environment, output, stdin=subprocess.DEVNULL):
    """Stands in for `processes.spawn`. A program that does not use our SDK starts as usual."""
    if CAN_FORK and (script := _sdk_script(command)):
        return _ForkedProcess(script, folder, environment, output, stdin)
    return start_cold(command, folder, environment, output, stdin)


def _sdk_script(command):
    """What would follow `python` on the command line."""
    if command[0] == UIPATH:
        return command
    if launcher.__file__ in command and UIPATH in command:
        return command[command.index(launcher.__file__) :]
    if command[:2] == [sys.executable, "-c"] and "uipath._cli" in command[2]:
        return command[1:]
    return None


def _without_login(environment):
    kept = {name: text for name, text in environment.items() if not name.startswith("UIPATH_")}
    return kept | _OUTPUT_OPTIONS | _NO_TELEMETRY


class _ForkedProcess:
    """As much of `subprocess.Popen` as a run uses."""

    def __init__(self, script, folder, environment, output, stdin):
        job = {"script": script, "folder": str(folder), "environment": dict(environment)}
        reader, writer = os.pipe()
        self.pid = _ask(job, [reader, output.fileno(), output.fileno()])
        os.close(reader)
        self.stdin, self.returncode = os.fdopen(writer, "wb"), None
        if stdin != subprocess.PIPE:
            self.stdin.close()

    def poll(self):
        if self.returncode is None:
            self.returncode = _ask({"poll": self.pid})
        return self.returncode

    def wait(self, timeout=math.inf):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("uipath", timeout)
            time.sleep(0.01)
        return self.returncode


def _ask(request, streams=()):
    with _ONE_REQUEST_AT_A_TIME:
        channel, _ = _server()
        socket.send_fds(channel, [json.dumps(request).encode()], streams)
        reply = channel.recv(fork_server.MAX_MESSAGE)
    assert reply, "the fork server has ended; see its error in the captured output"
    return json.loads(reply)


@cache
def _server():
    """It sees nothing of the test that needs it first, and ends when our end of the socket does."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        return ours, subprocess.Popen(
            [sys.executable, "-P", fork_server.__file__],
            cwd="/",
            env=_without_login(_FIRST_ENVIRONMENT),
            stdin=theirs,
        )
