"""One pass over a set, giving the sections and bars of the coverage view."""

from bisect import bisect_right
from typing import NamedTuple

from evalset._base.progress import track
from evalset._base.text import pluralize
from evalset._document.state import CaseKey, State
from evalset._features.coverage.near_duplicates import near_duplicates
from evalset._json.values import Json, get_at, walk
from evalset._model.agent import Project
from evalset._model.case_view import CaseView, read_case
from evalset._model.messages import UnreadableError
from evalset._model.tool_places import ToolNames, ToolPlace, tool_places

ADVISED_CASES = 30
_LENGTHS = {
    0: "No history",
    1: "1 exchange",
    2: "2 exchanges",
    3: "3 to 5 exchanges",
    6: "6 to 10 exchanges",
    11: "11 or more",
}


class Bar(NamedTuple):
    label: str
    cases: list[CaseKey]
    note: str = ""


class Section(NamedTuple):
    title: str
    bars: list[Bar]
    remark: str = ""  # advice, or why the section is empty
    is_gap: bool = False
    full: int = 0  # the number of cases that fills a bar, if not all of them


Cases = dict[str, dict[CaseKey, None]]  # by tool, each case once and in order


def survey(state: State, project: Project | None) -> list[Section]:
    tally = _Tally(project)
    for case in track(state.cases, "reading"):
        try:
            tally.add(case.key, read_case(case.node.peek(), state.format))
        except UnreadableError:
            tally.unreadable.append(case.key)
    sections = [_size(state, tally), _by_tool(tally), _never_expected(tally, project)]
    if any(tally.lengths.values()):
        bars = [Bar(label, tally.lengths[least]) for least, label in _LENGTHS.items()]
        sections.append(Section("History length", bars))
    return [*sections, _error_paths(tally), _duplicates(tally)]


class _Tally:
    def __init__(self, project: Project | None) -> None:
        self.names = ToolNames(project)
        self.expected: Cases = {}
        self.named: Cases = {}
        self.failed: Cases = {}
        self.raising: Cases = {}
        self.without_tool: list[CaseKey] = []
        self.unreadable: list[CaseKey] = []
        self.lengths: dict[int, list[CaseKey]] = {least: [] for least in _LENGTHS}
        self.prompts: list[tuple[CaseKey, str]] = []

    def add(self, key: CaseKey, view: CaseView) -> None:
        expects = False
        for place in tool_places(view.raw):
            self._count(self.named, place.name, key)
            if place.name and _is_expectation(place, view):
                self._count(self.expected, place.name, key)
                expects = True
        for name in view.simulation.raising_tools():
            self._count(self.raising, name, key)
        if not expects:
            self.without_tool.append(key)
        for turn in view.history:
            for call in turn.message.calls:
                if call.result is None or call.result.is_error:  # agents show both as failures
                    self._count(self.failed, call.name, key)
        if view.is_conversation:
            exchanges, bounds = sum(turn.opens_exchange for turn in view.history), list(_LENGTHS)
            self.lengths[bounds[bisect_right(bounds, exchanges) - 1]].append(key)
        text = view.prompt.message.text if view.prompt else _input_text(view.inputs)
        self.prompts.append((key, text))

    def bars(self, cases: Cases, note: str = "") -> list[Bar]:
        bars = [Bar(self.names.display(tool), list(keys), note) for tool, keys in cases.items()]
        return sorted(bars, key=lambda bar: (-len(bar.cases), bar.label.casefold()))

    def _count(self, cases: Cases, name: str, key: CaseKey) -> None:
        if name:
            cases.setdefault(self.names.learn(name), {})[key] = None


def _is_expectation(place: ToolPlace, view: CaseView) -> bool:
    if place.use != "criteria" or view.format == "legacy":  # legacy sets ignore criteria
        return place.use == "expected"
    forbids = (["=", 0], ["==", 0], ["<=", 0], ["<", 1])
    return not place.is_key or get_at(view.raw, place.path) not in forbids


def _input_text(inputs: Json) -> str:
    return " ".join(str(item) for _, item in walk(inputs) if not isinstance(item, list | dict))


def _size(state: State, tally: _Tally) -> Section:
    bars = [Bar("All cases", [case.key for case in state.cases], f"of {ADVISED_CASES} advised")]
    if tally.unreadable:
        bars.append(Bar("Unreadable", tally.unreadable, "not counted below"))
    missing = ADVISED_CASES - len(state.cases)
    if missing <= 0:
        return Section("Size", bars)
    advice = f"Add {pluralize(missing, 'more case')} to reach what UiPath advises."
    return Section("Size", bars, advice, is_gap=True, full=ADVISED_CASES)


def _by_tool(tally: _Tally) -> Section:
    bars = tally.bars(tally.expected)
    if bars:
        bars.append(Bar("No tool", tally.without_tool))
    return Section("Cases by expected tool", bars, "" if bars else "No case expects a tool call.")


def _never_expected(tally: _Tally, project: Project | None) -> Section:
    known = [tool.call_name for tool in project.tools if tool.is_enabled] if project else []
    unexpected = [tool for tool in (*known, *tally.named) if tool not in tally.expected]
    bars = [
        bar._replace(note="mention it elsewhere" if bar.cases else "no case mentions it")
        for bar in tally.bars({tool: tally.named.get(tool, {}) for tool in unexpected})
    ]
    if bars:
        remark = "Add a case that expects a call to each."
    elif project and project.lists_every_tool:
        remark = "None: every tool of the agent is expected by some case."
    else:
        remark = "None of the tools in this set. The agent may have others."
    return Section("Tools never expected", bars, remark, bool(bars))


def _error_paths(tally: _Tally) -> Section:
    bars = tally.bars(tally.failed, "failed in the history")
    bars += tally.bars(tally.raising, "mocked to raise")
    remark = "No case has a failed tool call in its history, or a mock that raises."
    return Section("Error paths", bars, "" if bars else remark, not bars)


def _duplicates(tally: _Tally) -> Section:
    prompts = tally.prompts
    bars = [
        Bar(prompts[group[0]][1], [prompts[at][0] for at in group])
        for group in near_duplicates([text for _, text in prompts])
    ]
    return Section("Near-duplicate prompts", bars, "" if bars else "None found.")
