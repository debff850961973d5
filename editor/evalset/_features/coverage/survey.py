"""The sections and bars of the coverage view."""

from bisect import bisect_right
from typing import Literal, NamedTuple, TypeAlias

from evalset._base.text import pluralize
from evalset._document.state import CaseKey, State
from evalset._features.coverage.near_duplicates import near_duplicates
from evalset._features.coverage.tally import CasesByTool, Tally
from evalset._model.agent import Project
from evalset._model.case_facts import FactGap

Gap: TypeAlias = Literal["size", "tools", "follow-ups", "errors"]
ADVISED_CASES = 30
_HISTORY_LABELS = {  # the label of each bar, by its lowest number of exchanges
    0: "No history",
    1: "1 exchange",
    2: "2 exchanges",
    3: "3 to 5 exchanges",
    6: "6 to 10 exchanges",
    11: "11 or more",
}


class CoverageBar(NamedTuple):
    label: str
    cases: list[CaseKey]
    note: str = ""


class CoverageSection(NamedTuple):
    title: str
    bars: list[CoverageBar]
    remark: str = ""  # advice, or why the section is empty
    gap: Gap | None = None  # what the set lacks here
    full_scale: int = 0  # the number of cases that fills a bar, if not all of them


def survey(state: State, project: Project | None) -> list[CoverageSection]:
    tally = Tally(state, project)
    sections = [_size(state, tally), _by_tool(tally), _never_expected(tally, project)]
    if tally.fact_gaps:
        sections.append(_key_facts(tally))
    if tally.exchanges:
        sections.append(_history_lengths(tally))
    return [*sections, _error_paths(tally), _duplicates(tally)]


def _bars(tally: Tally, cases: CasesByTool, note: str = "") -> list[CoverageBar]:
    bars = [
        CoverageBar(tally.names.display(tool), list(keys), note) for tool, keys in cases.items()
    ]
    return sorted(bars, key=lambda bar: (-len(bar.cases), bar.label.casefold()))


def _size(state: State, tally: Tally) -> CoverageSection:
    bars = [
        CoverageBar("All cases", [case.key for case in state.cases], f"of {ADVISED_CASES} advised")
    ]
    if tally.unreadable:
        bars.append(CoverageBar("Unreadable", tally.unreadable, "not counted below"))
    missing = ADVISED_CASES - len(state.cases)
    if missing <= 0:
        return CoverageSection("Size", bars)
    advice = f"Add {pluralize(missing, 'more case')} to reach what UiPath advises."
    return CoverageSection("Size", bars, advice, gap="size", full_scale=ADVISED_CASES)


def _by_tool(tally: Tally) -> CoverageSection:
    bars = _bars(tally, tally.expected)
    if not bars:
        return CoverageSection("Cases by expected tool", [], "No case expects a tool call.")
    bars.append(CoverageBar("No tool", tally.without_tool))
    return CoverageSection("Cases by expected tool", bars)


def _never_expected(tally: Tally, project: Project | None) -> CoverageSection:
    known = []
    if project:
        known = [tool.call_name for tool in project.tools if tool.is_enabled]
    mentions = {}
    for tool in (*known, *tally.named):
        if tool not in tally.expected:
            mentions[tool] = tally.named.get(tool, [])
    bars = []
    for bar in _bars(tally, mentions):
        note = "mention it elsewhere" if bar.cases else "no case mentions it"
        bars.append(bar._replace(note=note))
    if bars:
        remark = "Add a case that expects a call to each."
    elif project and project.lists_every_tool:
        remark = "None: every tool of the agent is expected by some case."
    else:
        remark = "None of the tools in this set. The agent may have others."
    return CoverageSection("Tools never expected", bars, remark, gap="tools" if bars else None)


def _key_facts(tally: Tally) -> CoverageSection:
    bars = {
        None: CoverageBar("With facts", []),
        FactGap.NO_WORDS: CoverageBar("No words required", [], note="any words pass"),
        FactGap.NO_FACTS: CoverageBar("No facts", [], note="no expectation"),
    }
    for key, gap in tally.fact_gaps.items():
        bars[gap].cases.append(key)
    return CoverageSection("Key facts", list(bars.values()))


def _history_lengths(tally: Tally) -> CoverageSection:
    bars = [CoverageBar(label, []) for label in _HISTORY_LABELS.values()]
    bounds = list(_HISTORY_LABELS)
    for key, exchanges in tally.exchanges.items():
        index = bisect_right(bounds, exchanges) - 1  # the last bar whose bound is reached
        bars[index].cases.append(key)
    if any(tally.exchanges.values()):
        return CoverageSection("History length", bars)
    return CoverageSection(
        "History length", bars, "No case tests a follow-up turn.", gap="follow-ups"
    )


def _error_paths(tally: Tally) -> CoverageSection:
    bars = _bars(tally, tally.failed, note="failed in the history")
    bars += _bars(tally, tally.raising, note="mocked to raise")
    if bars:
        return CoverageSection("Error paths", bars)
    remark = "No case has a failed tool call in its history, or a mock that raises."
    return CoverageSection("Error paths", [], remark, gap="errors")


def _duplicates(tally: Tally) -> CoverageSection:
    keys = [key for key, _ in tally.prompts]
    texts = [text for _, text in tally.prompts]
    bars = []
    for positions in near_duplicates(texts):
        bars.append(CoverageBar(texts[positions[0]], [keys[position] for position in positions]))
    return CoverageSection("Near-duplicate prompts", bars, "" if bars else "None found.")
