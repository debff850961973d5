"""`evalset convert`."""

import argparse
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from evalset._base.atomic_write import require_writable, write_atomically
from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize
from evalset._cli.console import (
    FAILED,
    FOUND_PROBLEMS,
    OK,
    STDIN,
    emit_json,
    print_error,
    print_message,
)
from evalset._cli.progress import show_progress
from evalset._cli.set_paths import is_folder, sets_at
from evalset._document.conversion_plan import ConversionPlan, plan_conversion, write_in_place
from evalset._document.document import Document
from evalset._json.spool import Spool
from evalset._model.messages import FORMATS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", metavar="PATH", nargs="+", help="a set, a folder of sets, or - for standard input"
    )
    parser.add_argument("--to", required=True, choices=FORMATS, help="the format to write")
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="write to the file OUT, not to standard output; only for one set",
    )
    where.add_argument(
        "--in-place",
        action="store_true",
        help="replace the files; if one fails, none is changed; not with -o",
    )
    parser.add_argument(
        "--allow-loss",
        action="store_true",
        help="convert even if the other format cannot hold everything; each loss is listed",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="show what would happen, and write nothing"
    )


def run(arguments: argparse.Namespace) -> int:
    is_many = len(arguments.paths) > 1 or any(map(is_folder, arguments.paths))
    has_one_output = arguments.output or not (arguments.in_place or arguments.dry_run)
    if is_many and has_one_output:
        raise EvalSetError("a folder, or several sets, need --in-place or --dry-run")
    if arguments.in_place and STDIN in arguments.paths:
        raise EvalSetError("standard input cannot be converted in place")
    with closing(Spool()) as spool:
        plans, errors = _prepare_all(arguments, spool)
        for error in errors:
            print_error(error)
        loss_count = _print_losses(plans)
        if arguments.dry_run:
            _print_outcomes(plans, arguments)
        if errors:
            if is_many and plans:
                amount = pluralize(len(errors), "file")
                print_message(f"Nothing was written: {amount} cannot be converted.")
            return FAILED
        if loss_count and not arguments.allow_loss:
            amount = pluralize(loss_count, "loss", "losses")
            print_message(f"Nothing was written. To accept {amount}, add --allow-loss.")
            return FOUND_PROBLEMS
        if not arguments.dry_run:
            _write(plans, arguments)
            _print_outcomes([plan for plan in plans if plan.destination], arguments)
    return OK


def _sources(names: Sequence[str]) -> Iterator[tuple[str, Document | EvalSetError]]:
    for name in names:
        try:
            yield from sets_at(name)
        except EvalSetError as error:
            yield name, error


def _prepare_all(
    arguments: argparse.Namespace, spool: Spool
) -> tuple[list[ConversionPlan], list[EvalSetError]]:
    plans: dict[str, ConversionPlan] = {}  # by real path, so that a linked set is converted once
    errors = []
    with show_progress(in_logs=True):
        for name, source in _sources(arguments.paths):
            if isinstance(source, EvalSetError):
                errors.append(source)
                continue
            real_path = os.path.realpath(name)
            if real_path in plans:
                continue
            try:
                plans[real_path] = _prepare(name, source, arguments, spool)
            except EvalSetError as error:
                errors.append(error)
    return list(plans.values()), errors


def _prepare(
    name: str, source: Document, arguments: argparse.Namespace, spool: Spool
) -> ConversionPlan:
    destination = source.path if arguments.in_place else None
    if arguments.output not in (None, STDIN):
        destination = Path(arguments.output)
    plan = plan_conversion(name, source, arguments.to, destination, spool.keep)
    if arguments.in_place:
        plan.require_replaceable()
    elif plan.size_error:
        print_message(f"{name}: warning: {plan.size_error}")
    elif arguments.dry_run and not arguments.output and source.path and plan.changes_bytes:
        try:
            require_writable(source.path)
        except EvalSetError as error:
            print_message(f"{name}: warning: --in-place {error.message}")
    return plan


def _print_losses(plans: Sequence[ConversionPlan]) -> int:
    """Print the warnings and the losses, and return the number of losses."""
    for plan in plans:
        for warning in plan.warnings:
            print_message(f"{plan.name}: warning: {warning}")
        for loss in plan.conversion.losses:
            print_message(f"{plan.name}:{loss.line}: loss: {loss}")
    return sum(len(plan.conversion.losses) for plan in plans)


def _write(plans: Sequence[ConversionPlan], arguments: argparse.Namespace) -> None:
    if arguments.in_place:
        write_in_place(plans)
    elif plans[0].destination is None:
        emit_json(plans[0].conversion.state.chunks())
    else:
        path, chunks, require_unchanged = plans[0].replacement()
        write_atomically(path, chunks, last_check=require_unchanged)


def _print_outcomes(plans: Sequence[ConversionPlan], arguments: argparse.Namespace) -> None:
    for plan in plans:
        cases = pluralize(len(plan.source.cases), "case")
        if not plan.changes_bytes and (arguments.dry_run or arguments.in_place):
            print_message(f"{plan.name}: already {arguments.to}")
        elif not arguments.dry_run:
            print_message(f"{plan.destination}: wrote {cases} as {arguments.to}")
        elif plan.changes_format:
            print_message(f"{plan.name}: would convert {cases} to {arguments.to}")
        else:
            print_message(f"{plan.name}: already {arguments.to}; would be written as plain UTF-8")
