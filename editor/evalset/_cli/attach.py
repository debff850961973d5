"""`evalset attach`."""

import argparse
import os
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from evalset._base.atomic_write import require_writable
from evalset._base.errors import EvalSetError
from evalset._base.text import pluralize, quoted, quoted_list
from evalset._base.working_folder import short_path
from evalset._cli.console import OK, STDIN, print_message
from evalset._cli.progress import show_progress
from evalset._cli.set_paths import open_all_sets
from evalset._document.document import Document
from evalset._document.state import DocumentCase
from evalset._features.evaluators.attach import AttachPlan, plan_attach
from evalset._features.evaluators.starter import (
    create_starter,
    folder_for_new_evaluator,
    restore_code,
    why_facts_need_v1,
)
from evalset._model.evaluator_kinds import KEY_FACTS, OWN_KINDS
from evalset._model.evaluators import Evaluator


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", metavar="SET", nargs="+", help="a set, or a folder of sets")
    parser.add_argument(
        "--evaluator",
        metavar="ID",
        required=True,
        help="the id in an evaluator's file; key-facts and same-answer are created if missing",
    )


def run(arguments: argparse.Namespace) -> int:
    if STDIN in arguments.paths:
        raise EvalSetError("attaching changes a set's file, so it cannot read standard input")
    documents = open_all_sets(arguments.paths)
    # Check every set before anything is written.
    for document in documents:
        _require_attachable(document, arguments.evaluator)
    for document in documents:
        evaluator = _write_missing_files(document, arguments.evaluator)
        was_attached = evaluator.id in document.context.evaluator_ids
        with show_progress():
            plan = plan_attach(document, evaluator)
            with document.edit(f"Attach {evaluator.name}") as transaction:
                plan.apply(transaction)
        if document.dirty:
            document.save()
        for line in _report_lines(document, evaluator, plan, was_attached):
            print_message(f"{document.path}: {line}")
    return OK


def _require_attachable(document: Document, evaluator_id: str) -> None:
    assert document.path is not None
    require_writable(document.path)
    evaluator = document.evaluators.get(evaluator_id)
    kind = evaluator.kind if evaluator else OWN_KINDS.get(evaluator_id)
    if evaluator is None and kind is None:
        raise document.error(_unknown_evaluator_message(document, evaluator_id))

    migrate_command = f'evalset convert "{document.path}" --to v1 --in-place'
    if kind is KEY_FACTS and not document.traits.has_criteria:
        explanation = why_facts_need_v1(document.workspace)
        raise document.error(f"{explanation} To migrate it: {migrate_command}")
    if evaluator is None:
        folder_for_new_evaluator(document.workspace)  # It raises if there is no such folder.
        return
    reason = evaluator.why_unusable(document.format)
    if reason:
        is_usable_in_v1 = not evaluator.why_unusable("v1")
        advice = f"; to migrate it: {migrate_command}" if is_usable_in_v1 else ""
        raise document.error(f"{quoted(evaluator.name)} cannot be attached: {reason}{advice}")


def _unknown_evaluator_message(document: Document, evaluator_id: str) -> str:
    ids = list(document.evaluators)
    ids += [own_id for own_id in OWN_KINDS if own_id not in document.evaluators]
    meant = []
    for evaluator in document.evaluators.values():
        if evaluator_id in (evaluator.name, evaluator.path.name, evaluator.path.stem):
            meant.append(evaluator.id)
    if not meant:
        meant = get_close_matches(evaluator_id.lower(), ids, n=1)
    advice = f"did you mean {quoted(meant[0])}?" if meant else f"the ids are {', '.join(ids)}"
    return f"no file in its evaluators folder has the id {quoted(evaluator_id)}; {advice}"


def _write_missing_files(document: Document, evaluator_id: str) -> Evaluator:
    """Write the evaluator's files if they are missing, and return the evaluator."""
    document.reload_workspace()  # They may have been written for an earlier set.
    evaluator = document.evaluators.get(evaluator_id)
    if evaluator is None:
        evaluator, files = create_starter(document.workspace, OWN_KINDS[evaluator_id])
        document.reload_workspace()
    else:
        files = restore_code(evaluator, document.workspace)
    for file in files:
        print_message(f"{short_path(Path(os.path.abspath(file)))}: written")
    return evaluator


def _report_lines(
    document: Document, evaluator: Evaluator, plan: AttachPlan, was_attached: bool
) -> list[str]:
    name = quoted(evaluator.name)
    summary = f"{name} was attached already" if was_attached else f"attached {name}"
    if evaluator.reads_facts:
        with_facts = len(document.cases) - len(plan.without_facts)
        summary += f"; {with_facts:,} of {pluralize(len(document.cases), 'case')} with facts"
    elif plan.cases:
        summary += f"; {pluralize(len(plan.cases), 'case')} got criteria"
    if plan.count_without_criteria:
        skipping = pluralize(plan.count_without_criteria, "case")
        summary += f"; {skipping} without criteria will skip it"

    lines = [summary]
    if plan.without_facts:
        lines.append(f"no facts, so no expectation: {_names(plan.without_facts)}")
    if plan.without_words:
        lines.append(f"only tool calls, so any words pass: {_names(plan.without_words)}")
    if plan.without_facts or plan.without_words:
        lines.append('to add facts, open the set and choose "Key facts" in the palette')
    word_for_word = [each.name for each in document.context.attached if each.needs_same_words]
    if evaluator.reads_facts and word_for_word:
        names = quoted_list(word_for_word)
        lines.append(f"a right answer in other words still fails {names}; detach in the editor")
    return lines


def _names(cases: Sequence[DocumentCase]) -> str:
    return ", ".join(quoted(case.label) for case in cases)
