"""`evalset demo`."""

import argparse
from pathlib import Path

from evalset._base.errors import EvalSetError, os_errors
from evalset._cli.console import OK, print_message
from evalset._project.demo import copy_demo


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="a new or empty folder")


def run(arguments: argparse.Namespace) -> int:
    folder = arguments.folder
    with os_errors("use it as a folder", folder):
        if folder.exists() and any(folder.iterdir()):
            raise EvalSetError("this folder is not empty; name a new one", file=str(folder))
    copy_demo(folder)
    print_message(f"{folder}: copied the sample project. Go to this folder and run evalset.")
    return OK
