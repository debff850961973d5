"""The answer of the result dialog. It is apart from the dialog, which is slow to import."""

from enum import Enum, auto
from typing import NamedTuple

from evalset._model.messages import Result


class NextStep(Enum):
    """How the user left the question about a result."""

    GO_ON = auto()
    ANOTHER_CALL = auto()
    SAVE = auto()
    LEAVE = auto()


class ResultAnswer(NamedTuple):
    result: Result | None  # None: nothing was typed
    next_step: NextStep


NO_ANSWER = ResultAnswer(None, NextStep.LEAVE)  # the dialog was closed by quitting
