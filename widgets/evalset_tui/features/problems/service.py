"""Checks the set in the background, and marks what it finds on cases, rows and the header."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.settings import load_settings
from evalset._base.styled import Span
from evalset._base.text import pluralize
from evalset._document.state import CaseKey, DocumentCase, DraftKey
from evalset._json.values import JsonPath
from evalset._model.case_view import topic_of
from evalset._model.keys import RESPONSE_KEY, is_response_list
from evalset_tui.editing.open_turn import turn_being_typed
from evalset_tui.shell.rows import FIRST_TAB, RowNote
from evalset_tui.shell.session import Session
from evalset_tui.ui.styles import SIGNS

if TYPE_CHECKING:
    from evalset._features.check.checker import Checker, Report
    from evalset._features.check.problem import Problem

_MAX_CASE_NOTES = 100
_MAX_SET_NOTES = 2  # on each tab: they are shown above every case
_TAB_BY_TOPIC = {"simulation": "simulation", "criteria": "evaluators", "details": "details"}
_MIN_WIDTH_FOR_HINT = 100
_SLOW_IMPORTS = (
    "pydantic_core",
    "annotated_types",
    "pydantic.config",
    "pydantic.types",
    "pydantic.fields",
    "pydantic.type_adapter",
    "evalset._formats.shapes",
    "evalset._formats.runtime_shapes",
    "evalset._features.check.checker",
)


def run_all_steps(steps: Iterator[object]) -> None:
    for _ in steps:
        pass


def row_path(problem: Problem) -> JsonPath:
    """Return the path of the row that shows the problem.

    The list of expected messages has no row, so the button at its end stands for it.
    """
    return ("+expected",) if is_response_list(problem.path) else problem.path


def tab_of(problem: Problem) -> str:
    """Return the tab that shows a problem which has no row of its own."""
    if problem.file:
        return "evaluators"
    if not problem.path or _is_in_chat(problem.path):
        return FIRST_TAB
    topic = topic_of(problem.path[0]) or ""
    return _TAB_BY_TOPIC.get(topic, FIRST_TAB)


def describe(problem: Problem) -> str:
    place = f"{problem.file.name}:{problem.line}: " if problem.file else ""
    return f"{place}{problem.message} [{problem.code}]"


class ProblemVisit(NamedTuple):
    """A problem that the user jumped to, and the selection just after the jump."""

    problem: Problem
    selection: object


class ProblemService:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.report: Report | None = None
        self.last_visit: ProblemVisit | None = None
        self._checker: Checker | None = None
        self._checked_inputs: tuple[object, ...] = ()  # the inputs that the report is about
        self._is_busy = True  # until the first frame is painted
        self._note_cache: dict[tuple[CaseKey | None, bool], list[RowNote]] = {}
        self._edited_fields: set[DraftKey] = set()  # the fields typed in since the last report
        session.notes.append(self._notes)
        session.badges.append(self._badge)
        session.statuses.append(self._status)
        session.watchers.append(self._watch)
        session.start("check", self._check_when_idle)

    @property
    def checker(self) -> Checker:
        if self._checker is None:
            from evalset._features.check.checker import Checker, ignored_codes

            try:
                ignored = ignored_codes(load_settings())
            except EvalSetError as error:
                ignored = ()
                self._session.say(str(error), "error")
            self._checker = Checker(ignored)
        return self._checker

    async def current(self) -> Report:
        """Return a report on the set as it is now, for commands that cannot use a stale one."""
        while self._checked_inputs != self._inputs():
            steps = self._steps(self.checker)
            await self._session.app.jobs.run("Checking", partial(run_all_steps, steps))
        assert self.report is not None
        return self.report

    def key(self, action_id: str) -> str:
        """Name the key that an action has in the outline.

        The key for an open field would be wrong in a note, which stays after the field closes.
        """
        return self._session.key(action_id, "outline")

    def fix_hint(self, problem: Problem, separator: str) -> str:
        if problem.fix is None or self._session.document.read_only:
            return ""
        return f"{separator}{self.key('fix')}: {problem.fix.title}"

    def _inputs(self) -> tuple[object, ...]:
        document = self._session.document
        return document.state, document.encoding, document.workspace

    @property
    def _is_typing(self) -> bool:
        """Whether a field or a form is open. Text that is still being typed is not judged yet."""
        return self._session.field is not None or self._session.app.screen.is_modal

    def _watch(self) -> None:
        if self._is_busy or self._checked_inputs == self._inputs() or self._is_typing:
            return
        self._is_busy = True
        self._session.start("check", self._check_when_idle)

    async def _check_when_idle(self) -> None:
        if self._checker is None:
            await self._session.app.painted()
            await self._session.app.jobs.when_idle(_import_checker())
        # Before the first report, the screen looks as if nothing was found.
        found_before = self.report.problems_by_case if self.report else {None: []}
        await self._session.app.jobs.when_idle(self._steps_unless_typing())
        self._is_busy = False
        if self.report and self.report.problems_by_case != found_before:
            self._session.refresh()
        self._watch()

    def _steps_unless_typing(self) -> Iterator[None]:
        # A set without edits has no half-typed text, so it is checked even if a field is open.
        if not (self._is_typing and self._session.document.dirty):
            yield from self._steps(self.checker)

    def _steps(self, checker: Checker) -> Iterator[None]:
        document = self._session.document
        inputs = self._inputs()
        if inputs == self._checked_inputs:
            return
        report = yield from checker.steps(document, document.state)
        # A command may have checked a newer state while this run was paused.
        if self._checked_inputs != self._inputs():
            self.report = report
            self._checked_inputs = inputs
            self._note_cache = {}
            self._edited_fields.clear()

    def _problems_of(self, key: CaseKey | None) -> list[Problem]:
        return self.report.problems_by_case.get(key, []) if self.report else []

    def _notes(self, case: DocumentCase | None) -> list[RowNote]:
        """Return the notes on a case or, for None, on the set."""
        if case and turn_being_typed(self._session):
            return []  # its messages are moving, so the notes would be beside the wrong ones
        key = case.key if case else None
        in_chat = self._session.document.selection.tab == FIRST_TAB
        if (key, in_chat) not in self._note_cache:
            self._note_cache[key, in_chat] = self._make_notes(key, in_chat)
        notes = self._note_cache[key, in_chat]

        opened = self._session.field
        if opened is None:
            return notes
        if opened.was_typed_in:
            self._edited_fields.add(opened.field.draft_key(self._session.document))
        # A note on text that has changed since the report may no longer be true.
        for edited_key, edited_path in self._edited_fields:
            if edited_key == key:
                notes = [note for note in notes if note.path[: len(edited_path)] != edited_path]
        return notes

    def _make_notes(self, key: CaseKey | None, in_chat: bool) -> list[RowNote]:
        found = self._problems_of(key)
        if key is not None and not in_chat:
            found = [problem for problem in found if not _is_in_chat(problem.path)]
        by_tab: dict[str, list[Problem]] = {}
        for problem in sorted(found, key=lambda problem: problem.severity):
            by_tab.setdefault(tab_of(problem), []).append(problem)
        notes: list[RowNote] = []
        for tab, problems in by_tab.items():
            notes += self._tab_notes(key, tab, problems)
        return notes

    def _tab_notes(self, key: CaseKey | None, tab: str, found: list[Problem]) -> Iterator[RowNote]:
        limit = _MAX_SET_NOTES if key is None else _MAX_CASE_NOTES
        for problem in found[:limit]:
            prefix = "In the set: " if key is None and not problem.file else ""
            text = prefix + describe(problem) + self.fix_hint(problem, separator="\n")
            yield RowNote(row_path(problem), text, problem.severity, tab)
        if len(found) > limit:
            more = pluralize(len(found) - limit, "more problem")
            yield RowNote((), f"{more}: {self.key('next_problem')} shows them", "muted", tab)

    def _badge(self, case: DocumentCase) -> Span | None:
        found = self._problems_of(case.key)
        if not found:
            return None
        has_error = any(problem.severity == "error" for problem in found[:_MAX_CASE_NOTES])
        severity = "error" if has_error else "warning"
        return SIGNS[severity].strip(), severity

    def _status(self) -> Span | None:
        report = self.report
        if report is None or not (report.errors or report.warnings):
            return None
        amounts = []
        if report.errors:
            amounts.append(pluralize(report.errors, "error"))
        if report.warnings:
            amounts.append(pluralize(report.warnings, "warning"))
        text = ", ".join(amounts)
        if self._session.app.size.width >= _MIN_WIDTH_FOR_HINT:
            text += f" ({self.key('next_problem')} shows)"
        style = "error" if report.errors else "warning"
        return text, style


def _is_in_chat(path: JsonPath) -> bool:
    if not path:
        return False
    return topic_of(path[0]) in ("conversation", "inputs") or RESPONSE_KEY in path


def _import_checker() -> Iterator[None]:
    """Import one module in each step. Importing all at once would delay a key press."""
    for module in _SLOW_IMPORTS:
        import_module(module)
        yield
