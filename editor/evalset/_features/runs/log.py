"""The runner's console output: the only source of progress and of some error messages."""

import codecs
import re
from collections import deque
from collections.abc import Mapping
from pathlib import Path

from evalset._features.runs.errors import strip_colour

_STARTED = re.compile(r"  ○ (.*) - Running\.\.\.$")
_FAILED = "  ✗ "
_FINISHED = ("▌ ", "  ✓ ", _FAILED)
_TABLE = "Evaluation Results"
_RULE = re.compile("─{9,}")
_NOISE = (
    "No storage available, cannot persist",
    "  No execution logs",
    *("EVAL RUNTIME: ", "DEBUG: Agent execution result", "=" * 80),  # from uipath 2.8
)
_NOT_REPORTED = re.compile(
    r"UIPATH_PROJECT_ID .*will not be reported.*|StudioWeb [a-z ]+ error: .*"
    r"|Cannot (report (data|progress) to|(process|update) eval (set )?run:) .*"
)
_KEPT_LINES = 20_000
_LONGEST_LINE = 4_000
_LONGEST_FAILURE = 200
_CHUNK_SIZE = 1 << 18


class Log:
    def __init__(self) -> None:
        self.lines: deque[str] = deque(maxlen=_KEPT_LINES)
        self.total = 0  # lines read, including those dropped from `lines`
        self.finished = 0  # cases finished
        self.current = ""  # the name of the case that started last
        # By case name, in the order of finishing: the printed failure, or None if there was none.
        self.endings: dict[str, deque[list[str] | None]] = {}
        self.report_warning = ""  # the first warning that reporting to Studio Web failed
        self._failure: list[str] | None = None
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._in_table = False
        self._offset = 0
        self._partial_line = ""

    def follow(self, path: Path, real_paths: Mapping[str, str], *, is_over: bool) -> bool:
        """Read the next chunk, replacing temporary paths with real ones. False at the end."""
        with open(path, "rb") as file:
            file.seek(self._offset)
            data = file.read(_CHUNK_SIZE)
        self._offset += len(data)
        *lines, rest = (self._partial_line + self._decoder.decode(data)).split("\n")
        if is_over and not data and rest:
            lines, rest = [rest], ""
        self._partial_line = rest[:_LONGEST_LINE]
        for line in lines:
            for copy, real in real_paths.items():
                line = line.replace(copy, real)
            self._read(_RULE.sub("───", strip_colour(line[:_LONGEST_LINE]).rstrip()))
        return bool(data)

    def take_failure(self, name: str) -> str | None:
        """What was printed about the next case with this name, or None if it did not fail."""
        endings = self.endings.get(name.rstrip())
        lines = endings.popleft() if endings else None
        return None if lines is None else "\n".join(lines).strip()

    def _read(self, line: str) -> None:
        # Hide the runner's own table: it merges cases with the same name and omits crashes.
        self._in_table = line == _TABLE or (self._in_table and line[:1] in "┏┃┡│├└")
        if self._in_table:
            self._failure = None
        if self._in_table or line.startswith(_NOISE):
            return
        if not self.report_warning and (warning := _NOT_REPORTED.search(line)):
            self.report_warning = warning[0]
        elif self.report_warning.endswith(":") and line.startswith("Status Code: "):
            self.report_warning += f" {line}"
        if started := _STARTED.match(line):
            self.current, self._failure = started[1], None
        elif sign := next(filter(line.startswith, _FINISHED), None):
            self.finished += 1
            self._failure = [] if sign == _FAILED else None
            self.endings.setdefault(line.removeprefix(sign), deque()).append(self._failure)
        elif line == "───":
            self._failure = None
        elif self._failure is not None and not line.startswith("───"):
            self._failure.append(line.strip())
            del self._failure[:-_LONGEST_FAILURE]
        if line != "───":
            self.lines.append(line)
            self.total += 1
