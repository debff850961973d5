"""Key facts: what an agent must and must not say and call, and whether a reply meets them.

This source is also copied into the Key facts evaluator. Of evalset, it may therefore import only
modules that are copied with it.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from evalset._model.answer_reader import UNSEEN_ARGUMENTS, UNSEEN_CALLS, AgentCall, Reply, tool_key
from evalset._model.phrase_search import find_phrase, tokenize

NO_FACTS = "The case has no key facts, so it expects nothing."
UNSEEN_WORDS = "The agent's output has no text that can be read as its own words."


@dataclass(frozen=True)
class Say:
    """The agent says at least one of these phrases."""

    key: ClassVar[str] = "say"
    label: ClassVar[str] = "say"
    phrases: tuple[str, ...]


@dataclass(frozen=True)
class NotSay:
    """The agent says none of these phrases."""

    key: ClassVar[str] = "notSay"
    label: ClassVar[str] = "not say"
    phrases: tuple[str, ...]


@dataclass(frozen=True)
class MakeCall:
    """The agent calls a tool with these arguments, and perhaps with others too."""

    key: ClassVar[str] = "calls"
    label: ClassVar[str] = "call"
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)

    def __eq__(self, other: object) -> bool:
        """Compare as JSON does, where true is not 1."""
        if not isinstance(other, MakeCall) or self.name != other.name:
            return False
        mine, theirs = self.arguments, other.arguments
        return mine == theirs and has_listed_values(mine, theirs)


@dataclass(frozen=True)
class NotCall:
    """The agent makes no call of this tool beyond those that it must make."""

    key: ClassVar[str] = "notCall"
    label: ClassVar[str] = "not call"
    name: str


Fact = Say | NotSay | MakeCall | NotCall
FACT_KEYS = (Say.key, NotSay.key, MakeCall.key, NotCall.key)


def fact_text(fact: Fact) -> str:
    """Write what a fact is about, such as: "free" or "no charge"."""
    if isinstance(fact, Say | NotSay):
        return " or ".join(f'"{phrase}"' for phrase in fact.phrases)
    if isinstance(fact, MakeCall) and fact.arguments:
        return f"{fact.name} {_json_text(fact.arguments)}"
    return fact.name


def _json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


# Reading a case's criteria


class MalformedFactsError(Exception):
    def __init__(self, path: tuple[str | int, ...], problem: str) -> None:
        steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in path]
        place = "".join(steps).removeprefix(".")
        super().__init__(f'"{place}" {problem}' if place else f"the key facts {problem}")
        self.path = path


def read_facts(criteria: Any) -> list[Fact]:
    """Read a case's criteria. Raises `MalformedFactsError`, because a typo must never pass."""
    if criteria is None:
        return []
    if not isinstance(criteria, dict):
        raise MalformedFactsError((), "must be an object in braces")
    _require_known_keys(criteria, FACT_KEYS, ())

    facts = []
    for key in FACT_KEYS:
        items = criteria.get(key)
        if not isinstance(items, list | None):
            raise MalformedFactsError((key,), "must be a list in square brackets")
        for position, item in enumerate(items or []):
            facts.append(_read_fact(key, item, (key, position)))
    return facts


def _read_fact(key: str, item: Any, path: tuple[str | int, ...]) -> Fact:
    if key == Say.key:
        return Say(_read_phrases(item, path))
    if key == NotSay.key:
        return NotSay(_read_phrases(item, path))
    if key == NotCall.key:
        return NotCall(_read_tool_name(item, path))

    if not isinstance(item, dict):
        raise MalformedFactsError(path, 'must be an object such as {"name": "find_order"}')
    _require_known_keys(item, ("name", "arguments"), path)
    arguments = item.get("arguments")
    if not isinstance(arguments, dict | None):
        raise MalformedFactsError((*path, "arguments"), "must be an object in braces")
    return MakeCall(_read_tool_name(item.get("name"), (*path, "name")), arguments or {})


def _read_phrases(item: Any, path: tuple[str | int, ...]) -> tuple[str, ...]:
    phrases = item if isinstance(item, list) else [item]
    if not phrases or not all(isinstance(phrase, str) for phrase in phrases):
        raise MalformedFactsError(path, "must be a text in quotes, or a list of such texts")
    if not all(map(tokenize, phrases)):
        raise MalformedFactsError(path, "has a text with no word or number in it")
    return tuple(phrases)


def _read_tool_name(name: Any, path: tuple[str | int, ...]) -> str:
    if not isinstance(name, str) or not name.strip():
        raise MalformedFactsError(path, "must be the name of a tool")
    return name


def _require_known_keys(
    holder: dict[str, Any], known: Sequence[str], path: tuple[str | int, ...]
) -> None:
    for key in holder:
        if key not in known:
            raise MalformedFactsError((*path, key), f"is not one of {', '.join(known)}")


# Checking a reply


class FactResult(NamedTuple):
    fact: Fact
    problem: str = ""  # what the agent did instead; empty if the fact is met
    is_unseen: bool = False  # the run does not show what the agent did, so the fact is not met
    other_calls: tuple[AgentCall, ...] = ()  # of the fact's tool, which meet no fact

    @property
    def is_met(self) -> bool:
        return not self.problem

    @property
    def reason(self) -> str:
        return f"Must {self.fact.label} {fact_text(self.fact)}: {self.problem}"


def check_facts(
    facts: Sequence[Fact], reply: Reply, never_called: Iterable[str] = (), inputs: Any = None
) -> list[FactResult]:
    """Check each fact, and then the tools that the evaluator's settings forbid in every case."""
    facts = list(facts)
    for name in never_called:
        if NotCall(name) not in facts:
            facts.append(NotCall(name))
    texts = own_words(reply, inputs)
    wanted = {at: fact for at, fact in enumerate(facts) if isinstance(fact, MakeCall)}
    calls = reply.calls
    fact_of_call = _match_calls(wanted, calls)
    spare_calls = [call for at, call in enumerate(calls) if at not in fact_of_call]

    results = []
    for position, fact in enumerate(facts):
        if isinstance(fact, Say | NotSay):
            results.append(_check_words(fact, texts, is_chat=reply.key is not None))
        elif not calls and not reply.shows_calls:
            results.append(FactResult(fact, UNSEEN_CALLS, is_unseen=True))
        elif position in fact_of_call.values():
            results.append(FactResult(fact))
        else:
            results.append(_check_spare_calls(fact, spare_calls))
    return results


def own_words(reply: Reply, inputs: Any = None) -> list[str]:
    """Return what the agent said in this turn. If it does not chat, that is its output's values."""
    if reply.key is not None:
        return reply.texts
    given = inputs if isinstance(inputs, dict) else {}
    # A graph returns its whole state, with the inputs in it.
    written = [value for key, value in reply.fields.items() if given.get(key) != value]
    return list(plain_values(written))


def plain_values(value: Any) -> Iterator[str]:
    """Yield the texts, numbers and booleans in a JSON value, leaving out chat messages."""
    if isinstance(value, dict):
        is_message = "content" in value and ("role" in value or "type" in value)
        if not is_message:
            yield from plain_values(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from plain_values(item)
    elif isinstance(value, str):
        yield value
    elif value is not None:
        yield _json_text(value)


def is_said(phrase: str, texts: Iterable[str]) -> bool:
    return any(find_phrase(phrase, text) for text in texts)


def _check_words(fact: Say | NotSay, texts: list[str], is_chat: bool) -> FactResult:
    if not texts and not is_chat:
        return FactResult(fact, UNSEEN_WORDS, is_unseen=True)
    said = [phrase for phrase in fact.phrases if is_said(phrase, texts)]
    if isinstance(fact, Say) and not said:
        return FactResult(fact, "the answer does not say it.")
    if isinstance(fact, NotSay) and said:
        return FactResult(fact, f'the answer says "{said[0]}".')
    return FactResult(fact)


def _check_spare_calls(fact: MakeCall | NotCall, spare_calls: list[AgentCall]) -> FactResult:
    """Check a forbidden tool, or explain why a required call has no match."""
    others = tuple(call for call in spare_calls if tool_key(call.name) == tool_key(fact.name))
    if not others:
        is_forbidden = isinstance(fact, NotCall)
        return FactResult(fact, "" if is_forbidden else "the agent did not make this call.")
    recorded = [_json_text(call.arguments) for call in others if call.arguments is not None]
    if recorded:
        problem = f"the agent called it with {' and with '.join(recorded)}."
        return FactResult(fact, problem, other_calls=others)
    if isinstance(fact, NotCall):
        return FactResult(fact, "the agent called it.", other_calls=others)
    return FactResult(fact, UNSEEN_ARGUMENTS, is_unseen=True, other_calls=others)


def _match_calls(wanted: dict[int, MakeCall], calls: list[AgentCall]) -> dict[int, int]:
    """Give as many facts as possible a call of their own. Return each call's fact, by position.

    Taking the first call that fits is not enough: a loose fact could take the only call that a
    stricter one accepts. So a fact gives up its call if it can move to another.
    """
    fitting = {}
    for position, fact in wanted.items():
        fitting[position] = [at for at, call in enumerate(calls) if is_call_of(fact, call)]
    fact_of_call: dict[int, int] = {}

    def assign(position: int, tried: set[int]) -> bool:
        for at in fitting[position]:
            if at in tried:
                continue
            tried.add(at)
            if at not in fact_of_call or assign(fact_of_call[at], tried):
                fact_of_call[at] = position
                return True
        return False

    for position in wanted:
        assign(position, set())
    return fact_of_call


def is_call_of(fact: MakeCall, call: AgentCall) -> bool:
    if tool_key(fact.name) != tool_key(call.name):
        return False
    return not fact.arguments or has_listed_values(fact.arguments, call.arguments)


def has_listed_values(listed: Any, actual: Any) -> bool:
    """Compare only the listed keys, at any depth. Lists match item by item, and true is not 1."""
    if isinstance(listed, dict):
        if not isinstance(actual, dict) or not listed.keys() <= actual.keys():
            return False
        return all(has_listed_values(value, actual[key]) for key, value in listed.items())
    if isinstance(listed, list):
        if not isinstance(actual, list) or len(listed) != len(actual):
            return False
        return all(map(has_listed_values, listed, actual))
    return bool(listed == actual) and isinstance(listed, bool) == isinstance(actual, bool)
