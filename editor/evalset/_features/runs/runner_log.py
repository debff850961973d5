"""Reading what the runner prints: its progress, and the causes of failures."""

import codecs
import re
from collections import deque
from collections.abc import Mapping
from pathlib import Path

from evalset._base.text import shorten

LOGIN_ADVICE = 'not logged in to UiPath: run "uipath auth" in the agent\'s folder'

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_STARTED = re.compile(r"  ○ (.*) - Running\.\.\.$")
_FINISHED = re.compile(r"(?P<sign>▌|  ✓|  ✗) (?P<name>.*)")
_TABLE_TITLE = "Evaluation Results"
_LONG_RULE = re.compile("─{9,}")
_RULE = "───"
_NOISE = (
    "No storage available, cannot persist",
    "  No execution logs",
    *("EVAL RUNTIME: ", "DEBUG: Agent execution result", "=" * 80),  # from uipath 2.8
)
_NOT_REPORTED = re.compile(
    r"UIPATH_PROJECT_ID .*will not be reported.*|StudioWeb [a-z ]+ error: .*"
    r"|Cannot (report (data|progress) to|(process|update) eval (set )?run:) .*"
)
_NO_VERBOSE = re.compile(r"(?i)no such option:? '?--verbose")
_INVALID_SET = re.compile("Invalid evaluation set format|could not convert string")
_NO_LOGIN = re.compile(
    r"run '?uipath auth|401 Unauthorized.{0,40}uipath\.com|uipath\.com.*\s.*\s*Status Code: 401"
    r"|UIPATH_(URL|ACCESS_TOKEN)\b.{0,60}(not set|required|missing)"
)
_TRACEBACK = "Traceback (most recent call last):"
_RAISED = re.compile(r"^[A-Za-z_][\w.]*(: .*)?$", re.MULTILINE)
_REMEDIES = {
    r"cannot import name 'LoggingHandler'": (
        "uipath cannot start with opentelemetry-sdk 1.46 or later; in its environment run: "
        'pip install "opentelemetry-sdk<1.46"'
    ),
    r"No module named '?uipath'?$": (
        "the runner's Python has no uipath package; install it there: pip install uipath"
    ),
    r"Entrypoint 'agent\.json' not found": (
        "this is a low-code agent, which the plain uipath package cannot run; "
        "use UiPath's low-code runtime, or run it in Studio Web"
    ),
    r"Entrypoint '(.*)' not found in (\S+)\. Available: (.+)": (
        r'\2 has no entry point "\1"; choose one of: \3'
    ),
    r"not found in uipath\.json\. Available:$": (
        'this uipath finds no entry point: old versions read only "functions" in uipath.json, '
        'and not "agents"; upgrade uipath, or list the entry point under "functions"'
    ),
    r"'same-as-agent' model option requires": (
        'a judge asks for the model "same-as-agent", which only a low-code agent has; name a model '
        "in the judge's file, or judge with your own model (--judge-model)"
    ),
    r"Could not find the following evaluators: \{(.*)\}": (
        r"no evaluator file has the id \1; add it to the evaluators folder, or detach it"
    ),
}
_KEPT_LINES = 20_000
_LONGEST_LINE = 4_000
_LONGEST_FAILURE = 200  # lines
_CHUNK_SIZE = 1 << 18


class RunnerLog:
    """The runner's console output, read as it grows."""

    def __init__(self) -> None:
        self.lines: deque[str] = deque(maxlen=_KEPT_LINES)
        self.total = 0  # lines read, including those dropped from `lines`
        self.finished = 0  # cases finished
        self.current = ""  # the name of the case that started last
        self.report_warning = ""  # the first warning that reporting to Studio Web failed
        self.real_paths: Mapping[str, str] = {}  # to show in place of the temporary ones
        # By case name, in the order of finishing: the printed failure, or None if there was none.
        self._endings: dict[str, deque[list[str] | None]] = {}
        self._failure: list[str] | None = None  # the one that is being printed
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._is_in_table = False
        self._offset = 0
        self._partial_line = ""

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def refused_verbose(self) -> bool:
        """Whether uipath is too old for `--verbose`. With a [run] command, only the log tells."""
        return _NO_VERBOSE.search(self.text) is not None

    @property
    def refused_set(self) -> bool:
        return _INVALID_SET.search(self.text) is not None

    def read_more(self, path: Path) -> bool:
        """Read the next chunk of the file. False if there was none."""
        with open(path, "rb") as file:
            file.seek(self._offset)
            data = file.read(_CHUNK_SIZE)
        self._offset += len(data)
        *lines, rest = (self._partial_line + self._decoder.decode(data)).split("\n")
        self._partial_line = rest[:_LONGEST_LINE]
        for line in lines:
            self._add(line)
        return bool(data)

    def read_to_end(self, path: Path) -> None:
        while self.read_more(path):
            pass
        if self._partial_line:
            self._add(self._partial_line)
            self._partial_line = ""

    def take_failure(self, name: str) -> str | None:
        """What was printed about the next case with this name, or None if it did not fail."""
        endings = self._endings.get(name.rstrip())
        if not endings:
            return None
        lines = endings.popleft()
        return None if lines is None else "\n".join(lines).strip()

    def _add(self, line: str) -> None:
        for temporary, real in self.real_paths.items():
            line = line.replace(temporary, real)
        line = _LONG_RULE.sub(_RULE, strip_colour(line[:_LONGEST_LINE]).rstrip())
        # Hide the runner's own table: it merges cases with the same name and omits crashes.
        continues_table = self._is_in_table and line[:1] in "┏┃┡│├└"
        self._is_in_table = line == _TABLE_TITLE or continues_table
        if self._is_in_table or line == _RULE:
            self._failure = None
        elif not line.startswith(_NOISE):
            self._note_report_warning(line)
            self._follow_cases(line)
            self.lines.append(line)
            self.total += 1

    def _note_report_warning(self, line: str) -> None:
        if not self.report_warning:
            warning = _NOT_REPORTED.search(line)
            self.report_warning = warning[0] if warning else ""
        elif self.report_warning.endswith(":") and line.startswith("Status Code: "):
            self.report_warning += f" {line}"

    def _follow_cases(self, line: str) -> None:
        started = _STARTED.match(line)
        finished = _FINISHED.match(line)
        if started:
            self.current = started[1]
            self._failure = None
        elif finished:
            self.finished += 1
            self._failure = [] if finished["sign"].endswith("✗") else None
            self._endings.setdefault(finished["name"], deque()).append(self._failure)
        elif self._failure is not None and not line.startswith(_RULE):
            self._failure.append(line.strip())
            del self._failure[:-_LONGEST_FAILURE]  # keep only its last lines


def strip_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def is_login_error(error: str) -> bool:
    return _NO_LOGIN.search(error) is not None


def error_summary(error: str) -> str:
    """Shorten an error to its message, without the traceback."""
    if is_login_error(error):
        return LOGIN_ADVICE
    message, _, traceback = error.partition(_TRACEBACK)
    raised = _RAISED.search(traceback)
    if raised and message.strip() in raised[0]:
        message = raised[0]  # the same, with the exception's type
    return shorten(" ".join(message.split()), 400)


def why_not_run(log: str, exit_code: int) -> str:
    """Explain a run that left no results, with the remedy if one is known."""
    for pattern, remedy in _REMEDIES.items():
        found = re.search(pattern, log, re.MULTILINE)
        if found:
            return found.expand(remedy)
    error = _last_error(log)
    if is_login_error(error or log):
        return LOGIN_ADVICE
    if error:
        cause = error_summary(error)
        if "No module named" in error:
            cause += "; install the agent's dependencies, for example with: uv sync"
        return f"the run failed: {cause}"
    message = f"the runner {exit_text(exit_code)} and wrote no results"
    last_line = shorten(log.strip().rpartition("\n")[2].strip(), 300)
    if last_line:
        message += f"; its last line: {last_line}"
    return message


def exit_text(exit_code: int) -> str:
    if exit_code < 0:
        return f"was ended by signal {-exit_code}"
    return f"exited with code {exit_code}"


def _last_error(log: str) -> str:
    if "❌" in log:
        return log.partition("❌")[2].strip().removeprefix("Error occurred: ")
    if _TRACEBACK in log:
        return log[log.rindex(_TRACEBACK) :]
    return ""
