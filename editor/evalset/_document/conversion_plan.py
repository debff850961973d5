"""Converting files: all results are computed first, and then written together or not at all."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from evalset._base.atomic_write import Replacement, replace_together, require_writable
from evalset._base.encoding import UTF8
from evalset._base.errors import EvalSetError, errors_in
from evalset._base.files import check_size
from evalset._base.progress import progress_in
from evalset._document.disk import OnDisk
from evalset._document.document import Document
from evalset._document.set_conversion import (
    Conversion,
    adopt_conversion,
    convert_set,
    overrides_warning,
)
from evalset._document.state import State
from evalset._json.tree import Node
from evalset._model.format_traits import SET_TRAITS
from evalset._model.messages import Format

LOW_CODE_WARNING = "this is a low-code agent's set, and Studio Web keeps those in the legacy format"


class ConversionPlan(NamedTuple):
    name: str  # Messages call the set by this name.
    source: Document
    original: State  # This is what was converted. The document may be edited later.
    conversion: Conversion
    destination: Path | None  # It is None if the result does not go to a file.
    warnings: list[str]
    size_error: str  # If the result is too large for evalset to open, this says so.

    @property
    def changes_format(self) -> bool:
        return self.conversion.state is not self.original

    @property
    def changes_bytes(self) -> bool:
        return self.changes_format or self.source.encoding != UTF8

    def require_replaceable(self) -> None:
        """Raise if the result cannot take the place of the set's own file."""
        if self.size_error:
            message = f"{self.size_error}; write it elsewhere with evalset convert -o"
            raise EvalSetError(message, file=self.name)
        if self.destination and self.changes_bytes:
            require_writable(self.destination)

    def replacement(self) -> Replacement:
        path = self.destination
        assert path is not None
        chunks = UTF8.encode(self.conversion.state.chunks())
        return Replacement(path, chunks, partial(self.source.require_unchanged, path))

    def adopt(self) -> None:
        """After the file is written, bring a document that stays open up to date."""
        assert self.destination is not None
        state = self.conversion.state
        nodes = [case.node for case in state.cases]
        # Without a signature, the file is compared once with what was written.
        on_disk = OnDisk(self.destination.absolute(), state, nodes, UTF8, signature=None)
        adopt_conversion(self.source, state, on_disk)


def plan_conversion(
    name: str,
    source: Document,
    target: Format,
    destination: Path | None,
    keep: Callable[[str], Node] = Node,
) -> ConversionPlan:
    """Convert a set without writing it. `keep` stores each case's new text, and returns a node."""
    original = source.state
    size = 0

    def count_and_keep(text: str) -> Node:
        nonlocal size
        size += len(text) if text.isascii() else len(text.encode())
        return keep(text)

    with errors_in(name), progress_in(name):
        conversion = convert_set(source, target, destination, count_and_keep)
    size_error = ""
    try:
        check_size(size)
    except EvalSetError as error:
        size_error = f"evalset could not open the result: {error.message}"
    warnings = []
    if SET_TRAITS[original.format].is_migrated_to_run and target != original.format:
        agent = source.workspace.agent()
        if agent and agent.is_low_code:
            warnings.append(LOW_CODE_WARNING)
        if warning := overrides_warning(original):
            warnings.append(warning)
    return ConversionPlan(name, source, original, conversion, destination, warnings, size_error)


def write_in_place(plans: Sequence[ConversionPlan]) -> None:
    """Replace every file. If one has changed on disk since it was read, replace none."""
    for plan in plans:
        plan.source.require_writable()
    replace_together([plan.replacement() for plan in plans if plan.changes_bytes])
