"""`evalset convert`."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.text import counted
from evalset._cli.console import FOUND_PROBLEMS, OK, STDIN, emit_json, open_set, tell
from evalset._document.converting import Conversion, convert
from evalset._document.document import Document, naming
from evalset._formats.model import FORMATS
from evalset._json.files import UTF8, write_atomically


class Job(NamedTuple):
    name: str
    source: Document
    destination: Path | None  # None: standard output
    conversion: Conversion


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="+", help="a set, or - for standard input")
    parser.add_argument("--to", required=True, choices=FORMATS, help="the format to write")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("-o", "--output", metavar="OUT", help="write here, not to standard output")
    where.add_argument("--in-place", action="store_true", help="replace each file")
    parser.add_argument("--allow-loss", action="store_true", help="go on despite listed losses")
    parser.add_argument("--dry-run", action="store_true", help="report, and write nothing")


def run(arguments: argparse.Namespace) -> int:
    if len(arguments.paths) > 1 and not (arguments.in_place or arguments.dry_run):
        raise EvalSetError("several sets need --in-place")
    if arguments.in_place and STDIN in arguments.paths:
        raise EvalSetError("standard input cannot be converted in place")
    jobs = [_prepare(name, arguments) for name in arguments.paths]
    losses = [(job.name, loss) for job in jobs for loss in job.conversion.losses]
    for name, loss in losses:
        tell(f"{name}:{loss.line}: loss: {loss}")
    if losses and not arguments.allow_loss:
        amount = counted(len(losses), "loss", "losses")
        tell(f"Nothing was written. To accept {amount}, add --allow-loss.")
        return FOUND_PROBLEMS
    for job in jobs:
        _finish(job, arguments)
    return OK


def _prepare(name: str, arguments: argparse.Namespace) -> Job:
    source = open_set(name)
    name = "<stdin>" if name == STDIN else name
    destination = source.path if arguments.in_place else None
    if arguments.output not in (None, STDIN):
        destination = Path(arguments.output)
    with naming(name):
        return Job(name, source, destination, convert(source, arguments.to, destination))


def _finish(job: Job, arguments: argparse.Namespace) -> None:
    state = job.conversion.state
    is_same = state is job.source.state
    cases = counted(len(state.cases), "case")
    if is_same and (arguments.dry_run or (arguments.in_place and job.source.encoding == UTF8)):
        tell(f"{job.name}: already {arguments.to}")
    elif arguments.dry_run:
        tell(f"{job.name}: would convert {cases} to {arguments.to}")
    elif job.destination is None:
        emit_json(state.chunks())
    else:
        unchanged = partial(job.source.require_unchanged, job.destination)
        write_atomically(job.destination, UTF8.encode(state.chunks()), last_check=unchanged)
        tell(f"{job.destination}: wrote {cases} as {arguments.to}")
