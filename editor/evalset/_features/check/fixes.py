"""Applying fixes. They work on the text, so a renamed key keeps its value as it was written."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from evalset._document.document import Document
from evalset._document.state import CaseKey, State
from evalset._features.check.checker import Checker, Report
from evalset._features.check.problem import Fix, FixEdit, Problem
from evalset._json.patch import Margin, gaps_for, patch
from evalset._json.tree import Node, Parts
from evalset._json.values import JsonPath, get_at, remove_at, set_at
from evalset._json.write import write
from evalset._project.evaluator_code import update_code_file

_ROUNDS = 8  # fixing a misspelt key can reveal more problems below it


def certain_fixes(report: Report) -> dict[CaseKey | None, list[Fix]]:
    """Skips cases with a draft, because a fix could move the value that is being edited."""
    drafted = {key for key, _ in report.state.drafts}
    return {
        key: fixes
        for key, problems in report.found.items()
        if key not in drafted
        and (fixes := [each.fix for each in problems if each.fix and _is_certain_edit(each.fix)])
    }


def _is_certain_edit(fix: Fix) -> bool:
    return fix.is_certain and fix.outdated_code is None


def update_code(document: Document, problems: Iterable[Problem]) -> list[Path]:
    """Apply the fixes that update an evaluator's code, and return the files that were written."""
    files = {each.fix.outdated_code for each in problems if each.fix and each.fix.outdated_code}
    for file in files:
        update_code_file(file)
    if files:
        document.reload_workspace()
    return sorted(files)


class Repair:
    """Applies every certain fix to `state`, without changing the document."""

    def __init__(self, document: Document, checker: Checker) -> None:
        self.state = document.state
        self.count = 0
        self._document, self._checker = document, checker

    def steps(self) -> Iterator[None]:
        """Afterwards the checker's report is that of `state`."""
        for attempt in range(_ROUNDS + 1):
            report = yield from self._checker.steps(self._document, self.state)
            if attempt == _ROUNDS or not (fixes := certain_fixes(report)):
                return
            self.count += sum(map(len, fixes.values()))
            self.state = with_fixes(self.state, fixes)


def with_fixes(state: State, fixes: Mapping[CaseKey | None, list[Fix]]) -> State:
    frame = _fixed(state.frame, fixes.get(None, ()), Margin(state.style))
    cases, margin = state.cases, state.case_margin
    if fixes.keys() - {None}:
        cases = tuple(
            case.holding(_fixed(case.node, fixes[case.key], margin)) if case.key in fixes else case
            for case in cases
        )
    recodes = any(edit.kind == "recode" for fix in fixes.get(None, ()) for edit in fix.edits)
    return replace(state, frame=frame, cases=cases, is_recoded=state.is_recoded or recodes)


def _fixed(node: Node, fixes: Iterable[Fix], margin: Margin) -> Node:
    # The deepest first, and renaming last, so that no edit changes the path of another.
    edits = (edit for fix in fixes for edit in fix.edits if edit.kind != "recode")
    for edit in sorted(edits, key=lambda edit: (-len(edit.path), edit.kind == "rename")):
        node = _edited(node, edit, margin)
    return node


def _edited(node: Node, edit: FixEdit, margin: Margin) -> Node:
    value, parent, key = node.value, edit.path[:-1], str(edit.path[-1])
    if edit.kind == "put":
        return patch(node, set_at(value, edit.path, edit.value), margin)
    if edit.kind == "remove":
        return patch(node, remove_at(value, edit.path), margin)
    if edit.kind == "drop repeats":
        return Node(_within(node, parent, partial(_last_only, key, margin)).text)
    holder = get_at(value, parent)
    if edit.value in holder or key not in holder:  # two misspelt keys had the same correction
        return node
    renamed = {edit.value if name == key else name: item for name, item in holder.items()}
    relabelled = partial(_relabelled, key, edit.value, margin)
    return _within(node, parent, relabelled, set_at(value, parent, renamed))


def _within(node: Node, path: JsonPath, change: Callable[[Parts], Parts], *value: object) -> Node:
    """The node with the object at `path` changed. `value` is its new value, if that is known."""
    parts = node.parts
    assert parts is not None
    if not path:
        return Node(change(parts), *value)
    at = parts.position(path[0])
    assert at is not None
    inner = [get_at(each, path[:1]) for each in value]
    child = _within(parts.children[at], path[1:], change, *inner)
    children = (*parts.children[:at], child, *parts.children[at + 1 :])
    return Node(parts._replace(children=children), *value)


def _relabelled(old: str, new: str, margin: Margin, parts: Parts) -> Parts:
    labels = tuple(
        write(new, margin.style) + label.rpartition('"')[2] if key == old else label
        for key, label in zip(parts.keys, parts.labels, strict=True)
    )
    return parts._replace(labels=labels, keys=tuple(new if k == old else k for k in parts.keys))


def _last_only(key: str, margin: Margin, parts: Parts) -> Parts:
    last = parts.position(key)
    kept = [at for at, each in enumerate(parts.keys) if each != key or at == last]
    return Parts(
        parts.brackets,
        gaps_for(parts, kept, margin),
        tuple(parts.labels[at] for at in kept),
        tuple(parts.keys[at] for at in kept),
        tuple(parts.children[at] for at in kept),
    )
