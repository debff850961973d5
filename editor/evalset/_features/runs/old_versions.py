"""What a `uipath` without `--verbose` cannot do, and how a run makes up for it."""

import re
from collections.abc import Iterable
from pathlib import Path

from evalset._base.encoding import UTF8
from evalset._document.document import Document
from evalset._document.set_conversion import convert_set
from evalset._features.runs.outcome import Outcome
from evalset._model.case_view import conversation_key

VERBOSE_SINCE = (2, 10, 2)
_BAD_USAGE = 2
_REFUSAL = re.compile(r"(?i)no such option:? '?--verbose")
_NO_ENTRY_POINTS = re.compile(r"not found in uipath\.json\. Available:$", re.MULTILINE)
_NO_ANSWERS = (
    "This uipath is older than 2.10.2 and records no answers, so they cannot be compared or "
    "adopted; upgrade uipath to get them."
)
_RAN_AS_V1 = (
    "The set ran as a v1 copy, because uipath before 2.9.5 ignores legacy conversations "
    "and scores them wrongly."
)


def refused_verbose(code: int, log: Iterable[str]) -> bool:
    """This is how an old version shows when a command from the settings hides it."""
    return code == _BAD_USAGE and any(map(_REFUSAL.search, log))


def adapt_set(copy: Path) -> list[str]:
    """Convert the temporary set if it has legacy conversations. Returns the notes for the user."""
    document = Document.open(copy)
    values = (case.node.peek() for case in document.cases)
    chats = (isinstance(each, dict) and each.get(conversation_key(each)) for each in values)
    if document.format == "v1" or not any(chats):
        return [_NO_ANSWERS]
    copy.write_bytes(b"".join(UTF8.encode(convert_set(document, "v1").state.chunks())))
    return [_NO_ANSWERS, _RAN_AS_V1]


def as_crashed(outcome: Outcome, reason: str) -> Outcome:
    """Only the log shows that the agent failed: the evaluators score its empty output."""
    scores = tuple(score._replace(value=None, reason="", labels=None) for score in outcome.scores)
    return outcome._replace(status="crashed", error=reason or outcome.error, scores=scores)


def why_not_run(log: str) -> str | None:
    if not _NO_ENTRY_POINTS.search(log):
        return None
    return (
        'this uipath finds no entry point: old versions read only "functions" in uipath.json, '
        'and not "agents"; upgrade uipath, or list the entry point under "functions"'
    )
