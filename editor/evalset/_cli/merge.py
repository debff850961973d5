"""`evalset merge`: a git merge driver."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError
from evalset._base.files import read_bytes
from evalset._base.text import pluralize
from evalset._cli.console import FOUND_PROBLEMS, OK, STDIN, open_set, print_message
from evalset._document.document import Document
from evalset._features.gate.baseline_file import BaselineFile, looks_like_baseline, read_baseline
from evalset._features.gate.baseline_merge import merge_baselines
from evalset._features.merge.sets import merge_sets


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "base",
        metavar="BASE",
        help="the version before both changes (%%O in git), or an empty file",
    )
    parser.add_argument(
        "ours", metavar="OURS", help="our version (%%A in git); the result replaces it"
    )
    parser.add_argument("theirs", metavar="THEIRS", help="their version (%%B in git)")


def run(arguments: argparse.Namespace) -> int:
    if arguments.ours == STDIN:
        raise EvalSetError("OURS must be a file: the result is written over it")
    # If both sides added the file, git passes an empty file as the base.
    is_base_empty = arguments.base != STDIN and not read_bytes(Path(arguments.base)).strip()
    with _errors_in_version("our side"):
        is_baseline = looks_like_baseline(read_bytes(Path(arguments.ours)))
    if is_baseline:
        return _merge_baselines(arguments, is_base_empty=is_base_empty)
    base = None if is_base_empty else _open(arguments.base, "the base").state
    ours = _open(arguments.ours, "our side")
    theirs = _open(arguments.theirs, "their side")
    text, conflicts = merge_sets(base, ours.state, theirs.state)
    path = Path(arguments.ours)
    chunks = ours.encoding.encode([text])
    write_atomically(path, chunks, last_check=lambda: ours.require_unchanged(path))
    for conflict in conflicts:
        print_message(f"conflict: {conflict}")
    if not conflicts:
        return OK
    summary = f"{pluralize(len(conflicts), 'conflict')}."
    if any(conflict.copy for conflict in conflicts):
        summary += ' Keep what is right, then delete or rename each case named "... (theirs)".'
    print_message(summary)
    return FOUND_PROBLEMS


def _merge_baselines(arguments: argparse.Namespace, *, is_base_empty: bool) -> int:
    base = [] if is_base_empty else _read_baseline(arguments.base, "the base").sets
    ours = _read_baseline(arguments.ours, "our side")
    theirs = _read_baseline(arguments.theirs, "their side")
    sets, conflicts = merge_baselines(base, ours.sets, theirs.sets)
    write_atomically(Path(arguments.ours), [ours.encode(sets)])
    for conflict in conflicts:
        print_message(f"conflict: {conflict}")
    if not conflicts:
        return OK
    print_message(
        f"{pluralize(len(conflicts), 'conflict')} in the baseline. After merging the sets, use "
        "evalset run with --update-baseline, and --case NAME to score a kept line again."
    )
    return FOUND_PROBLEMS


def _open(name: str, role: str) -> Document:
    with _errors_in_version(role):
        return open_set(name)


def _read_baseline(name: str, role: str) -> BaselineFile:
    with _errors_in_version(role):
        return read_baseline(Path(name))


@contextmanager
def _errors_in_version(role: str) -> Iterator[None]:
    """Say which version an error is in, since git's temporary names do not."""
    try:
        yield
    except EvalSetError as error:
        error.message += f" (in {role}; nothing was merged)"
        raise
