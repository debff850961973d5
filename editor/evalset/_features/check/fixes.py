"""Applies fixes. They work on the text, so a renamed key keeps its value as it was written."""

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
from evalset._json.values import ABSENT, Json, JsonPath, get_at, remove_at, set_at
from evalset._json.write import write
from evalset._project.evaluator_code import update_code_file

_MAX_ROUNDS = 8  # Fixing a misspelt key can reveal more problems below it.


def certain_fixes(report: Report) -> dict[CaseKey | None, list[Fix]]:
    """Collect the edits that need no review, by case.

    A case with a draft is skipped, because a fix could move the value that is being edited.
    """
    drafted = {key for key, _ in report.state.drafts}
    fixes: dict[CaseKey | None, list[Fix]] = {}
    for key, problem in report.problems():
        fix = problem.fix
        if fix and fix.is_certain and fix.outdated_code is None and key not in drafted:
            fixes.setdefault(key, []).append(fix)
    return fixes


def update_code(document: Document, problems: Iterable[Problem]) -> list[Path]:
    """Apply the fixes that update an evaluator's code, and return the files that were written."""
    files = set()
    for problem in problems:
        if problem.fix and problem.fix.outdated_code:
            files.add(problem.fix.outdated_code)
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
        self._document = document
        self._checker = checker

    def steps(self) -> Iterator[None]:
        """Check and fix in rounds. At the end, the checker has the report of `state`."""
        report = yield from self._checker.steps(self._document, self.state)
        for _ in range(_MAX_ROUNDS):
            fixes = certain_fixes(report)
            if not fixes:
                return
            self.count += sum(map(len, fixes.values()))
            self.state = with_fixes(self.state, fixes)
            report = yield from self._checker.steps(self._document, self.state)


def with_fixes(state: State, fixes: Mapping[CaseKey | None, list[Fix]]) -> State:
    """Return the state with the fixes applied. The key None has the fixes of the set itself."""
    set_fixes = fixes.get(None, [])
    frame = _apply_fixes(state.frame, set_fixes, Margin(state.style))
    is_recoded = state.is_recoded or any(edit.kind == "recode" for edit in _edits_of(set_fixes))
    cases = state.cases
    if any(key is not None for key in fixes):
        margin = state.case_margin
        fixed = list(cases)
        for index, case in enumerate(cases):
            if case.key in fixes:
                fixed[index] = case.with_node(_apply_fixes(case.node, fixes[case.key], margin))
        cases = tuple(fixed)
    return replace(state, frame=frame, cases=cases, is_recoded=is_recoded)


def _edits_of(fixes: Iterable[Fix]) -> Iterator[FixEdit]:
    for fix in fixes:
        yield from fix.edits


def _apply_fixes(node: Node, fixes: Iterable[Fix], margin: Margin) -> Node:
    edits = [edit for edit in _edits_of(fixes) if edit.kind != "recode"]
    # Deeper edits come first and renames last, so that no edit changes the path of another.
    edits.sort(key=lambda edit: (-len(edit.path), edit.kind == "rename"))
    for edit in edits:
        node = _apply_edit(node, edit, margin)
    return node


def _apply_edit(node: Node, edit: FixEdit, margin: Margin) -> Node:
    if edit.kind == "put":
        return patch(node, set_at(node.value, edit.path, edit.value), margin)
    if edit.kind == "remove":
        return patch(node, remove_at(node.value, edit.path), margin)
    parent = edit.path[:-1]
    key = str(edit.path[-1])
    if edit.kind == "drop repeats":
        changed = _change_object(node, parent, partial(_keep_last, key, margin))
        return Node(changed.text)
    return _rename_key(node, parent, key, edit.value, margin)


def _rename_key(node: Node, parent: JsonPath, old: str, new: str, margin: Margin) -> Node:
    holder = get_at(node.value, parent)
    if new in holder or old not in holder:  # Two misspelt keys had the same correction.
        return node
    renamed = {new if key == old else key: item for key, item in holder.items()}
    new_value = set_at(node.value, parent, renamed)
    return _change_object(node, parent, partial(_rename_in_parts, old, new, margin), new_value)


def _change_object(
    node: Node, path: JsonPath, change: Callable[[Parts], Parts], new_value: Json = ABSENT
) -> Node:
    """Return `node` with the object at `path` changed. Pass its `new_value` if that is known."""
    parts = node.parts
    assert parts is not None
    if path:
        position = parts.position(path[0])
        assert position is not None
        child_value = ABSENT if new_value is ABSENT else get_at(new_value, path[:1])
        children = list(parts.children)
        children[position] = _change_object(children[position], path[1:], change, child_value)
        parts = parts._replace(children=tuple(children))
    else:
        parts = change(parts)
    return Node(parts) if new_value is ABSENT else Node(parts, new_value)


def _rename_in_parts(old: str, new: str, margin: Margin, parts: Parts) -> Parts:
    """Rename a key, and keep its colon and spacing as they were written."""
    keys = list(parts.keys)
    labels = list(parts.labels)
    for index, key in enumerate(parts.keys):
        if key == old:
            _, _, colon = labels[index].rpartition('"')
            keys[index] = new
            labels[index] = write(new, margin.style) + colon
    return parts._replace(labels=tuple(labels), keys=tuple(keys))


def _keep_last(repeated_key: str, margin: Margin, parts: Parts) -> Parts:
    last = parts.position(repeated_key)
    kept = [index for index, key in enumerate(parts.keys) if key != repeated_key or index == last]
    return Parts(
        brackets=parts.brackets,
        gaps=gaps_for(parts, kept, margin),
        labels=tuple(parts.labels[index] for index in kept),
        keys=tuple(parts.keys[index] for index in kept),
        children=tuple(parts.children[index] for index in kept),
    )
