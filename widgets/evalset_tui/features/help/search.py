"""Finds actions by what a user types in the palette or the help."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from enum import IntEnum
from functools import partial
from typing import Any

from evalset_tui.shell.actions import Action

_IGNORED_WORDS = {"a", "an", "the", "this", "my"}
_SHORTEST_VERB = 3
_SHORTEST_TYPO = 4


class Match(IntEnum):
    """How well a query matches, best first."""

    WHOLE_TITLE = 0
    TITLE_START = 1
    OTHER_NAME = 2
    TITLE_WORDS = 3
    ANY_WORDS = 4


def matches(query: str, actions: Sequence[Action[Any]]) -> list[Action[Any]]:
    """Return the matching actions, best first. Equal matches keep their order.

    A typo is assumed only if nothing else matches.
    """
    typed = _words(query)
    ranks = {}
    for action in actions:
        if rank := _rank(typed, action):
            ranks[action] = rank
    if not ranks:
        close = [action for action in actions if _matches_with_typos(typed, action)]
        return sorted(close, key=lambda action: action.is_destructive)
    return sorted(ranks, key=lambda action: (ranks[action], action.is_destructive))


def safe_matches(query: str, actions: Sequence[Action[Any]]) -> list[Action[Any]]:
    """Return the matches for a list in which enter runs the first line.

    A destructive action comes first only if the query names what it does. Otherwise it follows the
    other matches, and is left out if there are none.
    """
    is_risky_match = partial(_is_risky_match, _words(query))
    found = sorted(matches(query, actions), key=is_risky_match)
    if found and is_risky_match(found[0]):
        return []
    return found


def matches_equally(query: str, one: Action[Any], other: Action[Any]) -> bool:
    typed = _words(query)
    return _rank(typed, one) == _rank(typed, other)


def _words(text: str) -> list[str]:
    words = re.findall(r"\w+", text.casefold())
    return [word for word in words if word not in _IGNORED_WORDS] or words


def _other_names(action: Action[Any]) -> list[list[str]]:
    return [_words(name) for name in action.words.split(",") if name]


def _rank(typed: list[str], action: Action[Any]) -> tuple[Match, int] | None:
    """Return the kind of match, and a number that orders matches of that kind."""
    title = _words(action.title)
    names = _other_names(action)
    known = _known_words(action)
    if not typed:
        return None
    if typed == title:
        return Match.WHOLE_TITLE, 0
    if typed == title[: len(typed)]:
        return Match.TITLE_START, 0
    if typed in names:
        return Match.OTHER_NAME, names.index(typed)
    if all(_is_prefix_of_any(word, title) for word in typed):
        starts_alike = title[0].startswith(typed[0])
        return Match.TITLE_WORDS, (0 if starts_alike else 1)
    if all(_is_prefix_of_any(word, known) for word in typed):
        return Match.ANY_WORDS, 0
    return None


def _matches_with_typos(typed: list[str], action: Action[Any]) -> bool:
    known = _known_words(action)
    return bool(typed) and all(
        _is_prefix_of_any(word, known) or _is_typo(word, known) for word in typed
    )


def _known_words(action: Action[Any]) -> list[str]:
    words = _words(action.title)
    for name in _other_names(action):
        words += name
    return words


def _is_prefix_of_any(start: str, words: Sequence[str]) -> bool:
    return any(word.startswith(start) for word in words)


def _is_typo(word: str, known: Sequence[str]) -> bool:
    return len(word) >= _SHORTEST_TYPO and bool(get_close_matches(word, known, n=1, cutoff=0.8))


def _is_risky_match(typed: list[str], action: Action[Any]) -> bool:
    """Return whether the action is destructive, and the query does not clearly name it."""
    if not action.is_destructive:
        return False
    verb = _words(action.title)[0]
    has_verb = any(len(word) >= _SHORTEST_VERB and verb.startswith(word) for word in typed)
    is_named = has_verb or any(set(name) <= set(typed) for name in _other_names(action))
    known = _words(f"{action.title} {action.words}")
    return not (is_named and all(_is_prefix_of_any(word, known) for word in typed))
