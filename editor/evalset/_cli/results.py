"""`evalset results`."""

import argparse
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._cli.console import (
    FOUND_PROBLEMS,
    OK,
    STDIN,
    input_name,
    open_set,
    read_input,
)
from evalset._cli.output import add_output_flag
from evalset._cli.score_table import show_json, show_notes, show_table
from evalset._features.gate.results_file import load_report
from evalset._features.runs.history import RunHistory


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the set that was run")
    parser.add_argument(
        "results",
        metavar="RESULTS",
        help="the file from uipath eval --output-file, or from evalset run --json",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, not a table")
    add_output_flag(parser, "file", "results")


def run(arguments: argparse.Namespace) -> int:
    if arguments.file == arguments.results == STDIN:
        raise EvalSetError("only one of FILE and RESULTS can come from standard input")
    document = open_set(arguments.file)
    report = load_report(read_input(arguments.results), input_name(arguments.results), document)
    results = RunHistory(document.path, document.state).with_previous_scores(report.results)
    report = report.with_results(results)._replace(file=Path(arguments.file).as_posix())
    show_notes(report, is_one_set=True)
    if arguments.json:
        show_json([report], is_one_set=True)
    else:
        show_table(report, is_one_set=True)
    return FOUND_PROBLEMS if report.failures else OK
