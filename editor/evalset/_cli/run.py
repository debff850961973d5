"""`evalset run`."""

import argparse
import sys
import time
from contextlib import suppress
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._base.signals import ENDING_SIGNALS, handle_signals
from evalset._base.text import pluralize
from evalset._cli.console import FOUND_PROBLEMS, OK, STDIN, print_error, print_message
from evalset._cli.score_table import show_results
from evalset._document.document import Document
from evalset._features.runs.outcome import score_text
from evalset._features.runs.results import Results
from evalset._features.runs.run import POLL_SECONDS, Options, Run, RunError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a set inside its agent's project")
    add("--case", metavar="NAME_OR_ID", action="append", help="run only this case; repeatable")
    add("--entrypoint", metavar="NAME", help="needed if the project has several")
    add("--min-score", metavar="N", type=_score, help="exit 1 if the set scores under N of 100")
    add("--workers", metavar="N", type=_count, default=1, help="run N cases at a time")
    add("--report", action="store_true", help="report the run to Studio Web")
    add("--json", action="store_true", help="print JSON, not a table")


def _score(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 100:
            return float(text)
    raise argparse.ArgumentTypeError("it must be a number from 0 to 100")


def _count(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text)):
        raise argparse.ArgumentTypeError("it must be a whole number, 1 or more")
    return int(text)


def run(arguments: argparse.Namespace) -> int:
    if arguments.file == STDIN:
        raise EvalSetError("a run needs the set's path, to find its agent and evaluators")
    document = Document.open(Path(arguments.file))
    wanted = {document.find(name).key for name in arguments.case or ()}
    cases = [case for case in document.cases if case.key in wanted or not wanted]
    if 0 < (low := arguments.min_score or 0) <= 1:  # UiPath writes v1 scores as 0 to 1
        print_message(f"note: scores are 0 to 100; for {low:.0%}, give --min-score {low * 100:g}")
    results = Results([], [])
    if cases:
        entry_point = arguments.entrypoint or _only_entry_point(document)
        options = Options(entry_point, arguments.workers, arguments.report)
        # Only record signals: an exception just after the runner starts would leave it running.
        caught: list[int] = []
        recording = handle_signals(ENDING_SIGNALS, caught.append, unless_ignored=True)
        with recording, Run(document, cases, options) as running:
            if not _wait(running, caught):
                return 128 + caught[0]
            try:
                results = running.results()
            except RunError as error:
                print_error(error)
                return FOUND_PROBLEMS
    show_results(results, document, as_json=arguments.json)
    failures = list(filter(None, (results.report_error, _failure(results, arguments.min_score))))
    for failure in failures:
        print_message(f"{arguments.file}: {failure}")
    return FOUND_PROBLEMS if failures else OK


def _only_entry_point(document: Document) -> str:
    names = document.workspace.entry_points(document.state.header)
    if len(names) == 1:
        return names[0]
    if names:
        raise EvalSetError(f"choose an entry point with --entrypoint: {', '.join(names)}")
    raise EvalSetError(
        "found no entry point in a uipath.json or langgraph.json above this set; "
        "move it into its agent's project, or give --entrypoint",
        file=str(document.path),
    )


def _wait(running: Run, caught: list[int]) -> bool:
    """False if a signal came first."""
    shown = ""
    while not caught and not running.poll():
        if sys.stderr.isatty() and (text := f"Running {running.progress}") != shown:
            shown = text
            print(shown, end="\r", file=sys.stderr, flush=True)
        time.sleep(POLL_SECONDS)
    if shown and not caught:
        print(" " * len(shown), end="\r", file=sys.stderr, flush=True)
    return not caught


def _failure(results: Results, min_score: float | None) -> str | None:
    if failed := sum(result.outcome.failed for result in results.cases):
        return f"{pluralize(failed, 'case')} crashed or could not be scored"
    if results.mean is None:
        return "nothing was scored" if results.cases else "nothing ran: the set has no cases"
    if min_score is None:
        return None
    if incomplete := sum(result.outcome.is_incomplete for result in results.cases):
        count = pluralize(incomplete, "case")
        return f"--min-score is not met: the mean leaves out {count} that could not be scored"
    if round(results.mean, 8) < min_score:
        shown = score_text(results.mean)
        mean = shown if float(shown) < min_score else f"{results.mean:.8g}"
        return f"the mean, {mean}, is under --min-score {min_score:g}"
    return None
