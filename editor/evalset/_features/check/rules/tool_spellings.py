"""One tool that is spelled in several ways across a set."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from evalset._document.state import CaseKey, DocumentCase
from evalset._features.check.context import CheckContext
from evalset._features.check.problem import Fix, FixEdit, Problem, quoted
from evalset._features.check.typos import folded
from evalset._json.values import Json
from evalset._model.tool_names import tool_key
from evalset._model.tool_places import ToolPlace, tool_places


class Spelling(NamedTuple):
    name: str
    is_simulated: bool  # The name is in a list of tools to simulate.


Spellings = tuple[Spelling, ...]


def spellings_in(case: Json) -> Spellings:
    """List a case's tool names. They are cached without their places, to save much memory."""
    return tuple(_places_by_spelling(case))


def _places_by_spelling(case: Json) -> dict[Spelling, list[ToolPlace]]:
    found: dict[Spelling, list[ToolPlace]] = {}
    for place in tool_places(case):
        # Mockito names functions, and it accepts both spellings.
        is_mockito = not place.is_key and place.path[-1] == "function"
        if not is_mockito:
            spelling = Spelling(place.name, place.use == "simulation")
            found.setdefault(spelling, []).append(place)
    return found


def mixed_spellings(
    cases: Sequence[DocumentCase], spellings: Mapping[CaseKey, Spellings], context: CheckContext
) -> Iterator[tuple[CaseKey, Problem] | None]:
    """Report tools that the set spells in more than one way.

    One difference is correct: a call has "Web_Search" where a simulation has "Web Search".
    """
    corrections = _corrections(spellings, context)
    if not corrections:
        return
    for case in cases:
        if corrections.keys() & spellings[case.key]:
            for spelling, places in _places_by_spelling(case.node.peek()).items():
                if spelling in corrections:
                    yield case.key, _problem(places, corrections[spelling])
        yield None


def _corrections(
    spellings: Mapping[CaseKey, Spellings], context: CheckContext
) -> dict[Spelling, str]:
    """Map each wrong spelling in the set to the right name."""
    counts = Counter(chain.from_iterable(spellings.values()))
    by_tool: dict[str, list[Spelling]] = {}
    for spelling, _ in counts.most_common():
        tool = context.tool(spelling.name)
        key = tool.name if tool else folded(tool_key(spelling.name))
        by_tool.setdefault(key, []).append(spelling)
    corrections = {}
    for group in by_tool.values():
        for spelling in group:
            preferred = _preferred_name(spelling, group, context)
            if preferred != spelling.name:
                corrections[spelling] = preferred
    return corrections


def _preferred_name(spelling: Spelling, group: list[Spelling], context: CheckContext) -> str:
    """Choose the name to use. `group` has every spelling of the tool, the most common first."""
    tool = context.tool(spelling.name)
    same_use = [other.name for other in group if other.is_simulated == spelling.is_simulated]
    if not spelling.is_simulated:
        if len(same_use) == 1:
            return spelling.name
        return tool.call_name if tool else tool_key(same_use[0])
    if tool:  # `simulated_tools` compares these with the agent's own name.
        return spelling.name
    for name in same_use + [other.name for other in group]:
        is_display_name = name != tool_key(name)
        if is_display_name:
            return name
    return same_use[0]


def _problem(places: list[ToolPlace], preferred: str) -> Problem:
    name, use, path, _ = places[0]
    needed_by = "simulations" if use == "simulation" else "calls"
    message = (
        f"the set spells the tool {quoted(name)} in more than one way; "
        f"{needed_by} need {quoted(preferred)}"
    )
    edits = [
        FixEdit("rename" if place.is_key else "put", place.path, preferred) for place in places
    ]
    fix = Fix(f"spell it {quoted(preferred)} in this case", tuple(edits), is_certain=False)
    return Problem("tool-spelling", path, message, fix)
