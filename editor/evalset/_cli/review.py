"""`evalset review`."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._cli.console import FAILED, FOUND_PROBLEMS, OK, STDIN, emit, print_message
from evalset._cli.output import add_output_flag
from evalset._cli.progress import show_progress
from evalset._document.document import Document
from evalset._features.diff.review import Baseline, ReviewedSet, collect_sets
from evalset._features.diff.summary import summary
from evalset._features.diff.weakenings import WeakeningKind, all_weakenings
from evalset._features.gate.baseline_review import baseline_weakenings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path",
        metavar="PATH",
        nargs="?",
        default=".",
        help="a set, or a folder of sets; by default, this folder",
    )
    parser.add_argument(
        "--rev",
        metavar="REV",
        default="HEAD",
        help="the git branch, tag or commit to compare with; by default, HEAD",
    )
    add_output_flag(
        parser,
        "path",
        help="write a Markdown summary to the file OUT, and open no screen; without a "
        "terminal, the summary is printed",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.path == STDIN:
        raise EvalSetError("a review needs a file or a folder in a git repository")
    path = Path(arguments.path)
    baseline = Baseline(kind="git", revision=arguments.rev)
    opens_screen = not arguments.output_file and sys.stdin.isatty() and sys.stdout.isatty()
    if opens_screen:
        path = path.absolute()  # git can delete the working folder while the screen is open
    folder = path if os.path.isdir(path) else None
    with show_progress(in_logs=True):
        document = None if folder else Document.open(path)
        sets = collect_sets(baseline, folder, document)
    if not sets:
        raise EvalSetError("no evaluation set was found below this folder", file=str(path))
    if not opens_screen or not any(each.document for each in sets):
        return _print_summary(sets, baseline, folder)

    from evalset_tui.app import review_app
    from evalset_tui.files.shutdown import run_safely

    return run_safely(review_app(sets, baseline, folder))


def _print_summary(sets: Sequence[ReviewedSet], baseline: Baseline, folder: Path | None) -> int:
    weakenings = all_weakenings(sets, baseline, baseline_weakenings(sets, baseline, folder))
    emit([summary(sets, baseline, weakenings)])
    errors = [each.remark for each in sets if each.diff is None]
    errors += [each.detail for each in weakenings.get(WeakeningKind.UNREADABLE, ())]
    for error in errors:
        print_message(f"evalset: error: {error}")
    if errors:
        return FAILED
    if weakenings or not all(each.is_same for each in sets):
        return FOUND_PROBLEMS
    return OK
