"""The result of running one case, and a one-line message for a failure."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from evalset._base.text import shorten
from evalset._json.values import Json
from evalset._model.classification import Labels, Metric
from evalset._model.messages import Call

# "error": the agent answered, but an evaluator failed. "unscored": no score counts.
Status: TypeAlias = Literal["scored", "crashed", "error", "unscored"]
SUSPENDED = "the agent is suspended: it waits for a job or a person"
NO_EXPECTATION = "the case expects nothing, so its scores are left out"


class Score(NamedTuple):
    evaluator: str  # its id
    name: str
    value: float | None  # 0 to 100; None if the evaluator failed or never ran
    reason: str
    scale_known: bool
    metric: Metric | None = None  # how a set's score is computed; None for the mean
    labels: Labels | None = None  # what that metric counts

    @property
    def title(self) -> str:
        """The heading of its column."""
        return self.name if self.scale_known else f"{self.name}?"

    @property
    def is_missing(self) -> bool:
        """Did the evaluator give no score, or a classifier no class?"""
        return self.value is None or (self.metric is not None and self.labels is None)


class Outcome(NamedTuple):
    name: str
    id: str | None  # the id and the output are recorded only with --verbose
    status: Status
    error: str  # in full, with any traceback
    scores: tuple[Score, ...]
    output: Json
    calls: tuple[Call, ...]  # from the trace, so they include results

    @property
    def score(self) -> float | None:
        """The mean over its evaluators. A failure counts as 0."""
        if self.status == "unscored":
            return None
        return sum(score.value or 0 for score in self.scores) / max(len(self.scores), 1)

    @property
    def failed(self) -> bool:
        return self.status in ("crashed", "error")

    @property
    def is_incomplete(self) -> bool:
        """Does it lack a score that it should have? A case without evaluators lacks none."""
        return self.failed or self.error == SUSPENDED or any(s.is_missing for s in self.scores)

    @property
    def expects_nothing(self) -> bool:
        return self.status == "unscored" and self.error == NO_EXPECTATION

    def reaches(self, score: float) -> bool:
        return not self.is_incomplete and self.score is not None and round(self.score, 8) >= score

    @property
    def verdict(self) -> str:
        """The score as text, or the status if the case was not scored normally."""
        if self.expects_nothing:
            return "no expectation"
        return score_text(self.score) if self.status == "scored" else self.status

    @property
    def cause(self) -> str:
        return error_summary(self.error)


def merge_runs(runs: Sequence[Outcome]) -> Outcome:
    """The worst run of a case, with each evaluator's mean over all the runs."""

    def rank(run: Outcome) -> tuple[bool, bool, bool, float]:
        return run.status != "error", not run.failed, not run.is_incomplete, run.score or 0

    worst = min(runs, key=rank)
    scores = []
    for score in worst.scores:
        values = [s.value for run in runs for s in run.scores if s.evaluator == score.evaluator]
        mean = round(sum(value or 0 for value in values) / len(values), 10)
        scores.append(score._replace(value=mean) if any(values) else score)
    return worst._replace(scores=tuple(scores))


def score_text(value: float | None) -> str:
    """One decimal at most. Only a full score reads 100."""
    if value is None:
        return "-"
    return f"{round(value, 1) if value >= 100 else min(round(value, 1), 99.9):g}"


LOGIN = 'not logged in to UiPath: run "uipath auth" in the agent\'s folder'

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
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
    r"Could not find the following evaluators: \{(.*)\}": (
        r"no evaluator file has the id \1; add it to the evaluators folder, or detach it"
    ),
}


def strip_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def error_summary(error: str) -> str:
    """The message of an error, without its traceback."""
    if _NO_LOGIN.search(error):
        return LOGIN
    message, _, traceback = error.partition(_TRACEBACK)
    if (raised := _RAISED.search(traceback)) and message.strip() in raised[0]:
        message = raised[0]  # the same, with the exception's type
    return shorten(" ".join(message.split()), 400)


def why_not_run(log: str, code: int) -> str:
    """The cause, and the remedy where one is known, of a run that left no results."""
    for pattern, remedy in _REMEDIES.items():
        if found := re.search(pattern, log, re.MULTILINE):
            return found.expand(remedy)
    if "❌" in log:
        cause = error_summary(log.partition("❌")[2].strip().removeprefix("Error occurred: "))
    elif _TRACEBACK in log:
        cause = error_summary(log[log.rindex(_TRACEBACK) :])
    elif _NO_LOGIN.search(log):
        cause = LOGIN
    else:
        ending = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
        last = shorten(log.strip().rpartition("\n")[2].strip(), 300)
        message = f"the runner {ending} and wrote no results"
        return f"{message}; its last line: {last}" if last else message
    if "No module named" in cause:
        cause += "; install the agent's dependencies, for example with: uv sync"
    return cause if cause == LOGIN else f"the run failed: {cause}"
