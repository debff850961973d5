"""Every rule's code and severity. docs/checks.md gives the reason for each."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal, TypeAlias

from evalset._base.settings import Settings

Severity: TypeAlias = Literal["error", "warning"]

RULES: dict[str, Severity] = {
    "unreadable": "error",
    "encoding": "error",
    "version": "error",
    "refused": "error",
    "duplicate-key": "error",
    "misspelt-key": "error",
    "ignored-key": "error",
    "wrong-format": "error",
    "missing-role": "error",
    "role-spelling": "error",
    "wrong-role": "error",
    "bad-message": "error",
    "incomplete-call": "error",
    "duplicate-message-id": "error",
    "bad-mock": "error",
    "duplicate-id": "error",
    "merge-copy": "error",
    "missing-evaluator": "error",
    "bad-evaluator": "error",
    "bad-criteria": "error",
    "duplicate-name": "warning",
    "unused-key": "warning",
    "no-evaluator": "warning",
    "unused-criteria": "warning",
    "empty-prompt": "warning",
    "empty-expectation": "warning",
    "no-model": "warning",
    "no-behavior": "warning",
    "ends-on-call": "warning",
    "no-result": "warning",
    "unseen-part": "warning",
    "expected-shape": "warning",
    "simulation-off": "warning",
    "target-key": "warning",
    "tool-spelling": "warning",
    "unknown-tool": "warning",
    "tool-arguments": "warning",
    "agent-schema": "warning",
    "criteria-drift": "warning",
}


def unknown_code(codes: Iterable[str]) -> tuple[str, str] | None:
    """The first code that names no rule, and what to say about it."""
    for code in codes:
        if code not in RULES:
            close = get_close_matches(code, RULES, 1)
            advice = f'did you mean "{close[0]}"?' if close else f"there are {', '.join(RULES)}"
            return code, f'no check has the code "{code}"; {advice}'
    return None


def ignored_by(settings: Settings) -> tuple[str, ...]:
    if unknown := unknown_code(settings.ignored_checks):
        raise settings.error(*unknown)
    return settings.ignored_checks
