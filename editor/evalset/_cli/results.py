"""`evalset results`."""

import argparse
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._base.files import read_bytes
from evalset._cli.console import FOUND_PROBLEMS, OK, STDIN, STDIN_NAME, open_set, read_stdin
from evalset._cli.score_table import show_results
from evalset._features.runs.history import with_previous
from evalset._features.runs.results_reader import load_results


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the set that was run")
    parser.add_argument("results", metavar="RESULTS", help="what uipath eval --output-file wrote")
    parser.add_argument("--json", action="store_true", help="print JSON, not a table")


def run(arguments: argparse.Namespace) -> int:
    if arguments.file == arguments.results == STDIN:
        raise EvalSetError("only one of FILE and RESULTS can come from standard input")
    document = open_set(arguments.file)
    if arguments.results == STDIN:
        results = load_results(read_stdin(), STDIN_NAME, document)
    else:
        results = load_results(read_bytes(Path(arguments.results)), arguments.results, document)
    results = with_previous(results, document.path, document.state)
    show_results(results, document, as_json=arguments.json)
    failed = results.mean is None or any(result.outcome.failed for result in results.cases)
    return FOUND_PROBLEMS if failed else OK
