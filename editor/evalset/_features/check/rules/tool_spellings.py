"""One tool that is spelled in several ways across a set."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from evalset._document.state import CaseKey, DocumentCase
from evalset._features.check.context import CheckContext
from evalset._features.check.problem import Fix, FixEdit, Problem, quoted
from evalset._features.check.typos import folded
from evalset._json.values import Json
from evalset._model.tool_names import tool_key
from evalset._model.tool_places import ToolPlace, tool_places

Spelling = tuple[str, bool]  # a name, and whether it is in a list of tools to simulate
Spellings = tuple[Spelling, ...]


def spellings_in(case: Json) -> Spellings:
    """Kept for every case, so it leaves out the places, which take far more memory."""
    return tuple(_places_by_spelling(case))


def _places_by_spelling(case: Json) -> dict[Spelling, list[ToolPlace]]:
    """Leaves out mockito, which names functions and accepts both spellings."""
    found: dict[Spelling, list[ToolPlace]] = {}
    for place in tool_places(case):
        if place.is_key or place.path[-1] != "function":
            found.setdefault((place.name, place.use == "simulation"), []).append(place)
    return found


def mixed_spellings(
    cases: Sequence[DocumentCase], spellings: Mapping[CaseKey, Spellings], context: CheckContext
) -> Iterator[tuple[CaseKey, Problem] | None]:
    """Calls of Web_Search with simulations of Web Search are right. Other mixtures are not."""
    counts = Counter(spelling for found in spellings.values() for spelling in found)
    by_tool: dict[object, list[Spelling]] = {}
    for spelling, _ in counts.most_common():
        tool = context.tool(spelling[0])
        by_tool.setdefault(tool.name if tool else folded(tool_key(spelling[0])), []).append(
            spelling
        )
    wrong = {
        spelling: right
        for group in by_tool.values()
        for spelling in group
        if (right := _preferred(spelling, group, context)) != spelling[0]
    }
    for case in cases if wrong else ():
        if wrong.keys() & spellings[case.key]:
            for spelling, places in _places_by_spelling(case.node.peek()).items():
                if spelling in wrong:
                    yield case.key, _problem(places, wrong[spelling])
        yield None


def _preferred(spelling: Spelling, group: list[Spelling], context: CheckContext) -> str:
    """`group` has every spelling of this tool, the most common first."""
    name, is_simulated = spelling
    tool = context.tool(name)
    if is_simulated and tool:  # `simulated_tools` compares these with the agent's own name
        return name
    peers = [other for other, simulated in group if simulated == is_simulated]
    if is_simulated:
        everywhere = (*peers, *(other for other, _ in group))
        return next((other for other in everywhere if other != tool_key(other)), peers[0])
    if len(peers) == 1:
        return name
    return tool.call_name if tool else tool_key(peers[0])


def _problem(places: list[ToolPlace], right: str) -> Problem:
    name, use, path, _ = places[0]
    kind = "simulations need" if use == "simulation" else "calls need"
    message = f"the set spells the tool {quoted(name)} in more than one way; {kind} {quoted(right)}"
    edits = tuple(FixEdit("rename" if each.is_key else "put", each.path, right) for each in places)
    fix = Fix(f"spell it {quoted(right)} in this case", edits, is_certain=False)
    return Problem("tool-spelling", path, message, fix)
