"""The ways in which today's sets can differ from those that a baseline was saved for."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from evalset._base.text import pluralize, quoted_list

_MAX_NAMES = 20


class MismatchKind(StrEnum):
    REMOVED_SET = "removed set"
    REMOVED_CASE = "removed case"
    DETACHED_EVALUATOR = "detached evaluator"
    EDITED_EVALUATOR = "edited evaluator"
    EDITED_CASE = "edited case"
    MOVED_CASE = "moved case"
    NEW_SET = "new set"
    NEW_CASE = "new case"
    NEW_EVALUATOR = "new evaluator"
    SET_NOT_RUN = "skipped set"  # it is in the baseline and on disk, so the baseline is not wrong


class Mismatch(NamedTuple):
    kind: MismatchKind
    name: str


def count_mismatches(mismatches: Iterable[Mismatch]) -> str:
    """Write a text such as "2 removed cases, 1 new case"."""
    return ", ".join(pluralize(len(names), kind) for kind, names in _by_kind(mismatches).items())


def name_mismatches(mismatches: Iterable[Mismatch]) -> str:
    """Write a text such as '2 removed cases: "A", "B"; 1 new case: "C"'."""
    parts = []
    for kind, names in _by_kind(mismatches).items():
        parts.append(f"{pluralize(len(names), kind)}: {quoted_list(names, _MAX_NAMES)}")
    return "; ".join(parts)


def _by_kind(mismatches: Iterable[Mismatch]) -> dict[MismatchKind, list[str]]:
    names: dict[MismatchKind, list[str]] = {kind: [] for kind in MismatchKind}
    for kind, name in mismatches:
        names[kind].append(name)
    return {kind: found for kind, found in names.items() if found}
