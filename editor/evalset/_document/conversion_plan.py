"""Converting files: everything is worked out first, and then written together or not at all."""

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
from evalset._model.messages import Format

LOW_CODE_WARNING = "this is a low-code agent's set, and Studio Web keeps those in the legacy format"


class ConversionPlan(NamedTuple):
    name: str  # what messages call the set
    source: Document
    original: State  # what was converted; the document may be edited later
    conversion: Conversion
    destination: Path | None  # None: not a file
    warnings: list[str]
    size_error: str  # why evalset could not open the result, if it is too large

    @property
    def changes_format(self) -> bool:
        return self.conversion.state is not self.original

    @property
    def changes_bytes(self) -> bool:
        return self.changes_format or self.source.encoding != UTF8

    def require_replaceable(self) -> None:
        """Call before the result takes the place of the set's own file."""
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
        on_disk = OnDisk(self.destination.absolute(), state, nodes, UTF8, None)
        adopt_conversion(self.source, state, on_disk)


def plan_conversion(
    name: str,
    source: Document,
    target: Format,
    destination: Path | None,
    keep: Callable[[str], Node] = Node,
) -> ConversionPlan:
    """Writes nothing. `keep` takes each case's new text."""
    original, size, size_error = source.state, 0, ""

    def measure(text: str) -> Node:
        nonlocal size
        size += len(text) if text.isascii() else len(text.encode())
        return keep(text)

    with errors_in(name), progress_in(name):
        conversion = convert_set(source, target, destination, measure)
    try:
        check_size(size)
    except EvalSetError as error:
        size_error = f"evalset could not open the result: {error.message}"
    warnings = []
    if (original.format, target) == ("legacy", "v1"):
        if (agent := source.workspace.agent()) and agent.is_low_code:
            warnings.append(LOW_CODE_WARNING)
        if warning := overrides_warning(original):
            warnings.append(warning)
    return ConversionPlan(name, source, original, conversion, destination, warnings, size_error)


def write_in_place(plans: Sequence[ConversionPlan]) -> None:
    """Replace every file, or none. One that changed on disk since it was read stops them all."""
    for plan in plans:
        plan.source.require_writable()
    replace_together([plan.replacement() for plan in plans if plan.changes_bytes])
