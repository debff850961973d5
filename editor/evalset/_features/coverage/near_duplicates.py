"""Find groups of texts that are nearly the same, without comparing every pair."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import shake_128
from itertools import chain
from struct import Struct
from typing import NamedTuple

from evalset._base.progress import track

_THRESHOLD = 0.7  # the share of trigrams that two texts must have in common
_END_LENGTH = 300  # only this many characters at each end of a long text are compared
_BANDS = 12
_HASHES_PER_BAND = 3
_HASHES = Struct(f"<{_BANDS * _HASHES_PER_BAND}H")
_MAX_PER_BAND = 16  # a band shared by more groups than this does not distinguish them
_MAX_COMPARISONS = 4
_CACHED_TRIGRAMS = 8192  # enough for an alphabet; in Chinese nearly every trigram is new
_NOT_WORDS = re.compile(r"[\W_]+")


class _SimilarTexts(NamedTuple):
    first_text: str
    positions: list[int]


def near_duplicates(texts: Sequence[str]) -> list[list[int]]:
    """Group the positions of similar texts, with the largest group first.

    Each text is similar to the first one in its group. This is MinHash with bands: similar texts
    very likely agree in some band of their signatures. A text is compared only with the few groups
    that it agrees with most.
    """
    positions_by_text: dict[str, list[int]] = {}
    for position, text in enumerate(texts):
        normalized = _normalize(text)
        if normalized:
            positions_by_text.setdefault(normalized, []).append(position)

    cached_hashes = lru_cache(_CACHED_TRIGRAMS)(_hashes)
    groups: list[_SimilarTexts] = []
    by_band: dict[tuple[int, ...], list[int]] = {}  # the indexes of the groups that have a band
    for normalized, positions in track(positions_by_text.items(), "comparing"):
        trigrams = _trigrams(normalized)
        bands = _bands(map(cached_hashes, trigrams))
        agreeing = Counter(chain.from_iterable(by_band.get(band, ()) for band in bands))
        for index, _ in agreeing.most_common(_MAX_COMPARISONS):
            group = groups[index]
            if _similarity(trigrams, _trigrams(group.first_text)) >= _THRESHOLD:
                group.positions.extend(positions)
                break
        else:  # no group is similar, so the text starts a new one
            for band in bands:
                indexes = by_band.setdefault(band, [])
                if len(indexes) < _MAX_PER_BAND:
                    indexes.append(len(groups))
            groups.append(_SimilarTexts(normalized, positions))
    found = [sorted(group.positions) for group in groups if len(group.positions) > 1]
    return sorted(found, key=len, reverse=True)


def _bands(trigram_hashes: Iterable[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """Cut a text's signature into bands. The signature has the lowest value of each hash."""
    signature = list(map(min, zip(*trigram_hashes, strict=True)))
    # Each band starts with its position, so that it matches only the same band of another text.
    return [
        (at, *signature[at : at + _HASHES_PER_BAND])
        for at in range(0, len(signature), _HASHES_PER_BAND)
    ]


def find_similar(text: str, others: Iterable[str]) -> str | None:
    """Return the first of `others` that is nearly the same as `text`."""
    trigrams = _trigrams(_normalize(text))
    if not trigrams:
        return None
    for other in others:
        if _similarity(trigrams, _trigrams(_normalize(other))) >= _THRESHOLD:
            return other
    return None


def _normalize(text: str) -> str:
    if len(text) > 2 * _END_LENGTH:
        text = f"{text[:_END_LENGTH]} {text[-_END_LENGTH:]}"
    return _NOT_WORDS.sub(" ", text.casefold()).strip() or text.strip()


def _trigrams(normalized: str) -> set[str]:
    padded = f" {normalized} "
    return {padded[at : at + 3] for at in range(len(normalized))}


def _hashes(trigram: str) -> tuple[int, ...]:
    digest = shake_128(trigram.encode("utf-8", "surrogatepass")).digest(_HASHES.size)
    return _HASHES.unpack(digest)


def _similarity(left: set[str], right: set[str]) -> float:
    shared = len(left & right)
    return shared / (len(left) + len(right) - shared)
