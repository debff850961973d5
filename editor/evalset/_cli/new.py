"""`evalset new`."""

import argparse
import os
from pathlib import Path

from evalset._base.working_folder import short_path
from evalset._cli.console import OK, STDIN, emit_json, print_message
from evalset._document.document import Document
from evalset._document.new_set import (
    EvaluatorSuggestion,
    evaluators_text,
    new_set,
    require_new,
    save_new,
    suggest_evaluators,
    usual_format,
)
from evalset._features.evaluators.starter import create_starter
from evalset._model.messages import FORMATS
from evalset._project.workspace import Workspace

FORMAT_HELP = "the format of a new set; by default, legacy in a low-code project, and v1 elsewhere"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="a file that does not exist yet, or - for standard output"
    )
    parser.add_argument("--format", choices=FORMATS, help=FORMAT_HELP)
    parser.add_argument(
        "--with-evaluators",
        action="store_true",
        help="also create and attach an evaluator that needs no LLM and no login",
    )


def run(arguments: argparse.Namespace) -> int:
    path = None if arguments.file == STDIN else Path(arguments.file)
    format = arguments.format or usual_format(path)
    if path is not None:
        require_new(path)  # before any evaluator is written
    if arguments.with_evaluators:
        evaluator, files = create_starter(Workspace(path))
        for file in files:
            print_message(f"{short_path(Path(os.path.abspath(file)))}: written")
        suggestion = EvaluatorSuggestion([evaluator])
    else:
        suggestion = suggest_evaluators(path, format)
    write_new_set(new_set(path, format, suggestion.default_ids), suggestion.sibling)
    if arguments.with_evaluators and evaluator.is_same_answer:
        print_message(
            f'"{evaluator.name}" needs the same words every time. If the agent is a language '
            f'model, use Key facts: evalset attach "{path}" --evaluator key-facts'
        )
    return OK


def write_new_set(document: Document, sibling: Path | None = None) -> None:
    """Write a new set to its file, or to standard output if it has none."""
    if document.path is None:
        emit_json(document.chunks())
    else:
        save_new(document)
    name = document.path or "<stdout>"
    print_message(f"{name}: made a {document.format} set. {evaluators_text(document, sibling)}")
    workspace = document.workspace
    if document.path and not document.context.evaluator_ids and workspace.agent():
        suggested = short_path(workspace.sets_folder() / "NAME.json")
        print_message(f"For a set that can be scored: evalset new {suggested} --with-evaluators")
