"""The answer of the result dialog. It has its own module, as the dialog is slow to import."""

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


NO_ANSWER = ResultAnswer(result=None, next_step=NextStep.LEAVE)  # quitting closed the dialog
