"""`evalset guide`."""

import argparse
from pathlib import Path

from evalset._cli.console import OK, emit
from evalset._cli.output import add_output_flag


def configure(parser: argparse.ArgumentParser) -> None:
    add_output_flag(parser)


def run(arguments: argparse.Namespace) -> int:
    # A wheel has the page inside the package, and a checkout has it among the docs.
    package = Path(__file__).parents[1]
    page = package / "_guide.md"
    if not page.is_file():
        page = package.parents[1] / "docs" / "scripting.md"
    emit([page.read_text("utf-8")])
    return OK
