"""Note what each case of a set exercises, in one pass."""

from evalset._base.progress import track
from evalset._document.state import CaseKey, State
from evalset._json.values import get_at, walk
from evalset._model.agent import Project
from evalset._model.case_facts import FactGap, fact_gap
from evalset._model.case_view import CaseView, read_case
from evalset._model.messages import UnreadableError
from evalset._model.tool_places import ToolNames, ToolPlace, tool_places

CasesByTool = dict[str, list[CaseKey]]  # each list has a case only once


class Tally:
    """The cases that expect, name or fail each tool, and other facts about every case."""

    def __init__(self, state: State, project: Project | None) -> None:
        self.names = ToolNames(project)
        self.expected: CasesByTool = {}
        self.named: CasesByTool = {}
        self.failed: CasesByTool = {}
        self.raising: CasesByTool = {}
        self.without_tool: list[CaseKey] = []
        self.unreadable: list[CaseKey] = []
        self.exchanges: dict[CaseKey, int] = {}  # how many each conversation's history has
        self.fact_gaps: dict[CaseKey, FactGap | None] = {}  # of the cases that use Key facts
        self.prompts: list[tuple[CaseKey, str]] = []
        for case in track(state.cases, "reading"):
            try:
                self._add(case.key, read_case(case.node.peek(), state.format))
            except UnreadableError:
                self.unreadable.append(case.key)

    def _add(self, key: CaseKey, view: CaseView) -> None:
        expects_a_tool = False
        for place in tool_places(view.raw):
            self._count(self.named, place.name, key)
            if place.name and _is_expectation(place, view):
                self._count(self.expected, place.name, key)
                expects_a_tool = True
        for name in view.simulation.raising_tools():
            self._count(self.raising, name, key)
        if not expects_a_tool:
            self.without_tool.append(key)
        for turn in view.history:
            for call in turn.message.calls:
                if call.result is None or call.result.is_error:  # agents show both as failures
                    self._count(self.failed, call.name, key)
        if view.is_conversation:
            self.exchanges[key] = sum(turn.opens_exchange for turn in view.history)
        for evaluator_id in view.criteria.fact_ids():
            self.fact_gaps[key] = fact_gap(view.raw, view.format, evaluator_id)
        self.prompts.append((key, prompt_text(view)))

    def _count(self, cases: CasesByTool, name: str, key: CaseKey) -> None:
        if not name:
            return
        keys = cases.setdefault(self.names.learn(name), [])
        is_counted = bool(keys) and keys[-1] == key  # cases are read one after another
        if not is_counted:
            keys.append(key)


def prompt_text(view: CaseView) -> str:
    """Return what a case asks: its prompt, or else the values of its inputs."""
    if view.prompt:
        return view.prompt.message.text
    return " ".join(str(item) for _, item in walk(view.inputs) if not isinstance(item, list | dict))


def _is_expectation(place: ToolPlace, view: CaseView) -> bool:
    """Tell whether the case expects a call of the tool that is named in this place."""
    if place.use != "criteria" or not view.traits.has_criteria:
        return place.use == "expected"
    if not place.is_key:
        return True
    # The name is the key of a count, which may also require that the tool is not called.
    conditions_for_no_call = (["=", 0], ["==", 0], ["<=", 0], ["<", 1])
    return get_at(view.raw, place.path) not in conditions_for_no_call
