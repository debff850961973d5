"""`evalset diff`."""

import argparse
import os
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._cli.console import (
    FOUND_PROBLEMS,
    OK,
    STDIN,
    emit_styled,
    open_set,
    print_json,
    print_message,
    wants_colour,
)
from evalset._cli.output import add_output_flag
from evalset._document.document import Document
from evalset._features.diff.files import FileVersions, versions_on_disk
from evalset._features.diff.report import as_json, ignored_note, report, scope_note
from evalset._features.diff.sets import SetDiff, compare_sets


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s A B [--json] [-o OUT]\n       %(prog)s PATH --rev REV [--json] [-o OUT]"
    )
    parser.add_argument("first", metavar="A", help="the earlier set, or - for standard input")
    parser.add_argument("second", metavar="B", nargs="?", help="the later set")
    parser.add_argument(
        "--rev",
        metavar="REV",
        help="compare the set PATH with its version at this git branch, tag or commit",
    )
    parser.add_argument("--json", action="store_true", help="print the differences as JSON")
    add_output_flag(parser, "first", "second")


def run(arguments: argparse.Namespace) -> int:
    before, after, files = _open_versions(arguments.first, arguments.second, arguments.rev)
    diff = compare_sets(before.state, after.state, _side_with_project(before, after))
    diff = files.with_changes(diff, after.encoding)
    if arguments.json:
        print_json(as_json(diff))
    else:
        emit_styled(report(diff, colour=wants_colour()))
    if diff.ignored:
        print_message(f"note: {ignored_note(diff)}")
    if not arguments.json:
        print_message(f"{_verdict(diff)} {scope_note(diff.why_skipped)}")
    return OK if diff.is_same else FOUND_PROBLEMS


def _side_with_project(before: Document, after: Document) -> Document:
    """Choose the set whose evaluators and agent are used. The other may be outside a project."""
    if after.evaluators:
        return after
    if after.workspace.agent() and not before.evaluators:
        return after
    return before


def _verdict(diff: SetDiff) -> str:
    if diff.is_same:
        return "No difference."
    sentences = []
    if diff.changed_evaluators:
        sentences.append(f"{pluralize(len(diff.changed_evaluators), 'evaluator file')} changed.")
    if diff.changed_rows:
        sentences.append("The set's own keys changed.")
    return " ".join([*sentences, f"Cases: {diff.tally()}."])


def _open_versions(
    first: str, second: str | None, revision: str | None
) -> tuple[Document, Document, FileVersions]:
    has_both = second is not None and revision is not None
    has_neither = second is None and revision is None
    if has_both or has_neither:
        raise EvalSetError("give two sets, or one set and --rev")
    for name in (first, second):
        if name and os.path.isdir(name):
            raise EvalSetError("this is a folder; use evalset review for a folder", file=name)
    if second is not None:
        if first == second == STDIN:
            raise EvalSetError("only one of the sets can be standard input")
        before, after = open_set(first), open_set(second)
        return before, after, versions_on_disk(before, after)
    if first == STDIN:
        raise EvalSetError("--rev needs a file, not standard input")

    from evalset._features.diff.history import GitHistory

    after = open_set(first)
    before, files, old_path = GitHistory(str(revision), cached_sets={}).earlier(Path(first), after)
    if old_path:
        print_message(f"note: in {revision}, this file is {old_path}")
    return before, after, files
