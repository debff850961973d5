"""The changes that an audit makes to a right answer."""

from enum import Enum
from typing import NamedTuple

from evalset._features.audit.answer import MadeUpAnswer


class MutationKind(Enum):
    """Each kind has a name for the JSON report, and a title."""

    NONE = "none", "its own answer"
    # These are right answers.
    OTHER_WORDS = "other-words", "a right answer in other words"
    OTHER_FORMAT = "other-format", "a right answer in another format"
    # These are wrong.
    EMPTY = "empty", "an empty answer"
    NONSENSE = "nonsense", "nonsense text"
    REFUSAL = "refusal", "a refusal"
    NUMBER = "number", "a changed number"
    TIME = "time", "a changed time"
    DATE = "date", "a changed date"
    ID = "id", "a changed id"
    NEGATION = "negation", "a negation"
    WRONG_FIELD = "wrong-field", "a wrong field"
    MISSING_FIELD = "missing-field", "a missing field"
    DROPPED_CALL = "dropped-call", "a dropped call"
    EXTRA_CALL = "extra-call", "an extra call"
    WRONG_ARGUMENT = "wrong-argument", "a wrong argument"
    OTHER_CASE = "other-case", "another case's answer"
    # This may be right or wrong, so it is never a finding.
    NEAR_MISS = "near-miss", "a small mistake"

    def __init__(self, json_name: str, title: str) -> None:
        self.json_name = json_name
        self.title = title

    @property
    def is_rewording(self) -> bool:
        return self in (MutationKind.OTHER_WORDS, MutationKind.OTHER_FORMAT)

    @property
    def is_wrong(self) -> bool:
        return not self.is_rewording and self not in (MutationKind.NONE, MutationKind.NEAR_MISS)


class Mutation(NamedTuple):
    kind: MutationKind
    answer: MadeUpAnswer
