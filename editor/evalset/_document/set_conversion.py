"""Converting a whole set, with its losses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from evalset._base.encoding import UTF8
from evalset._base.errors import EvalSetError
from evalset._base.progress import track
from evalset._base.text import pluralize
from evalset._document.disk import OnDisk
from evalset._document.document import Document
from evalset._document.line_finder import LineFinder
from evalset._document.state import DocumentCase, State
from evalset._formats.conversion import convert_case, convert_header
from evalset._formats.validation import case_problems, header_problems
from evalset._json.duplicate_keys import find_duplicate_keys
from evalset._json.fast_path import NotPlainError, parse_plain, write_plain
from evalset._json.limits import CASE_DEPTH, check_limits, limit_risks
from evalset._json.tree import Node
from evalset._json.values import path_text
from evalset._json.write import write
from evalset._model.case_view import read_case
from evalset._model.format_traits import SET_TRAITS
from evalset._model.legacy_messages import LEGACY_MESSAGES
from evalset._model.messages import Format, Remark, UnreadableError


@dataclass(frozen=True)
class Loss:
    """Something that a conversion cannot carry."""

    case: str | None
    """The case's name, or None if the loss is in the set's own keys."""
    path: str
    """Where it is in the original, from the case or the set: `inputs.messages[0].spanId`."""
    line: int
    message: str

    def __str__(self) -> str:
        return f"{_describe(self.case)}, {self.path}: {self.message}"


class Conversion(NamedTuple):
    state: State
    losses: list[Loss]


def convert_set(
    document: Document,
    target: Format,
    destination: Path | None = None,
    keep: Callable[[str], Node] = Node,
) -> Conversion:
    """Convert the set to the `target` format. Raises for a set that the SDK would not load.

    `destination` gives a legacy set its `fileName`. `keep` stores each case's new text, and
    returns a node for it.
    """
    state = document.state
    if state.format == target:
        return Conversion(state, [])
    context = document.context
    if destination is not None:
        context = context._replace(file_name=destination.name)
    if problems := header_problems(state.header):
        raise _error(document, case=None, problem=problems[0])
    header = convert_header(state.header, target, context)
    lost: list[tuple[DocumentCase | None, Remark]] = [(None, loss) for loss in header.losses]

    margin = state.case_margin
    stamped_nodes = document.stamper.stamp(state)
    cases = []
    has_dense_case = False
    for case, stamped in zip(track(state.cases, "converting"), stamped_nodes, strict=True):
        try:  # The fast reader and writer can handle most cases.
            value = parse_plain(stamped.text)
            write_case = write_plain
            duplicates = []
        except NotPlainError:
            value = stamped.peek()
            write_case = write
            duplicates = list(duplicate_key_losses(stamped))
        if problems := case_problems(value, state.format):
            raise _error(document, case, problems[0])
        try:
            converted = convert_case(read_case(value, state.format), target, context)
        except UnreadableError as error:
            raise _error(document, case, Remark((), str(error))) from None
        lost += [(case, loss) for loss in (*converted.losses, *duplicates)]

        text = write_case(converted.value, margin.style, margin.indent)
        risks = limit_risks(text)
        has_dense_case = has_dense_case or risks.is_dense
        if risks.is_deep:
            with _as_conversion_error(document, case, target):
                check_limits(text, CASE_DEPTH)
        node = keep(text)
        cases.append(case._replace(node=node, origin=node))

    result = replace(state.with_header(header.value), cases=tuple(cases), drafts={})
    if has_dense_case:
        with _as_conversion_error(document, case=None, target=target):
            check_limits("".join(result.chunks()))
    return Conversion(result, _with_lines(state, lost))


@contextmanager
def _as_conversion_error(
    document: Document, case: DocumentCase | None, target: Format
) -> Iterator[None]:
    try:
        yield
    except EvalSetError as error:
        raise _error(document, case, Remark((), f"as {target}, {error.message}")) from None


def _has_legacy_attachments(case: DocumentCase) -> bool:
    if "attachments" not in case.node.text and "\\u00" not in case.node.text:
        return False  # This avoids parsing. "\u00" could be that key, written with escapes.
    view = read_case(case.node.peek(), "legacy")
    is_migrated = view.input_dialect is LEGACY_MESSAGES
    return is_migrated and any(turn.message.attachments for turn in view.input_turns)


def overrides_warning(original: State) -> str | None:
    """Return a warning if `--input-overrides` would ignore the attachments after converting.

    The SDK overrides attachments only while it migrates a set.
    """
    if not SET_TRAITS[original.format].is_migrated_to_run:
        return None
    names = [case.label for case in original.cases if _has_legacy_attachments(case)]
    if not names:
        return None
    more = f" and {pluralize(len(names) - 1, 'other case')}" if len(names) > 1 else ""
    return (
        f'UiPath will not apply --input-overrides to the attachments of case "{names[0]}"{more} '
        "in v1. If you override those files, keep the legacy set."
    )


def save_converted(
    document: Document, conversion: Conversion, path: Path | None = None, *, overwrite: bool = False
) -> None:
    """Save a conversion and make it the current state. Undo returns to the other format."""
    document.require_writable()
    state = conversion.state
    gained_file_name = "fileName" in state.header and "fileName" not in document.state.header
    if path and gained_file_name:
        state = state.with_header({**state.header, "fileName": path.name})
    # Save through a second document, so that the open one is unchanged if saving fails.
    converted = Document(state, document.path, UTF8)
    converted.saved = document.saved
    converted.on_disk = document.on_disk
    converted.save(path, overwrite=overwrite)
    adopt_conversion(document, state, converted.on_disk)
    document.path = converted.path


def adopt_conversion(document: Document, state: State, on_disk: OnDisk | None) -> None:
    """Make a conversion that was written the current state, as one undo step."""
    with document.edit(f"Convert to {state.format}") as transaction:
        transaction.state = state
        transaction.select(document.selection.case)
    document.encoding = UTF8
    document.saved = document.state
    document.on_disk = on_disk
    document.reload_workspace()


def duplicate_key_losses(node: Node) -> Iterator[Remark]:
    for duplicate in find_duplicate_keys(node.text):
        yield Remark(duplicate.path, "this key is written twice; only the last value is kept")


def _with_lines(state: State, lost: list[tuple[DocumentCase | None, Remark]]) -> list[Loss]:
    if not lost:
        return []
    lines = LineFinder(state)
    return [
        Loss(
            case.label if case else None,
            path_text(loss.path),
            lines.line(case.key if case else None, loss.path),
            loss.message,
        )
        for case, loss in lost
    ]


def _error(document: Document, case: DocumentCase | None, problem: Remark) -> EvalSetError:
    line = LineFinder(document.state).line(case.key if case else None, problem.path)
    where = _describe(case.label if case else None)
    return document.error(f"cannot convert: {where}: {problem.message}", line)


def _describe(case_name: str | None) -> str:
    return "the set" if case_name is None else f'case "{case_name}"'
