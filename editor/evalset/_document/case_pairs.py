"""Which case of one version of a set is which case of another."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence

from evalset._document.state import Case
from evalset._model.equivalence import CASE, fingerprint
from evalset._model.header import loaded_id


def pair_cases(earlier: Sequence[Case], later: Sequence[Case]) -> dict[int, int]:
    """The earlier position of each later case that has one.

    Cases pair by id. Where an id repeats, content, then name, then order tell them apart.
    """
    counts = [Counter(loaded_id(case.id) for case in side) for side in (earlier, later)]
    repeated = {id for side in counts for id, count in side.items() if count > 1}
    marks: list[Callable[[Case], Hashable]] = [
        lambda case: fingerprint(case.node.peek(), CASE),
        lambda case: case.name,
        lambda case: None,
    ]
    pairs: dict[int, int] = {}
    unpaired = dict(enumerate(earlier))
    for mark in marks if repeated else marks[-1:]:
        waiting: dict[Hashable, deque[int]] = {}
        for at, case in unpaired.items():
            id = loaded_id(case.id)
            waiting.setdefault((id, mark(case) if id in repeated else None), deque()).append(at)
        for at, case in enumerate(later):
            id = loaded_id(case.id)
            if at not in pairs and (
                found := waiting.get((id, mark(case) if id in repeated else None))
            ):
                pairs[at] = found.popleft()
                del unpaired[pairs[at]]
    return pairs
