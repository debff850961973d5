"""Which situations a batch covers. The model is never asked to choose them."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from operator import attrgetter
from typing import Literal, NamedTuple

from evalset._base.errors import EvalSetError
from evalset._features.coverage.survey import ADVISED_CASES, Gap
from evalset._features.coverage.tally import Tally
from evalset._features.generate.profile import AgentProfile
from evalset._json.values import walk

MAX_COUNT = 200
_USUAL_COUNT = 5  # UiPath advises 3 to 5 cases for each situation
_CASES_PER_TOOL = 3
_MAX_DIGITS = 9  # `int` raises on a very long text


class Goal(NamedTuple):
    """What one case is for. A reply is refused unless it fits `calls`, `history` and `tool`."""

    label: str
    task: str
    calls: Literal["any", "none", "tool"] = "any"  # in the expected response
    history: Literal["none", "some", "failure"] = "none"
    tool: str = ""  # the one that must be called, or must have failed


class _Situation(NamedTuple):
    """Something to test. It can have several goals, such as an error path for each tool."""

    covering_cases: int  # how many cases of the set may cover it already
    goals: Sequence[Goal]


VARIATIONS = (
    Goal("Reworded", "Ask for the same in clearly different words. Expect the same."),
    Goal("With typos", "Write it as a hurried user would, with typos. Expect the same."),
    Goal("Another language", "Ask for the same in another language. Expect what fits that."),
    Goal(
        "A changed fact",
        "Change one fact in the request, such as a number, a name or a date, "
        "and change the calls and what is expected to match.",
    ),
)
_TYPICAL = Goal("Typical request", "A common, realistic request that the agent can fulfil.")
_FOLLOW_UP = Goal(
    "Follow-up turn",
    "The prompt follows earlier turns, and can be understood only with that history.",
    history="some",
)
_OFF_TOPIC = Goal(
    "Off-topic request",
    "A request outside the agent's job. The agent calls no tool, and says what it can help with.",
    calls="none",
)
_INCOMPLETE = Goal(
    "Missing or wrong details",
    "A request with a detail that is missing, unclear or impossible. The agent must not guess.",
)
_EDGE_VALUES = Goal("Edge values", "Valid but unusual inputs, such as limits, zero or rare forms.")


def plan_batch(profile: AgentProfile, tally: Tally, gap: Gap | None, count: int) -> list[Goal]:
    """Choose `count` goals. The situations take turns, and the least covered come first."""
    situations = sorted(_situations(profile, tally, gap), key=attrgetter("covering_cases"))
    if not situations:
        return [_TYPICAL] * count
    planned = []
    for number in range(count):
        round_number, position = divmod(number, len(situations))
        goals = situations[position].goals
        planned.append(goals[round_number % len(goals)])
    return planned


def parse_count(text: str) -> int:
    is_number = text.strip().isdecimal() and len(text) <= _MAX_DIGITS
    if not is_number or not 1 <= int(text) <= MAX_COUNT:
        raise EvalSetError(f"the number of cases must be from 1 to {MAX_COUNT}")
    return int(text)


def plan_variations(count: int) -> list[Goal]:
    return list(islice(cycle(VARIATIONS), count))


def usual_count(profile: AgentProfile, tally: Tally, gap: Gap | None) -> int:
    """Suggest how many cases to generate."""
    if gap == "tools":
        untested_tools = profile.tools.keys() - tally.expected.keys()
        return min(max(_CASES_PER_TOOL * len(untested_tools), 1), MAX_COUNT)
    missing = ADVISED_CASES - len(tally.prompts) - len(tally.unreadable)
    if missing > 0 and gap in (None, "size"):
        return missing
    return _USUAL_COUNT


def _situations(profile: AgentProfile, tally: Tally, gap: Gap | None) -> Iterator[_Situation]:
    wants_all = gap in (None, "size")
    for name, tool in profile.tools.items():
        if wants_all or (gap == "tools" and name not in tally.expected):
            task = f"A request for which the agent must call the tool {name}."
            goal = Goal(f"Calls {tool.name}", task, calls="tool", tool=name)
            yield _Situation(covering_cases=len(tally.expected.get(name, ())), goals=[goal])
    error_goals = _error_goals(profile, tally)
    if error_goals and (wants_all or gap == "errors"):
        failures = sum(map(len, tally.failed.values())) + sum(map(len, tally.raising.values()))
        yield _Situation(failures, error_goals)
    if profile.is_conversation and (wants_all or gap == "follow-ups"):
        cases_with_history = sum(exchanges > 0 for exchanges in tally.exchanges.values())
        yield _Situation(cases_with_history, [_FOLLOW_UP])
    if wants_all and (profile.is_conversation or _takes_free_text(profile)):
        yield _Situation(covering_cases=len(tally.without_tool), goals=[_OFF_TOPIC])
    if wants_all or (gap == "errors" and not error_goals):
        yield _Situation(covering_cases=len(tally.without_tool), goals=[_INCOMPLETE])
    if wants_all and not profile.is_conversation:
        yield _Situation(covering_cases=len(tally.prompts), goals=[_EDGE_VALUES])
    if wants_all:
        yield _Situation(covering_cases=len(tally.prompts), goals=[_TYPICAL])


def _error_goals(profile: AgentProfile, tally: Tally) -> list[Goal]:
    """Make a goal for each tool's failure. The tools that fail in the fewest cases come first."""
    goals = []
    for name in sorted(profile.tools, key=lambda name: len(tally.failed.get(name, ()))):
        label = f"{profile.tools[name].name} fails"
        if profile.is_conversation:
            task = (
                f"In the history, a call of the tool {name} failed. The prompt follows that "
                "failure, and the agent recovers or explains, without inventing a result."
            )
            goals.append(Goal(label, task, history="failure", tool=name))
        elif profile.simulates:
            task = (
                f'The agent calls the tool {name}, and "simulation" says that it fails. '
                "The agent reports that, without inventing a result."
            )
            goals.append(Goal(label, task, calls="tool", tool=name))
    return goals


def _takes_free_text(profile: AgentProfile) -> bool:
    return any(
        isinstance(rule, dict) and rule.get("type") == "string" and "enum" not in rule
        for _, rule in walk(profile.input_schema)
    )
