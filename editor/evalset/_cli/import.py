"""`evalset import`."""

import argparse
import os
from pathlib import Path

from evalset._base.errors import EvalSetError, errors_in
from evalset._base.text import pluralize
from evalset._cli.console import OK, STDIN, STDIN_NAME, print_message, read_stdin
from evalset._cli.new import FORMAT_HELP, deliver
from evalset._document.document import Document
from evalset._document.new_set import new_set
from evalset._features.importers.batches import append, prepare
from evalset._features.importers.chat import Source
from evalset._features.importers.sources import read_file, read_source
from evalset._model.messages import FORMATS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        metavar="SOURCE",
        nargs="+",
        help="OpenAI, Anthropic or UiPath messages, User:/Agent: text, a CSV or another set; "
        "- for standard input",
    )
    parser.add_argument(
        "--into", metavar="FILE", required=True, help="the set to add to; created if it is missing"
    )
    parser.add_argument("--each-turn", action="store_true", help="make a case of every user turn")
    parser.add_argument(
        "--encoding", metavar="NAME", type=_codec, help="such as cp1252; by default it is guessed"
    )
    parser.add_argument("--format", choices=FORMATS, help=f"the format {FORMAT_HELP}")


def run(arguments: argparse.Namespace) -> int:
    if arguments.sources.count(STDIN) > 1:
        raise EvalSetError("standard input can be read only once")
    path = None if arguments.into == STDIN else Path(arguments.into)
    is_new = path is None or not os.path.lexists(path)
    target = new_set(path, arguments.format) if path is None or is_new else Document.open(path)
    if arguments.format not in (None, target.format):
        advice = "leave out --format, or convert it first"
        raise target.error(f"it is a {target.format} set, and importing does not convert; {advice}")
    sources = [_read(name, arguments.encoding) for name in arguments.sources]
    batches = prepare(sources, target, each_turn=arguments.each_turn)
    with target.edit("Import") as transaction:
        append(transaction, batches)
    added = sum(len(batch.cases) for batch in batches)
    for source, cases, notes in batches:
        print_message(f"{source.name}: {pluralize(len(cases), 'case')} from {source.kind}")
        for note in notes:
            print_message(f"{source.name}:{note.line}: note: {note}")
    if is_new:
        deliver(target)
    else:
        target.save()
    print_message(
        f"{path or '<stdout>'}: added {pluralize(added, 'case')}; it has {len(target.cases):,} now"
    )
    return OK


def _codec(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise argparse.ArgumentTypeError(f'"{name}" is not the name of an encoding') from None
    return name


def _read(name: str, encoding: str | None) -> Source:
    if name != STDIN:
        return read_file(Path(name), encoding)
    with errors_in(STDIN_NAME):
        return read_source(read_stdin(), STDIN_NAME, encoding)
