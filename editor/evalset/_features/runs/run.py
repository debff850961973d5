"""One run of `uipath eval`, on a temporary copy of some cases."""

import atexit
import re
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from evalset._base.errors import EvalSetError
from evalset._document.document import Document
from evalset._document.line_finder import LineFinder
from evalset._document.state import Case
from evalset._features.runs import runner
from evalset._features.runs.last_scores import save_last_scores, with_previous
from evalset._features.runs.log import Log
from evalset._features.runs.outcome import Outcome, error_summary, why_not_run
from evalset._features.runs.output_file import read_output
from evalset._features.runs.results import Results
from evalset._features.runs.results_reader import EvaluatorSnapshot, without_skipped
from evalset._features.runs.runner import (
    dotenv_notes,
    environment,
    find_command,
    require_project_id,
)
from evalset._features.runs.temporary_set import stage_evaluators, stage_set
from evalset._formats.validation import case_problems, header_problems
from evalset._project.workspace import Workspace

POLL_SECONDS = 0.1

_CMD_METACHARACTERS = re.compile(r'[&|<>^%!"\r\n]')


class Options(NamedTuple):
    entry_point: str
    workers: int = 1
    report: bool = False
    runner_args: Sequence[str] = ()  # passed on as they are, after our own
    evaluators: Collection[str] | None = None  # the ids to keep; None keeps all


class RunError(EvalSetError):
    """The runner started but wrote no results."""


class Run:
    """`with Run(...) as run`: call `poll` until it is true, then `results`.

    Leaving the block in any way kills the processes and removes the temporary files.
    """

    def __init__(self, document: Document, cases: Sequence[Case], options: Options) -> None:
        assert document.path is not None
        self.cases = cases
        self.log = Log()
        self.heading: list[str] = []  # where and how it was started
        self._state, self._path, self._options = document.state, document.path, options
        self._workspace = Workspace(self._path)  # the files as they are now
        self._root = self._workspace.run_folder()
        self._snapshot = EvaluatorSnapshot(self._workspace)
        if options.report:
            require_project_id(self._root)
        self.notes = [] if options.report else dotenv_notes(self._root)
        self._folder: Path | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._real_paths: dict[str, str] = {}

    def __enter__(self) -> Self:
        atexit.register(self.close)
        try:
            self._start()
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise EvalSetError(f"cannot prepare the run: {error}") from None
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        atexit.unregister(self.close)
        if self._process is not None:
            runner.kill(self._process)
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)
        if self._watchdog is not None:
            with self._watchdog:  # closes its pipe afterwards, which would trigger it
                runner.kill(self._watchdog)
        self._process = self._folder = self._watchdog = None

    def _start(self) -> None:
        command, options = find_command(self._root), self._options
        _check_arguments(command[0], options)
        self._folder = folder = Path(tempfile.mkdtemp(prefix="evalset-run-")).absolute()
        copy, evaluators = folder / "eval-sets" / "set.json", folder / "evaluators"
        stage_set(self._state, self.cases, copy, options.evaluators)
        stage_evaluators(self._workspace, self._root, evaluators)
        self._real_paths[str(copy)] = str(self._path)
        self._real_paths[str(evaluators)] = str(self._workspace.evaluators_folder)
        command += [options.entry_point, str(copy), *([] if options.report else ["--no-report"])]
        command += ["--verbose", "--output-file", str(folder / "results.json")]
        command += ["--workers", str(options.workers)] if options.workers > 1 else []
        command += options.runner_args
        self.heading = [f"In {self._root}", subprocess.list2cmdline(command), *self.notes]
        try:
            variables = environment(options.report)
            self._process = runner.start(command, self._root, variables, folder / "log")
        except OSError as error:
            raise EvalSetError(
                f"cannot start it ({error.strerror}); if its Python has moved, recreate the "
                "environment, for example with: uv sync --reinstall",
                file=command[0],
            ) from None
        with suppress(OSError):  # the run works without it
            self._watchdog = runner.start_watchdog(self._process.pid, folder)

    def poll(self) -> bool:
        """Bring the log up to date. True once the runner has ended and all of it is read."""
        assert self._process is not None and self._folder is not None
        is_over = self._process.poll() is not None
        if is_over:
            runner.kill(self._process)  # leftover children could write to the log forever
        try:
            while self.log.follow(self._folder / "log", self._real_paths, is_over=is_over):
                if not is_over:
                    break
        except OSError as error:
            raise RunError(f"cannot read the runner's log: {error.strerror}") from None
        return is_over

    @property
    def progress(self) -> str:
        return f"{min(self.log.finished, len(self.cases)):,}/{len(self.cases):,}"

    def results(self) -> Results:
        """Raises `RunError` with the cause if there are none."""
        assert self._process is not None and self._folder is not None
        code = self._process.returncode
        data = b""
        with suppress(OSError):
            data = (self._folder / "results.json").read_bytes()
        try:
            outcomes = read_output(data, self._snapshot.evaluators).outcomes
        except EvalSetError as error:
            if code or data.strip() in (b"", b"{}"):
                raise self._failure(code) from None
            raise RunError(f"cannot read the runner's results: {error.message}") from None
        # The runner keeps the set's order, also with several workers.
        if [outcome.name for outcome in outcomes] != [case.name for case in self.cases]:
            raise RunError("the runner's results are not for the cases that it was given")
        outcomes = list(map(self._with_logged_error, self.cases, outcomes))
        pairs = zip(self.cases, outcomes, strict=True)
        results = self._snapshot.results(pairs, self._options.entry_point, self.notes)
        if self._options.report and (warning := self.log.report_warning):
            message = f"reporting to Studio Web failed: {error_summary(warning)}"
            results = results._replace(report_error=message)
        results = with_previous(results, self._path, self._state)
        save_last_scores(results, self._path, self._state)
        return results

    def _with_logged_error(self, case: Case, outcome: Outcome) -> Outcome:
        """The reason for invalid criteria is only in the log. Also drop skipped evaluators."""
        is_unexplained = any(each.value is None and not each.reason for each in outcome.scores)
        if not (outcome.failed and is_unexplained):
            return outcome
        outcome = without_skipped(outcome, case, self._state.format)
        printed = self.log.failures.get(case.name.rstrip())
        reason = "\n".join(printed.popleft()).strip() if printed else ""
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
                for path, message in problems:
                    what = f'case "{case.label}"' if case else "the set"
                    line = LineFinder(state).line(case.key if case else None, path)
                    message = f"UiPath refuses {what}: {message}"
                    return RunError(message, file=str(self._path), line=line)
        return RunError(why_not_run(printed, code))


def _check_arguments(program: str, options: Options) -> None:
    # Windows passes a batch file's arguments through cmd.exe, even if they are quoted.
    is_batch = program.lower().endswith((".cmd", ".bat"))

    def is_safe(text: str) -> bool:
        return text.isprintable() and not (is_batch and _CMD_METACHARACTERS.search(text))

    if options.entry_point.startswith("-") or not is_safe(options.entry_point):
        message = f'"{options.entry_point}" cannot be passed as an entry point; rename it'
        raise EvalSetError(message)
    for argument in options.runner_args:
        if not is_safe(argument):
            banned = 'control characters and & | < > ^ % ! "' if is_batch else "control characters"
            raise EvalSetError(f'"{argument}" cannot be passed to {program}; remove {banned}')
