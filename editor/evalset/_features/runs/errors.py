"""One-line messages for what the runner prints when a case or a whole run fails."""

import re

from evalset._base.text import shorten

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
