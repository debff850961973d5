"""`evalset convert`."""

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from evalset._base.atomic_write import (
    Replacement,
    replace_together,
    require_writable,
    write_atomically,
)
from evalset._base.encoding import UTF8
from evalset._base.errors import EvalSetError, errors_in
from evalset._base.files import check_size
from evalset._base.progress import progress_in
from evalset._base.text import pluralize
from evalset._cli.console import (
    FAILED,
    FOUND_PROBLEMS,
    OK,
    STDIN,
    STDIN_NAME,
    emit_json,
    open_set,
    print_error,
    print_message,
)
from evalset._cli.progress import Progress
from evalset._document.discovery import find_sets
from evalset._document.document import Document
from evalset._document.set_conversion import Conversion, convert_set, overrides_warning
from evalset._json.spool import Spool
from evalset._json.tree import Node
from evalset._model.messages import FORMATS

_LOW_CODE = "this is a low-code agent's set, and Studio Web keeps those in the legacy format"


class Job(NamedTuple):
    name: str
    source: Document
    destination: Path | None  # None: standard output
    conversion: Conversion

    @property
    def changes_format(self) -> bool:
        return self.conversion.state is not self.source.state

    @property
    def changes_bytes(self) -> bool:
        return self.changes_format or self.source.encoding != UTF8

    def replacement(self, path: Path) -> Replacement:
        chunks = UTF8.encode(self.conversion.state.chunks())
        return Replacement(path, chunks, partial(self.source.require_unchanged, path))


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", metavar="PATH", nargs="+", help="a set, a folder of sets, or - for standard input"
    )
    parser.add_argument("--to", required=True, choices=FORMATS, help="the format to write")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("-o", "--output", metavar="OUT", help="write here, not to standard output")
    where.add_argument("--in-place", action="store_true", help="replace every file, or none")
    parser.add_argument("--allow-loss", action="store_true", help="accept the listed losses")
    parser.add_argument("--dry-run", action="store_true", help="report, and write nothing")


def run(arguments: argparse.Namespace) -> int:
    is_many = len(arguments.paths) > 1 or any(map(_is_folder, arguments.paths))
    if is_many and (arguments.output or not (arguments.in_place or arguments.dry_run)):
        raise EvalSetError("a folder, or several sets, need --in-place or --dry-run")
    if arguments.in_place and STDIN in arguments.paths:
        raise EvalSetError("standard input cannot be converted in place")
    with closing(Spool()) as spool:
        jobs, errors = _prepare_all(arguments, spool)
        for error in errors:
            print_error(error)
        losses = _print_losses(jobs, arguments)
        if arguments.dry_run:
            _print_outcomes(jobs, arguments)
        if errors:
            if is_many and jobs:
                amount = pluralize(len(errors), "file")
                print_message(f"Nothing was written: {amount} cannot be converted.")
            return FAILED
        if losses and not arguments.allow_loss:
            amount = pluralize(losses, "loss", "losses")
            print_message(f"Nothing was written. To accept {amount}, add --allow-loss.")
            return FOUND_PROBLEMS
        if not arguments.dry_run:
            _write(jobs, arguments)
            _print_outcomes([job for job in jobs if job.destination], arguments)
    return OK


def _is_folder(name: str) -> bool:
    return name != STDIN and os.path.isdir(name)


def _sources(names: Sequence[str]) -> Iterator[tuple[str, Document] | EvalSetError]:
    for name in names:
        if not _is_folder(name):
            try:
                yield STDIN_NAME if name == STDIN else name, open_set(name)
            except EvalSetError as error:
                yield error
            continue
        found = None
        for found in find_sets(Path(name)):
            if found.document:
                yield str(found.path), found.document
            elif found.error:
                yield found.error
        if found is None:
            yield EvalSetError("there is no evaluation set below this folder", file=name)


def _prepare_all(
    arguments: argparse.Namespace, spool: Spool
) -> tuple[list[Job], list[EvalSetError]]:
    jobs: dict[str, Job] = {}  # by real path: a link and its file are one set
    errors, progress = [], Progress()
    with progress.shown():
        for source in _sources(arguments.paths):
            if isinstance(source, EvalSetError):
                errors.append(source)
            elif (file := os.path.realpath(source[0])) not in jobs:
                try:
                    jobs[file] = _prepare(*source, arguments, progress, spool)
                except EvalSetError as error:
                    errors.append(error)
    return list(jobs.values()), errors


def _prepare(
    name: str, source: Document, arguments: argparse.Namespace, progress: Progress, spool: Spool
) -> Job:
    destination = source.path if arguments.in_place else None
    if arguments.output not in (None, STDIN):
        destination = Path(arguments.output)
    size = 0

    def keep(text: str) -> Node:
        nonlocal size
        size += len(text) if text.isascii() else len(text.encode())
        return spool.keep(text)

    with errors_in(name), progress_in(name):
        job = Job(name, source, destination, convert_set(source, arguments.to, destination, keep))
    try:
        check_size(size)
    except EvalSetError as error:
        message = f"evalset could not open the result: {error.message}"
        if arguments.in_place:
            raise EvalSetError(f"{message}; write it elsewhere with -o", file=name) from None
        progress.clear()
        print_message(f"{name}: warning: {message}")
    if destination and arguments.in_place and job.changes_bytes:
        require_writable(destination)
    return job


def _print_losses(jobs: Sequence[Job], arguments: argparse.Namespace) -> int:
    for job in jobs:
        if job.changes_format and arguments.to == "v1":
            agent = job.source.workspace.agent()
            if agent and agent.is_low_code:
                print_message(f"{job.name}: warning: {_LOW_CODE}")
            if warning := overrides_warning(job.source.state):
                print_message(f"{job.name}: warning: {warning}")
        for loss in job.conversion.losses:
            print_message(f"{job.name}:{loss.line}: loss: {loss}")
    return sum(len(job.conversion.losses) for job in jobs)


def _write(jobs: Sequence[Job], arguments: argparse.Namespace) -> None:
    if arguments.in_place:
        replace_together([job.replacement(Path(job.name)) for job in jobs if job.changes_bytes])
    elif (destination := jobs[0].destination) is None:
        emit_json(jobs[0].conversion.state.chunks())
    else:
        _, chunks, unchanged = jobs[0].replacement(destination)
        write_atomically(destination, chunks, last_check=unchanged)


def _print_outcomes(jobs: Sequence[Job], arguments: argparse.Namespace) -> None:
    for job in jobs:
        cases = pluralize(len(job.source.cases), "case")
        if not job.changes_bytes and (arguments.dry_run or arguments.in_place):
            print_message(f"{job.name}: already {arguments.to}")
        elif not arguments.dry_run:
            print_message(f"{job.destination}: wrote {cases} as {arguments.to}")
        elif job.changes_format:
            print_message(f"{job.name}: would convert {cases} to {arguments.to}")
        else:
            print_message(f"{job.name}: already {arguments.to}; would be written as plain UTF-8")
