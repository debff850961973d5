"""One run of some cases with `uipath eval`, on temporary copies of the set and its evaluators."""

from __future__ import annotations

import atexit
import json
import subprocess
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from evalset._base.errors import EvalSetError
from evalset._base.processes import ProcessTree
from evalset._document.document import Document
from evalset._document.line_finder import LineFinder
from evalset._document.state import CaseKey, DocumentCase
from evalset._features.runs.fingerprints import EvaluatorSnapshot
from evalset._features.runs.results import Results
from evalset._features.runs.runner import (
    WarmRunner,
    check_arguments,
    dotenv_notes,
    find_runner,
    require_project_id,
)
from evalset._features.runs.runner_log import RunnerLog, error_summary, exit_text, why_not_run
from evalset._features.runs.runner_output import (
    Journal,
    RunnerEntry,
    crash_entry,
    parse_results,
    read_output_file,
)
from evalset._features.runs.scoring import score_cases
from evalset._features.runs.staging import (
    REPLAY_ENTRY_POINT,
    Replay,
    RunFolder,
    for_replay,
    with_distinct_ids,
)
from evalset._formats.validation import case_problems, header_problems
from evalset._model.header import evaluator_ids
from evalset._model.messages import Remark
from evalset._project.workspace import Workspace

if TYPE_CHECKING:
    from evalset._features.llm.endpoint import Endpoint
    from evalset._features.llm.translator import Translator

POLL_SECONDS = 0.01
CHILD_SEARCH_SECONDS = 0.5
EXIT_SECONDS = 2.0  # how long a runner may take to exit after it has written its results
REPORT_EXIT_SECONDS = 30.0  # the same, if it may still be sending traces
STARTUP_SECONDS = 60.0  # added to the timeout while no case runs, since imports can be slow

_NO_ANSWERS_NOTE = (
    "This uipath is older than 2.10.2 and records no answers, so they cannot be compared or "
    "adopted; upgrade uipath to get them."
)
_RAN_AS_V1_NOTE = (
    "The set ran as a v1 copy, because uipath before 2.9.5 ignores legacy conversations "
    "and scores them wrongly."
)

_NO_JOURNAL_NOTE = (
    "A 0 from your own evaluator may be an ErrorEvaluationResult: evalset could not follow this "
    "runner. A command under [run] must pass on PYTHONPATH."
)


class RunOptions(NamedTuple):
    entry_point: str
    workers: int = 1
    report: bool = False
    runner_args: Sequence[str] = ()  # passed on as they are, after our own
    evaluators: Collection[str] | None = None  # the ids to keep; None keeps all
    timeout: float | None = None  # seconds for each case
    own_model: Endpoint | None = None  # for judges and simulation; None leaves them to UiPath


class RunError(EvalSetError):
    """The runner started but gave no results."""


class StartMethod(Enum):
    """Ways to start the runner, the quickest first. If one does not work, the next is tried."""

    WARM = auto()  # hand the job to a launcher that is waiting
    LAUNCHER = auto()
    PLAIN = auto()  # the command, as the user would type it


class _RunnerBatch(NamedTuple):
    """Cases for one start of the runner."""

    positions: list[int]  # in `Run.cases`
    workers: int


class _Attempt:
    """One start of the runner, and how far it has come."""

    def __init__(
        self, batch: _RunnerBatch, method: StartMethod, process: ProcessTree, folder: RunFolder
    ) -> None:
        self.batch = batch
        self.method = method
        self.process = process
        self.journal = Journal(folder.journal)
        self._folder = folder
        self._progress: object = None
        self._progress_time = self._last_update = time.monotonic()
        self._next_search = time.monotonic() + CHILD_SEARCH_SECONDS
        self._was_done = False

    @property
    def was_refused(self) -> bool:
        """Whether a launcher ended without taking the job."""
        return self.method is not StartMethod.PLAIN and not self._folder.accepted.exists()

    @property
    def results_size(self) -> int:
        with suppress(OSError):
            return self._folder.results.stat().st_size
        return 0

    def look_for_children(self) -> None:
        """Remember the runner's child processes, so that they can be killed with it.

        That is slow, so it is done only at intervals, and when the last case has finished.
        """
        now = time.monotonic()
        is_done = len(self.journal.finished) == len(self.batch.positions)
        if now >= self._next_search or is_done != self._was_done:
            self.process.remember_descendants()
            self._next_search = now + CHILD_SEARCH_SECONDS
        self._was_done = is_done

    def update_timers(self, *, is_paused: bool) -> None:
        """Stop the timeout while the user's own model is working, which has its own limit."""
        now = time.monotonic()
        elapsed, self._last_update = now - self._last_update, now
        if is_paused:
            self._progress_time += elapsed
            for case_id in self.journal.running:
                self.journal.running[case_id] += elapsed

    def is_overdue(self, options: RunOptions, log: RunnerLog) -> bool:
        """Whether a case is over its time, or the runner does not go on or does not exit."""
        now = time.monotonic()
        progress = (self.results_size, len(self.journal.finished), log.finished)
        if progress != self._progress:
            self._progress = progress
            self._progress_time = now
        idle_seconds = now - self._progress_time
        if self.results_size:
            return idle_seconds > (REPORT_EXIT_SECONDS if options.report else EXIT_SECONDS)
        if options.timeout is None:
            return False
        if self.journal.running:
            return now - min(self.journal.running.values()) > options.timeout
        return idle_seconds > options.timeout + STARTUP_SECONDS


class Run:
    """Use it as `with Run(...) as run`: call `wait`, or `poll` until it is true, then `results`.

    The runner starts once, unless a case hangs or makes the runner crash. Then that case counts as
    crashed, and the runner starts again for those that have not run. Leaving the block in any way
    kills the processes and removes the temporary files.
    """

    def __init__(
        self,
        document: Document,
        cases: Sequence[DocumentCase],
        options: RunOptions,
        warm: WarmRunner | None = None,
        replay: Replay | None = None,
    ) -> None:
        """Plan a run. With `replay`, the runner scores those answers without loading the agent."""
        assert document.path is not None
        self.cases = cases
        self.state = document.state
        self.options = options
        self.log = RunnerLog()
        self.heading: list[str] = []  # where and how the runner was started
        self.notes: list[str] = []
        self.method: StartMethod | None = None  # of the last start
        self._path = document.path
        self._workspace = Workspace(document.path)  # the files as they are now
        self._root = self._workspace.run_folder()
        judge_model = options.own_model.model if options.own_model else ""
        self.snapshot = EvaluatorSnapshot(self._workspace, judge_model)
        self.evaluator_ids = evaluator_ids(self.state.header)
        if options.evaluators is not None:
            self.evaluator_ids = [id for id in self.evaluator_ids if id in options.evaluators]
        self._warm = None if options.own_model else warm  # a waiting runner has no translator
        self._translator: Translator | None = None
        self._servers = ExitStack()
        self._replay = replay
        self._folder: RunFolder | None = None
        self._attempt: _Attempt | None = None
        self._batches: deque[_RunnerBatch] = deque()
        self._is_over = not cases
        self._results_files: list[tuple[_Attempt, bytes]] = []  # slow to read, so read at the end
        self._entries: dict[int, RunnerEntry] = {}  # by position
        self._stopped_cases = 0  # those that hung, or made the runner crash
        self._was_interrupted = False
        if options.report:
            require_project_id(self._root)
        elif replay is None:
            self.notes += dotenv_notes(self._root)

    def __enter__(self) -> Self:
        atexit.register(self.close)
        if self.cases:
            with self._closing_on_error():
                self._prepare()
                self._start_translator()
                all_positions = list(range(len(self.cases)))
                self._start(_RunnerBatch(all_positions, self.options.workers))
        return self

    def __exit__(self, *error: object) -> None:
        has_started = self._attempt is not None
        self.close()
        if self._warm and has_started and not self.options.report:
            self._warm.prepare(self._runner)

    def close(self) -> None:
        atexit.unregister(self.close)
        attempt, self._attempt = self._attempt, None
        folder, self._folder = self._folder, None
        if attempt is not None:
            attempt.process.kill()
        self._servers.close()
        if folder is not None:
            folder.remove()
        if attempt is not None:
            attempt.process.close()

    @property
    def progress(self) -> str:
        finished = self.log.finished + self._stopped_cases
        return f"{min(finished, len(self.cases)):,}/{len(self.cases):,}"

    def wait(self, on_tick: Callable[[], None]) -> None:
        """Wait until the run is over. `on_tick` may raise to stop waiting."""
        while not self.poll():
            on_tick()
            time.sleep(POLL_SECONDS)

    def poll(self) -> bool:
        """Follow the runner's progress. True once every case has run. Raises `RunError`."""
        attempt = self._attempt
        if attempt is None or self._is_over:
            return True
        exit_code = attempt.process.exit_code()
        self._read_progress(attempt, is_over=False)
        attempt.look_for_children()
        attempt.update_timers(
            is_paused=self._translator is not None and self._translator.is_waiting
        )
        if exit_code is None and not attempt.is_overdue(self.options, self.log):
            return False
        attempt.process.kill()  # leftover children could write to the log for ever
        self._read_progress(attempt, is_over=True)
        with self._closing_on_error():
            self._end_attempt(attempt, exit_code)
        return self._is_over

    def entries(self) -> list[RunnerEntry]:
        """What the runner recorded, for each case in order. Raises `RunError`."""
        if self._translator and not self._translator.is_connected:
            raise RunError(
                "the runner did not use your judge model; a command under [run] must start uipath "
                "on this machine, and pass on PYTHONPATH and the EVALSET_ variables"
            )
        while self._results_files:
            self._read_results_file(*self._results_files.pop(0))
        return [self._entries[position] for position in range(len(self.cases))]

    def results(self, percent_scales: Collection[str] = ()) -> Results:
        """Score the run. `percent_scales` are evaluators that are known to score out of 100."""
        entries = list(zip(self.cases, self.entries(), strict=True))
        results = score_cases(
            entries, self.state.format, self.snapshot, self.options.entry_point, percent_scales
        )
        notes = [*self.notes, *self.model_notes(), *results.notes]
        return Results(results.cases, notes, self._report_error())

    def model_notes(self) -> list[str]:
        """Say how the user's own model was used, if it was."""
        return self._translator.notes() if self._translator else []

    # Starting the runner

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise EvalSetError(f"cannot prepare the run: {error}") from None
            raise

    def _prepare(self) -> None:
        options = self.options
        self._runner = find_runner(self._root, report=options.report)
        self._is_verbose = self._runner.may_record_answers
        check_arguments(self._runner.command[0], options.entry_point, options.runner_args)
        self._folder = folder = RunFolder()
        self.log.real_paths = {
            str(folder.set_file): str(self._path),
            str(folder.evaluators): str(self._workspace.evaluators_folder),
        }
        if self._replay is None:
            self._staged = with_distinct_ids(self.state, self.cases)
            folder.write_evaluators(self._workspace.evaluator_files(), self._root)
            return
        self._staged = for_replay(self.cases)
        evaluators = self.snapshot.evaluators
        files = [evaluators[id].path for id in self.evaluator_ids if id in evaluators]
        folder.write_evaluators(files, self._root)
        folder.write_stand_in(self._replay, self._root)
        if not self._replay.uses_project:
            self._runner = self._runner.without_login()

    def _start_translator(self) -> None:
        if self.options.own_model is None:
            return
        from evalset._features.llm.translator import Translator  # it imports pydantic

        self._translator = self._servers.enter_context(Translator(self.options.own_model))
        environment = self._runner.environment | self._translator.variables
        self._runner = self._runner._replace(environment=environment)

    def _start(self, batch: _RunnerBatch, method: StartMethod = StartMethod.WARM) -> None:
        folder = self._folder
        assert folder is not None
        folder.forget_last_start()
        folder.write_set(self.state, self._cases_of(batch), self.evaluator_ids)
        if not self._is_verbose:
            self._add_note(_NO_ANSWERS_NOTE)
            if folder.migrate_legacy_chats():
                self._add_note(_RAN_AS_V1_NOTE)
        command = self._command(folder, batch.workers)
        working_folder = self._root if self._replay is None else folder.path
        self.heading = [f"In {working_folder}", subprocess.list2cmdline(command), *self.notes]

        self.method, process = self._start_process(method, command, working_folder, folder.log)
        earlier_attempt = self._attempt
        self._attempt = _Attempt(batch, self.method, process, folder)
        if self.method is not StartMethod.PLAIN:
            paths = {"folder": working_folder, "log": folder.log, "accepted": folder.accepted}
            job = json.dumps({"arguments": command[1:], **paths}, default=str)
            process.send(job.encode() + b"\n")
        process.guard(folder.path)
        if earlier_attempt is not None:
            earlier_attempt.process.close()

    def _command(self, folder: RunFolder, workers: int) -> list[str]:
        entry_point = self.options.entry_point if self._replay is None else REPLAY_ENTRY_POINT
        command = [*self._runner.command, entry_point, str(folder.set_file)]
        if not self.options.report:
            command.append("--no-report")
        if self._is_verbose:
            command.append("--verbose")
        command += ["--output-file", str(folder.results)]
        if workers > 1:
            command += ["--workers", str(workers)]
        return [*command, *self.options.runner_args]

    def _start_process(
        self, method: StartMethod, command: list[str], working_folder: Path, log_file: Path
    ) -> tuple[StartMethod, ProcessTree]:
        """Start the runner by `method`, or else by the next method that is possible."""
        runner = self._runner
        with open(log_file, "ab") as log:
            if method is StartMethod.WARM and self._warm:
                waiting = self._warm.take(runner)
                if waiting is not None:
                    return StartMethod.WARM, waiting
            try:
                if method is not StartMethod.PLAIN and runner.installation:
                    launcher = runner.launcher_command()
                    return StartMethod.LAUNCHER, ProcessTree(
                        launcher, working_folder, runner.environment, log, subprocess.PIPE
                    )
                environment = runner.plain_environment()
                return StartMethod.PLAIN, ProcessTree(command, working_folder, environment, log)
            except OSError as error:
                raise EvalSetError(
                    f"cannot start it ({error.strerror}); if its Python has moved, recreate the "
                    "environment, for example with: uv sync --reinstall",
                    file=command[0],
                ) from None

    def _cases_of(self, batch: _RunnerBatch) -> list[DocumentCase]:
        return [self._staged[position] for position in batch.positions]

    def _add_note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    # When the runner has ended

    def _read_progress(self, attempt: _Attempt, *, is_over: bool) -> None:
        assert self._folder is not None
        attempt.journal.read_more()
        try:
            if is_over:
                self.log.read_to_end(self._folder.log)
            else:
                self.log.read_more(self._folder.log)
        except OSError as error:
            raise RunError(f"cannot read the runner's log: {error.strerror}") from None

    def _end_attempt(self, attempt: _Attempt, exit_code: int | None) -> None:
        """Start the runner again if needed. `exit_code` is None if it had to be killed."""
        assert self._folder is not None
        if exit_code is not None and attempt.was_refused:
            was_warm = attempt.method is StartMethod.WARM
            self._start(attempt.batch, StartMethod.LAUNCHER if was_warm else StartMethod.PLAIN)
            return
        data = self._folder.results.read_bytes() if attempt.results_size else b""
        has_results = data.strip() not in (b"", b"{}")  # uipath writes {} if it cannot start
        if has_results:
            self._results_files.append((attempt, data))
        elif exit_code and self._is_verbose and self.log.refused_verbose:
            self._is_verbose = False
            self._batches.appendleft(attempt.batch)
        else:
            self._keep_finished_cases(attempt, exit_code)
        if self._batches:
            self._start(self._batches.popleft(), attempt.method)
        else:
            self._is_over = True

    def _read_results_file(self, attempt: _Attempt, data: bytes) -> None:
        try:
            entries = read_output_file(parse_results(data)).entries
        except EvalSetError as error:
            raise RunError(f"cannot read the runner's results: {error.message}") from None
        # The runner keeps the set's order, also with several workers.
        cases = self._cases_of(attempt.batch)
        if [entry.name for entry in entries] != [case.name for case in cases]:
            raise RunError("the runner's results are not for the cases that it was given")
        for position, case, entry in zip(attempt.batch.positions, cases, entries, strict=True):
            self._keep(position, attempt.journal.with_types(case.id.lower(), entry))
        if not attempt.journal.finished and any(map(self._has_custom_zero, entries)):
            self._add_note(_NO_JOURNAL_NOTE)

    def _has_custom_zero(self, entry: RunnerEntry) -> bool:
        """Whether an evaluator with the project's own code gave 0."""
        zeros = {row.evaluator for row in entry.rows if row.number == 0 and not row.is_placeholder}
        return not zeros.isdisjoint(self.snapshot.with_code)

    def _keep(self, position: int, entry: RunnerEntry) -> None:
        self._entries[position] = entry._replace(logged_failure=self.log.take_failure(entry.name))

    def _keep_finished_cases(self, attempt: _Attempt, exit_code: int | None) -> None:
        """After a stop without results, keep the journal's finished cases, and queue the others."""
        journal = attempt.journal
        running = []
        not_started = []
        for position in attempt.batch.positions:
            case_id = self._staged[position].id.lower()
            if case_id in journal.finished:
                self._keep(position, journal.entry(case_id))
            elif case_id in journal.running:
                running.append(position)
            else:
                not_started.append(position)
        is_timeout = exit_code is None and not attempt.results_size
        if not running:  # so no case caused the stop
            if not is_timeout:
                raise self._failure(exit_code or 0)
            if not_started:
                raise self._stall_error()

        self._was_interrupted = True
        if not_started:
            self._batches.append(_RunnerBatch(not_started, attempt.batch.workers))
        if len(running) > 1:  # one blocking case stalls the others, so try each on its own
            self._batches.appendleft(_RunnerBatch(running, workers=1))
        elif running and is_timeout:
            seconds = self.options.timeout
            self._count_as_crashed(running[0], f"timed out after {seconds:g} s (--timeout)")
        elif running:
            ending = exit_text(exit_code or 0)
            self._count_as_crashed(running[0], f"the runner {ending} during this case")

    def _count_as_crashed(self, position: int, error: str) -> None:
        self._entries[position] = crash_entry(self.cases[position].name, error, self.evaluator_ids)
        self._stopped_cases += 1

    def _stall_error(self) -> RunError:
        seconds = (self.options.timeout or 0) + STARTUP_SECONDS
        return RunError(
            f"timed out: the runner made no progress for {seconds:g} s (--timeout); "
            "the agent may hang while it is imported"
        )

    def _failure(self, exit_code: int) -> RunError:
        refusal = self._find_refused_part() if self.log.refused_set else None
        return refusal or RunError(why_not_run(self.log.text, exit_code))

    def _find_refused_part(self) -> RunError | None:
        """Find the case and line that UiPath refuses. The runner's own message names neither."""
        problems = header_problems(self.state.header)
        if problems:
            return self._refusal("the set", key=None, problem=problems[0])
        for case in self.cases:
            problems = case_problems(case.node.peek(), self.state.format)
            if problems:
                return self._refusal(f'case "{case.label}"', case.key, problems[0])
        return None

    def _refusal(self, part: str, key: CaseKey | None, problem: Remark) -> RunError:
        line = LineFinder(self.state).line(key, problem.path)
        message = f"UiPath refuses {part}: {problem.message}"
        return RunError(message, file=str(self._path), line=line)

    def _report_error(self) -> str:
        if not self.options.report:
            return ""
        if self.log.report_warning:
            return f"reporting to Studio Web failed: {error_summary(self.log.report_warning)}"
        if self._was_interrupted:
            return "the report in Studio Web is incomplete, because the runner was stopped"
        return ""
