"""Telling which case is which, between two versions of a set or a set and its stored results.

Diff, merge, baselines, the run history and results files all use `match_cases`.
"""

import hashlib
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

from evalset._document.state import DocumentCase
from evalset._json.values import Json
from evalset._model.case_view import CaseView, Turn, try_read_case
from evalset._model.criteria import CaseCriteria
from evalset._model.equivalence import fingerprint, scoring_digest
from evalset._model.header import loaded_id

DIGEST_LENGTH = 12
_NUMBER = re.compile(r"\d+")


class RecordedIdentity(NamedTuple):
    """What a file recorded about a case. A trait that it did not record is None."""

    id: str | None
    name: str
    content: str | None = None
    inputs: str | None = None
    outputs: str | None = None
    text: str | None = None


class LiveIdentity:
    """The traits of a case in an open set. The slow ones are computed when first needed."""

    def __init__(self, case: DocumentCase) -> None:
        self.case = case
        self.id = case.id
        self.name = case.name

    @property
    def text(self) -> str:
        return self.case.node.text

    @cached_property
    def content(self) -> str:
        """A hash of everything in the case that affects its score."""
        return scoring_digest(self.case.node.peek())[:DIGEST_LENGTH]

    @cached_property
    def inputs(self) -> str:
        """A hash of what the agent is given. It is the same in both formats."""
        view = self._read()
        if view is None:
            return self.content
        return _hash_with_turns(view.inputs, view.input_turns)

    @cached_property
    def outputs(self) -> str:
        """A hash of what the case expects. It is the same in both formats."""
        view = self._read()
        if view is None:
            return self.content
        return _hash_with_turns(view.output.value, view.expected)

    def _read(self) -> CaseView | None:
        value = self.case.node.peek()
        # The set's format is not known here, but only a v1 case has criteria.
        return try_read_case(value, "v1" if CaseCriteria(value).entries else "legacy")


Identity: TypeAlias = RecordedIdentity | LiveIdentity
_Trait: TypeAlias = Callable[[Identity], str | None]


def identities(cases: Iterable[DocumentCase]) -> list[LiveIdentity]:
    return [LiveIdentity(case) for case in cases]


def match_cases(
    earlier: Sequence[Identity], later: Sequence[Identity], *, eager: bool = False
) -> dict[int, int]:
    """Map the position of each later case to its earlier position, if it has one.

    A GUID identifies a case. Other ids may have been renumbered, and names such as "Test 3" with
    them, so the strongest evidence is used first. With `eager`, the remaining cases are paired if
    they share just one trait. A baseline needs that: an unpaired case could hide a regression.
    """
    matcher = _Matcher(earlier, later)
    matcher.pair_by(_id, only=matcher.has_unique_guid)
    matcher.pair_by(_text)
    if matcher.has_one_case_left:  # Most edits leave one, so the slow passes are often skipped.
        matcher.pair_by(_id, _name)
    if matcher.is_done:
        return matcher.pairs
    matcher.pair_by(_id, _name, only=matcher.has_distinct_name)
    for content_trait in (_content, _inputs):
        matcher.pair_by(_id, _name, content_trait)
        matcher.pair_by(_name, content_trait)
        matcher.pair_by(_id, content_trait)
        matcher.pair_by(_id_pattern, _name_pattern, content_trait)
    if eager:
        matcher.pair_by(_content)

    if matcher.ids_were_reused():
        matcher.pair_by(_name, only=matcher.has_distinct_name)
        matcher.pair_by(_id_pattern, _content)
    elif matcher.names_have_other_numbered_ids():
        matcher.pair_by(_name, only=matcher.has_unique_name)
    else:
        matcher.pair_by(_id, _name)
        if eager:
            matcher.pair_by(_name, only=matcher.has_unique_name)
        matcher.pair_by(_id)

    matcher.pair_cases_without_ids()
    if eager:
        matcher.pair_by(_id, _name)
        matcher.pair_by(_name, only=lambda case: bool(case.name))
        matcher.pair_by(_id)
    return matcher.pairs


class CasePlace(NamedTuple):
    """The position of a set among several, and of a case in that set."""

    set: int
    case: int


def match_across_sets(
    earlier: Sequence[Sequence[Identity]],
    later: Sequence[Sequence[Identity]],
    same_sets: Mapping[int, int],
) -> dict[CasePlace, CasePlace]:
    """Map each later case to its earlier place, also if it has moved to another set.

    `same_sets` maps each later set to its earlier one. Cases are matched eagerly within those.
    """
    pairs = {}
    certain_pairs = {}  # Their cases are not looked for in other sets.
    for new_set, old_set in same_sets.items():
        for new, old in match_cases(earlier[old_set], later[new_set], eager=True).items():
            pairs[CasePlace(new_set, new)] = CasePlace(old_set, old)
            old_case, new_case = earlier[old_set][old], later[new_set][new]
            if old_case.name == new_case.name or old_case.content == new_case.content:
                certain_pairs[CasePlace(new_set, new)] = CasePlace(old_set, old)

    old_places = _other_places(earlier, certain_pairs.values())
    new_places = _other_places(later, certain_pairs)
    old_cases = [earlier[place.set][place.case] for place in old_places]
    new_cases = [later[place.set][place.case] for place in new_places]
    for new, old in match_moved_cases(old_cases, new_cases).items():
        old_place, new_place = old_places[old], new_places[new]
        # A move replaces the weaker pairs of its two cases only if the content is the same.
        conflicting = [
            key for key, value in pairs.items() if key == new_place or value == old_place
        ]
        if not conflicting or old_cases[old].content == new_cases[new].content:
            for place in conflicting:
                del pairs[place]
            pairs[new_place] = old_place
    return pairs


def match_moved_cases(removed: Sequence[Identity], added: Sequence[Identity]) -> dict[int, int]:
    """Match cases of different sets. Many sets have a "test-1", so numbering proves nothing."""
    matcher = _Matcher(removed, added)
    matcher.pair_by(_id, only=matcher.has_unique_guid)
    matcher.pair_by(_name, _content)
    matcher.pair_by(_content)
    matcher.pair_by(_name, only=lambda case: bool(case.name) and not case.name[-1].isdigit())
    matcher.pair_by(_id, _name, only=lambda case: not _has_numbered_id(case))
    return matcher.pairs


def _other_places(
    sets: Sequence[Sequence[Identity]], taken: Iterable[CasePlace]
) -> list[CasePlace]:
    places = []
    for position, cases in enumerate(sets):
        places += [CasePlace(position, case) for case in range(len(cases))]
    return sorted(set(places).difference(taken))


def may_be_replaced(old: Identity, new: Identity) -> bool:
    """Whether a pair shares only a numbered id, which another case may have taken over."""
    if not _has_numbered_id(old):
        return False
    if old.name != new.name:
        return old.inputs != new.inputs
    # A name such as "Test 3" may have been renumbered together with the id.
    if old.outputs is None or not old.name[-1:].isdigit():
        return False
    return old.inputs != new.inputs and old.outputs != new.outputs


def may_be_renumbered(earlier: Sequence[Identity], later: Sequence[Identity]) -> bool:
    """Whether cases such as "Test 3" were added or deleted, and nothing shows which is which.

    A results file of UiPath's has only names and ids. Deleting the first case and renumbering the
    rest looks the same in it as deleting the last.
    """
    if any(case.inputs is not None or _has_guid(case) for case in earlier):
        return False
    if len(earlier) == len(later):
        return False
    pairs = list(zip(earlier, later, strict=False))
    if any(old.name != new.name for old, new in pairs):
        return False
    extra = [*earlier[len(pairs) :], *later[len(pairs) :]]
    patterns = {_name_pattern(case) for case in extra if _NUMBER.search(case.name)}
    return any(_name_pattern(old) in patterns for old, _ in pairs)


class _Matcher:
    """Pairs cases in passes. Each pass takes linear time, and sees only the unpaired cases."""

    def __init__(self, earlier: Sequence[Identity], later: Sequence[Identity]) -> None:
        self.pairs: dict[int, int] = {}
        self._earlier = earlier
        self._later = later
        self._unpaired_earlier = dict(enumerate(earlier))
        self._unpaired_later = dict(enumerate(later))
        self._counts: dict[_Trait, Counter[str | None]] = {}

    @property
    def is_done(self) -> bool:
        return not self._unpaired_earlier or not self._unpaired_later

    @property
    def has_one_case_left(self) -> bool:
        return len(self._unpaired_earlier) == len(self._unpaired_later) == 1

    def pair_by(self, *traits: _Trait, only: Callable[[Identity], bool] | None = None) -> None:
        """Pair the cases that are equal in all these traits. Several equal cases pair in order."""
        if self.is_done:
            return
        waiting: dict[tuple[str | None, ...], deque[int]] = {}
        for position, case in self._unpaired_earlier.items():
            if only is None or only(case):
                key = tuple(trait(case) for trait in traits)
                if None not in key:
                    waiting.setdefault(key, deque()).append(position)
        if not waiting:
            return
        for position, case in list(self._unpaired_later.items()):
            candidates = waiting.get(tuple(trait(case) for trait in traits))
            if candidates:
                self.pairs[position] = candidates.popleft()
                del self._unpaired_earlier[self.pairs[position]]
                del self._unpaired_later[position]

    def pair_cases_without_ids(self) -> None:
        """Pair by name. Cases that share a name are paired only if none of them is missing."""
        earlier_names = Counter(case.name for case in self._unpaired_earlier.values())
        later_names = Counter(case.name for case in self._unpaired_later.values())

        def is_unambiguous(case: Identity) -> bool:
            return case.id is None and earlier_names[case.name] == later_names[case.name]

        self.pair_by(_name, only=is_unambiguous)

    def has_unique_guid(self, case: Identity) -> bool:
        return _has_guid(case) and self._is_unique(_id, case)

    def has_unique_name(self, case: Identity) -> bool:
        return bool(case.name) and self._is_unique(_name, case)

    def has_distinct_name(self, case: Identity) -> bool:
        """Whether its name differs from the others by more than a number."""
        return self._is_unique(_name_pattern, case)

    def ids_were_reused(self) -> bool:
        """Whether a case that is already paired took an id from another, or gave it one."""
        earlier_ids = set(map(_id, self._earlier))
        later_ids = set(map(_id, self._later))
        for later_position, earlier_position in self.pairs.items():
            old_id = _id(self._earlier[earlier_position])
            new_id = _id(self._later[later_position])
            if old_id != new_id and (old_id in later_ids or new_id in earlier_ids):
                return True
        return False

    def names_have_other_numbered_ids(self) -> bool:
        """Whether a name went from an id such as test-3 to one such as test-2."""
        later_by_name = {case.name: case for case in self._unpaired_later.values()}
        for old in self._unpaired_earlier.values():
            new = later_by_name.get(old.name)
            if new is None or not _has_numbered_id(old) or not self.has_unique_name(old):
                continue
            if old.id != new.id and _id_pattern(old) == _id_pattern(new):
                return True
        return False

    def _is_unique(self, trait: _Trait, case: Identity) -> bool:
        """Whether no other case on either side has the same value of this trait."""
        if trait not in self._counts:
            earlier_counts = Counter(map(trait, self._earlier))
            later_counts = Counter(map(trait, self._later))
            self._counts[trait] = earlier_counts | later_counts  # This keeps the higher count.
        return self._counts[trait][trait(case)] == 1


def _id(case: Identity) -> str | None:
    return None if case.id is None else loaded_id(case.id)


def _id_pattern(case: Identity) -> str | None:
    return None if case.id is None else _NUMBER.sub("0", case.id)


def _name(case: Identity) -> str:
    return case.name


def _name_pattern(case: Identity) -> str:
    return _NUMBER.sub("0", case.name)


def _text(case: Identity) -> str | None:
    return case.text


def _content(case: Identity) -> str | None:
    return case.content


def _inputs(case: Identity) -> str | None:
    return case.inputs


def _has_guid(case: Identity) -> bool:
    """Whether the id is a GUID that has a letter. A GUID of only digits was numbered by hand."""
    upper_case = (case.id or "").upper()
    return loaded_id(upper_case) != upper_case  # Only a GUID is lower-cased on loading.


def _has_numbered_id(case: Identity) -> bool:
    return case.id is not None and _NUMBER.search(case.id) is not None and not _has_guid(case)


def _hash_with_turns(value: Json, turns: list[Turn]) -> str:
    texts = [turn.message.text for turn in turns]
    return hashlib.sha256(fingerprint([value or {}, texts]).encode()).hexdigest()[:DIGEST_LENGTH]
