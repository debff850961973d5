"""`evalset adopt`."""

import argparse

from evalset._cli.console import FOUND_PROBLEMS, OK, print_message
from evalset._cli.edited_sets import add_dry_run_flag, open_set_to_edit, save_and_report
from evalset._cli.progress import show_progress
from evalset._features.runs.adoption import plan_adoptions
from evalset._features.runs.history import RunHistory


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="SET", help="a set that evalset has run on this computer")
    parser.add_argument(
        "--case",
        metavar="NAME_OR_ID",
        action="append",
        help="adopt only this case's answer; repeat the option for more",
    )
    add_dry_run_flag(parser, "file")


def run(arguments: argparse.Namespace) -> int:
    document = open_set_to_edit(arguments.file)
    cases = document.find_all(arguments.case)
    history = RunHistory(document.path, document.state)
    with show_progress():
        results = {key: last.result for key, last in history.last_results().items()}
        plan = plan_adoptions(document, cases, results)
    problem = history.recent_problem()
    if problem:  # Otherwise an older answer would be adopted in place of the last one.
        raise document.error(f"the last run cannot be read ({problem}); run the set again")
    if not results:
        raise document.error("there are no answers to adopt; run it with evalset run first")

    with document.edit("Adopt") as transaction:
        transaction.set_values(plan.values)
    save_and_report(document, dry_run=arguments.dry_run)
    for note in (*plan.losses, *plan.left_out):
        print_message(f"{document.path}: note: {note}")
    return FOUND_PROBLEMS if plan.left_out else OK
