"""`evalset apply`."""

import argparse

from evalset._base.errors import errors_in
from evalset._base.text import quoted_list
from evalset._cli.console import OK, input_name, print_message, read_input
from evalset._cli.edited_sets import add_dry_run_flag, open_set_to_edit, save_and_report
from evalset._cli.progress import show_progress
from evalset._features.case_yaml.apply import plan_changes
from evalset._features.case_yaml.syntax import decode_yaml


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="cases as YAML, as export --as yaml writes them, or - for standard input",
    )
    parser.add_argument("--to", metavar="SET", required=True, help="the set to change")
    add_dry_run_flag(parser, "file", "to")


def run(arguments: argparse.Namespace) -> int:
    document = open_set_to_edit(arguments.to)
    name = input_name(arguments.file)
    with errors_in(name), show_progress():
        changes = plan_changes(document, decode_yaml(read_input(arguments.file)))
    with document.edit("Apply YAML") as transaction:
        changes.apply(transaction)
    save_and_report(document, dry_run=arguments.dry_run)
    if changes.with_updated_facts:
        cases = quoted_list(case.label for case in changes.with_updated_facts)
        print_message(
            f"{name}: note: the key facts of {cases} follow the new answer, and this file has the"
            " old ones; export again before the next edit"
        )
    return OK
