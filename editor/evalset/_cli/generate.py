"""`evalset generate`."""

import argparse
import asyncio
from collections.abc import Callable
from pathlib import Path

from evalset._base.atomic_write import require_writable
from evalset._base.errors import EvalSetError
from evalset._base.progress import report
from evalset._base.signals import defer_signals
from evalset._base.text import one_line, pluralize
from evalset._cli.console import (
    FOUND_PROBLEMS,
    OK,
    emit,
    emit_json,
    print_json,
    print_message,
)
from evalset._cli.output import add_output_flag
from evalset._cli.progress import show_progress
from evalset._document.document import Document
from evalset._features.generate.batch import GenerationBatch
from evalset._features.generate.plan import MAX_COUNT, parse_count
from evalset._features.llm.endpoint import find_endpoint

_SIGNAL_CHECK_SECONDS = 0.1


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="the set to add to")
    parser.add_argument(
        "--count",
        metavar="N",
        type=_parse_count_flag,
        help=f"how many cases, up to {MAX_COUNT}; the default fills the set up to 30 cases "
        "(5 are added to a set that has 30 already, and 4 with --like)",
    )
    parser.add_argument(
        "--about", metavar="TEXT", default="", help="what the cases should cover, in your own words"
    )
    parser.add_argument(
        "--like", metavar="CASE", help="write variations of the case with this name or id"
    )
    parser.add_argument(
        "--model",
        metavar="NAME",
        default="",
        help="the model to ask; by default, the one in your settings or environment",
    )
    parser.add_argument(
        "--base-url",
        metavar="URL",
        default="",
        help="the OpenAI-compatible server to ask; an API key is sent only if it is set up for"
        " this URL",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="print the first request and its URL; send nothing"
    )
    add_output_flag(parser, "file", needs_dry_run=True)


def run(arguments: argparse.Namespace) -> int:
    document = Document.open(arguments.file)
    like = None if arguments.like is None else document.find(arguments.like)
    root = document.workspace.run_folder()
    endpoint = find_endpoint(root, base_url=arguments.base_url, model=arguments.model)
    with show_progress():
        batch = GenerationBatch(document, endpoint, like=like)
    batch.plan(arguments.count or batch.usual_count, arguments.about)
    details = [
        *endpoint.describe(),
        ("Sends", batch.describe_contents()),
        ("Plan", batch.describe_plan()),
    ]
    lines = [f"{label + ':':<8}{one_line(text)}" for label, text in details]
    if arguments.dry_run:
        emit(f"{line}\n" for line in (*lines, "", "Nothing was sent. The first request would be:"))
        print_json(batch.first_request())
        return OK
    require_writable(arguments.file)  # before any token is spent
    for line in lines:
        print_message(line)
    with defer_signals() as stop_if_signalled:
        try:
            with show_progress(in_logs=True):
                asyncio.run(_write_cases(batch, stop_if_signalled))
        finally:  # also after ctrl+c, or another signal
            _save_drafts(batch, document, arguments.file)
    return OK if batch.drafts else FOUND_PROBLEMS


def _parse_count_flag(text: str) -> int:
    try:
        return parse_count(text)
    except EvalSetError as error:
        raise argparse.ArgumentTypeError(error.message) from None


def _report_progress(batch: GenerationBatch) -> None:
    total = len(batch.goals)
    report(f"Writing case {min(batch.finished + 1, total)} of {total}")


async def _write_cases(batch: GenerationBatch, stop_if_signalled: Callable[[], None]) -> None:
    _report_progress(batch)
    writing = asyncio.create_task(batch.run(lambda: _report_progress(batch)))
    while not writing.done():
        stop_if_signalled()
        await asyncio.wait([writing], timeout=_SIGNAL_CHECK_SECONDS)
    writing.result()  # This raises the task's error, if it had one.


def _save_drafts(batch: GenerationBatch, opened: Document, path: Path) -> None:
    """Save the drafts, and only then print them. Printing fails if the terminal was closed."""
    drafts = batch.drafts
    if not drafts:
        _print_drafts(batch)
        print_message(f"{path}: no usable case, so nothing was changed")
        return
    try:
        document = Document.open(path)  # again, because it may have been edited meanwhile
        batch.builder.append(document, drafts)
        document.save()
    except EvalSetError as error:  # The drafts were paid for, so they must not be lost.
        batch.builder.append(opened, drafts)
        emit_json(opened.chunks())
        error.message += "; the set with the new cases went to standard output instead"
        raise
    finally:
        _print_drafts(batch)
    added = pluralize(len(batch.goals), "case")
    if len(drafts) < len(batch.goals):
        added = f"{len(drafts)} of {added}"
    print_message(
        f"{path}: added {added}; it has {len(document.cases):,} now. "
        "A model wrote the expected answers, so review them."
    )


def _print_drafts(batch: GenerationBatch) -> None:
    for draft in batch.drafts:
        print_message(f"+ {draft.name} ({draft.goal.label})")
        for warning in draft.warnings:
            print_message(f"  warning: {warning.message} [{warning.code}]")
    for problem, times in batch.refused.items():
        print_message(f"note: dropped {pluralize(times, 'reply', 'replies')}: {problem}")
    print_message(f"Used {batch.client.usage}")
    if batch.failure:
        severity = "warning" if batch.drafts else "error"
        print_message(f"evalset: {severity}: {batch.failure}")
