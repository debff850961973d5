"""The limits on what is saved, so that no file is written that could not be opened again."""

from collections.abc import Iterable, Iterator

from evalset._base.errors import EvalSetError
from evalset._base.files import check_size
from evalset._document.state import MAX_CASES, State, too_many
from evalset._json.limits import CASE_DEPTH, check_limits, limit_risks


def check_state(state: State, saved: State) -> None:
    """Raise if the set is beyond a limit.

    It checks the cases that differ from `saved`. If one of them has very many values for its
    size, it checks the whole set too.
    """
    if len(state.cases) > MAX_CASES:
        raise EvalSetError(too_many("cases"))
    saved_nodes = {case.node for case in saved.cases}
    has_dense_case = False
    for case in state.cases:
        if case.node in saved_nodes:
            continue
        text = case.node.text
        try:
            check_limits(text, CASE_DEPTH)
        except EvalSetError as error:
            raise EvalSetError(f'cannot save case "{case.label}": {error.message}') from None
        has_dense_case = has_dense_case or limit_risks(text).is_dense
    if has_dense_case:
        check_limits("".join(state.chunks()))


def within_size(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Pass the chunks on, and raise as soon as they make too large a file."""
    size = 0
    for chunk in chunks:
        size += len(chunk)
        check_size(size)
        yield chunk
