"""`evalset rename-tool`."""

import argparse
from difflib import get_close_matches

from evalset._base.errors import EvalSetError
from evalset._base.text import one_line, quoted, quoted_list
from evalset._cli.console import OK, STDIN, emit_styled, print_message
from evalset._cli.edited_sets import NEEDS_A_FILE, add_dry_run_flag, save_and_report
from evalset._cli.progress import show_progress
from evalset._cli.set_paths import open_all_sets
from evalset._document.document import Document
from evalset._features.bulk.project_sets import edit_sets, require_savable
from evalset._features.bulk.rename_tool import (
    find_renames_in,
    settings_notes_in,
    tool_named,
    used_tools,
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="the tool's name, with spaces or underscores")
    parser.add_argument("new", metavar="NEW", help="its new name, as the agent shows it")
    parser.add_argument("paths", metavar="PATH", nargs="+", help="a set, or a folder of sets")
    add_dry_run_flag(parser, "paths")


def run(arguments: argparse.Namespace) -> int:
    if STDIN in arguments.paths:
        raise EvalSetError(NEEDS_A_FILE)
    old, new = arguments.old.strip(), arguments.new.strip()
    documents = open_all_sets(arguments.paths)
    with show_progress():
        changes = find_renames_in(documents, old, new)
        if not changes and not any(tool_named(document, old) for document in documents):
            raise EvalSetError(_unknown_tool_message(documents, old))
        edited = edit_sets(documents, changes)
    if not arguments.dry_run:
        require_savable(edited)

    for document in edited:
        emit_styled([[(one_line(str(document.path)), "bold")]])
        save_and_report(document, dry_run=arguments.dry_run)
    if not edited:
        print_message("no change: the tool has that name everywhere already")
        return OK
    for note in settings_notes_in(documents, old):
        print_message(f"note: {note}")
    return OK


def _unknown_tool_message(documents: list[Document], name: str) -> str:
    names: set[str] = set()
    for document in documents:
        names.update(tool.name for tool in used_tools(document.state, document.workspace.agent()))
    message = f"no case names the tool {quoted(name)}"
    meant = get_close_matches(name, names, n=1)
    if meant:
        return f"{message}; did you mean {quoted(meant[0])}?"
    return f"{message}; they name {quoted_list(sorted(names), most=10) or 'no tool'}"
