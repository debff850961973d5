"""One process that waits with the SDK imported, so that the next run starts at once."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from evalset._features.runs import processes
from evalset._features.runs.processes import Process
from evalset._features.runs.runner import Runner


class WarmRunner:
    """Give it to each `Run`, which takes the waiting process and afterwards starts the next."""

    def __init__(self) -> None:
        self.process: Process | None = None
        self._runner: Runner | None = None  # how it was started
        self._is_closed = False

    def prepare(self, runner: Runner) -> None:
        if self._is_closed or self.process or not runner.launcher:
            return
        command = [*runner.launcher, runner.command[0]]
        # The launcher copies this file into the log of its run.
        with suppress(OSError), tempfile.TemporaryFile() as output:
            self._runner = runner
            self.process = processes.start(
                command, runner.root, runner.environment, output, subprocess.PIPE
            )

    def take(
        self, runner: Runner, arguments: Sequence[str], log: Path, accepted: Path
    ) -> Process | None:
        """Hand over a job. If the process ends without creating `accepted`, it ran nothing."""
        process, self.process = self.process, None
        if process is None:
            return None
        if runner == self._runner:
            assert process.stdin is not None
            job = {"arguments": arguments, "log": str(log), "accepted": str(accepted)}
            with suppress(OSError), process.stdin:  # it may have died
                process.stdin.write(json.dumps(job).encode() + b"\n")
            return process
        processes.kill(process)
        return None

    def close(self) -> None:
        process, self.process, self._is_closed = self.process, None, True
        if process:
            processes.kill(process)
