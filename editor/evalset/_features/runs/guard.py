"""A small process that clears up after a run if evalset is killed and cannot do so itself."""

import shutil
import subprocess
import sys
from pathlib import Path

from evalset._features.runs.process import DETACHED, await_files, end, kill_tree


class Guard:
    """It waits on a pipe from this process, which closes however this process ends."""

    def __init__(self, pid: int, folder: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(pid), str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=DETACHED,
        )

    def dismiss(self) -> None:
        """It must be gone before the pipe closes, or it would take that for its cue."""
        with self._process:
            end(self._process)


if __name__ == "__main__":
    sys.stdin.buffer.read()
    await_files(kill_tree(int(sys.argv[1]), is_running=True))
    shutil.rmtree(sys.argv[2], ignore_errors=True)
