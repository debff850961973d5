"""`evalset [PATH]`: open the editor."""

import argparse
import os
import sys
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._base.gc_tuning import pause_gc
from evalset._cli.console import OK, STDIN
from evalset._document.document import Document
from evalset._document.transaction import Selection


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path",
        metavar="PATH",
        nargs="?",
        default=".",
        help="a set, or a folder whose sets are listed; by default, this folder",
    )
    parser.add_argument("--case", metavar="NAME_OR_ID", help="open this case; PATH must be a set")
    parser.add_argument(
        "--read-only", action="store_true", help="only view the sets; write no file"
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")


@pause_gc(seconds=1.5)
def run(arguments: argparse.Namespace) -> int:
    if arguments.version:
        # This import is slow, and argparse's own version action would need it at every start.
        from importlib.metadata import version

        print(f"evalset {version('evalset-editor')}")
        return OK
    if arguments.path == STDIN:
        raise EvalSetError("the editor reads keys from standard input, so it needs a file")
    path = Path(arguments.path)
    document = None if os.path.isdir(path) else Document.open(path)
    if arguments.case is not None:
        if document is None:
            raise EvalSetError("--case needs the path of a set, not a folder")
        document.selection = Selection(document.find(arguments.case).key)
    require_terminal()

    from evalset_tui.app import EvalsetApp
    from evalset_tui.files.shutdown import run_safely

    app = EvalsetApp(
        document,
        folder=path.absolute() if document is None else None,
        read_only=arguments.read_only,
        start_in_case=arguments.case is not None,
    )
    return run_safely(app)


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise EvalSetError("the editor needs a terminal; evalset --help lists the other commands")
