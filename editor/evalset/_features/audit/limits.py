"""The limits of the agent's framework, as `evalset check` reports them.

An audit makes up its answers, so its scores may not show these limits.
"""

from collections.abc import Collection
from typing import NamedTuple

from evalset._document.document import Document
from evalset._document.state import CaseKey, DocumentCase
from evalset._features.check.checker import Checker

_LIMIT_CODES = (
    "agent-schema",
    "bad-message",
    "evaluator-mismatch",
    "found-elsewhere",
    "outdated-evaluator",
    "unseen-calls",
    "unseen-history",
    "wrong-role",
)


class CaseLimit(NamedTuple):
    case: DocumentCase
    message: str


def find_limits(document: Document, chosen: Collection[CaseKey]) -> list[CaseLimit]:
    agent = document.workspace.agent()
    if agent is None or agent.framework is None:
        return []
    limits = []
    for key, problem in Checker().run(document).problems():
        case = document.state.case(key)
        if case and case.key in chosen and problem.code in _LIMIT_CODES:
            limits.append(CaseLimit(case, f"{problem.message} [{problem.code}]"))
    return limits
