"""One run of `uipath eval`, on a temporary copy of some cases."""

import atexit
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._document.line_finder import LineFinder
from evalset._document.state import Case
from evalset._features.runs import old_versions, processes
from evalset._features.runs.errors import error_summary, why_not_run
from evalset._features.runs.log import Log
from evalset._features.runs.outcome import Outcome
from evalset._features.runs.output_file import read_output
from evalset._features.runs.results import Results
from evalset._features.runs.runner import (
    check_arguments,
    dotenv_notes,
    find_runner,
    require_project_id,
)
from evalset._features.runs.snapshot import EvaluatorSnapshot, without_skipped
from evalset._features.runs.temporary_set import stage_evaluators, stage_set
from evalset._features.runs.warm import WarmRunner
from evalset._formats.validation import case_problems, header_problems
from evalset._project.workspace import Workspace

POLL_SECONDS = 0.01

_SET, _RESULTS, _LOG, _ACCEPTED = "eval-sets/set.json", "results.json", "log", "accepted"


class Options(NamedTuple):
    entry_point: str
    workers: int = 1
    report: bool = False
    runner_args: Sequence[str] = ()  # passed on as they are, after our own
    evaluators: Collection[str] | None = None  # the ids to keep; None keeps all


class RunError(EvalSetError):
    """The runner started but wrote no results."""


class Run:
    """`with Run(...) as run`: call `poll` until it is true, then `read_results`.

    Leaving the block in any way kills the processes and removes the temporary files.
    """

    def __init__(
        self,
        document: Document,
        cases: Sequence[Case],
        options: Options,
        warm: WarmRunner | None = None,
    ) -> None:
        assert document.path is not None
        self.cases = cases
        self.log = Log()
        self.heading: list[str] = []  # where and how it was started
        self._state, self._path, self._options = document.state, document.path, options
        self._workspace = Workspace(self._path)  # the files as they are now
        self._root = self._workspace.run_folder()
        self._snapshot = EvaluatorSnapshot(self._workspace, self._state.format)
        if options.report:
            require_project_id(self._root)
        self.notes = [] if options.report else dotenv_notes(self._root)
        self._folder: Path | None = None
        self._process: processes.Process | None = None
        self._watchdog: processes.Process | None = None
        self._real_paths: dict[str, str] = {}
        self._warm = warm
        self.is_warm = False  # a process that was waiting has the job
        self._is_verbose = True

    def __enter__(self) -> Self:
        atexit.register(self.close)
        with self._closing_on_error():
            self._runner = find_runner(self._root, report=self._options.report)
            self._stage()
            self._start()
        return self

    def __exit__(self, *error: object) -> None:
        has_started = self._process is not None
        self.close()
        if self._warm and has_started and not self._options.report:
            self._warm.prepare(self._runner)

    def close(self) -> None:
        atexit.unregister(self.close)
        if self._process is not None:
            processes.kill(self._process)
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)
        if self._watchdog is not None:
            processes.kill(self._watchdog)
        self._process = self._folder = self._watchdog = None

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise EvalSetError(f"cannot prepare the run: {error}") from None
            raise

    def _stage(self) -> None:
        options = self._options
        check_arguments(self._runner.command[0], options.entry_point, options.runner_args)
        # Resolved, as the runner may print it: on macOS, the temporary folder is behind a link.
        self._folder = Path(tempfile.mkdtemp(prefix="evalset-run-")).resolve()
        copy, evaluators = self._folder / _SET, self._folder / "evaluators"
        stage_set(self._state, self.cases, copy, options.evaluators)
        stage_evaluators(self._workspace, self._root, evaluators)
        self._real_paths[str(copy)] = str(self._path)
        self._real_paths[str(evaluators)] = str(self._workspace.evaluators_folder)
        if self._runner.version and self._runner.version < old_versions.VERBOSE_SINCE:
            self._do_without_verbose(copy)

    def _do_without_verbose(self, copy: Path) -> None:
        self._is_verbose = False
        self.notes += old_versions.adapt_set(copy)

    def _command(self, folder: Path) -> list[str]:
        options = self._options
        return [
            *self._runner.command,
            *(options.entry_point, str(folder / _SET)),
            *([] if options.report else ["--no-report"]),
            *(["--verbose"] if self._is_verbose else []),
            *("--output-file", str(folder / _RESULTS)),
            *(["--workers", str(options.workers)] if options.workers > 1 else []),
            *options.runner_args,
        ]

    def _start(self) -> None:
        assert self._folder is not None
        runner, folder, command = self._runner, self._folder, self._command(self._folder)
        self.heading = [f"In {self._root}", subprocess.list2cmdline(command), *self.notes]
        if self._watchdog is not None:
            processes.kill(self._watchdog)  # it watches an attempt that has ended
        with open(folder / _LOG, "ab") as log:
            waiting = self._warm and self._warm.take(
                runner, command[1:], folder / _LOG, folder / _ACCEPTED
            )
            self.is_warm = waiting is not None
            try:
                self._process = waiting or processes.start(
                    [*runner.launcher, *command], self._root, runner.environment, log
                )
            except OSError as error:
                raise EvalSetError(
                    f"cannot start it ({error.strerror}); if its Python has moved, recreate the "
                    "environment, for example with: uv sync --reinstall",
                    file=command[0],
                ) from None
        with suppress(OSError):  # the run works without it
            self._watchdog = processes.start_watchdog(self._process.pid, folder)

    def poll(self) -> bool:
        """Bring the log up to date. True once the runner has ended and all of it is read."""
        assert self._process is not None and self._folder is not None
        code = self._process.poll()
        if code is not None:
            processes.kill(self._process)  # leftover children could write to the log forever
        self._read_log(self._folder / _LOG, is_over=code is not None)
        if code is None:
            return False
        with self._closing_on_error():
            if self.is_warm and not (self._folder / _ACCEPTED).exists():
                self._start()  # that process had died, or its imports were out of date
            elif self._is_verbose and old_versions.refused_verbose(code, self.log.lines):
                self._do_without_verbose(self._folder / _SET)
                self._start()
            else:
                return True
        return False

    def _read_log(self, path: Path, *, is_over: bool) -> None:
        try:
            while self.log.follow(path, self._real_paths, is_over=is_over):
                if not is_over:
                    break
        except OSError as error:
            raise RunError(f"cannot read the runner's log: {error.strerror}") from None

    @property
    def progress(self) -> str:
        return f"{min(self.log.finished, len(self.cases)):,}/{len(self.cases):,}"

    def read_results(self) -> Results:
        """Raises `RunError` with the cause if there are none."""
        pairs = list(zip(self.cases, self.read_outcomes(), strict=True))
        results = self._snapshot.results(pairs, self._options.entry_point, self.notes)
        if self._options.report and (warning := self.log.report_warning):
            message = f"reporting to Studio Web failed: {error_summary(warning)}"
            results = results._replace(report_error=message)
        return results

    def read_outcomes(self) -> list[Outcome]:
        """One for each case, with UiPath's own scores, even those that mean nothing."""
        assert self._process is not None and self._folder is not None
        code = self._process.returncode
        data = b""
        with suppress(OSError):
            data = (self._folder / _RESULTS).read_bytes()
        try:
            outcomes = read_output(data, self._snapshot.evaluators).outcomes
        except EvalSetError as error:
            if code or data.strip() in (b"", b"{}"):
                raise self._failure(code) from None
            raise RunError(f"cannot read the runner's results: {error.message}") from None
        # The runner keeps the set's order, also with several workers.
        if [outcome.name for outcome in outcomes] != [case.name for case in self.cases]:
            raise RunError("the runner's results are not for the cases that it was given")
        return list(map(self._with_logged_error, self.cases, outcomes))

    def _with_logged_error(self, case: Case, outcome: Outcome) -> Outcome:
        """The reason for invalid criteria is only in the log. Also drop skipped evaluators."""
        reason = self.log.take_failure(case.name)
        if reason is not None and not self._is_verbose and outcome.status != "error":
            outcome = old_versions.as_crashed(outcome, reason)
        is_unexplained = any(each.value is None and not each.reason for each in outcome.scores)
        if not (outcome.failed and is_unexplained):
            return outcome
        outcome = without_skipped(outcome, case, self._state.format)
        if outcome.status == "error" and reason:
            outcome = outcome._replace(error=f"an evaluator failed: {reason}")
        return outcome

    def _failure(self, code: int) -> RunError:
        printed = "\n".join(self.log.lines)
        if "Invalid evaluation set format" in printed or "could not convert string" in printed:
            state = self._state
            for case in (None, *self.cases):
                value = case.node.peek() if case else state.header
                problems = case_problems(value, state.format) if case else header_problems(value)
                if problems:
                    path, message = problems[0]
                    what = f'case "{case.label}"' if case else "the set"
                    line = LineFinder(state).line(case.key if case else None, path)
                    message = f"UiPath refuses {what}: {message}"
                    return RunError(message, file=str(self._path), line=line)
        cause = None if self._is_verbose else old_versions.why_not_run(printed)
        return RunError(cause or why_not_run(printed, code))
