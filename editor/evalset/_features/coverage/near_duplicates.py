"""Groups of texts that are nearly the same, found without comparing every pair."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import shake_128
from itertools import chain
from struct import Struct

from evalset._base.progress import track

_THRESHOLD = 0.7  # the share of trigrams that two texts must have in common
_END_LENGTH = 300  # only this many characters at each end of a long text are compared
_BANDS, _ROWS = 12, 3
_HASHES = Struct(f"<{_BANDS * _ROWS}H")
_MAX_PER_BAND = 16  # a band shared by more groups than this does not distinguish them
_MAX_COMPARISONS = 4
_CACHED_TRIGRAMS = 8192  # enough for an alphabet; in Chinese nearly every trigram is new
_NOT_WORDS = re.compile(r"[\W_]+")


def near_duplicates(texts: Sequence[str]) -> list[list[int]]:
    """Positions of similar texts, largest group first. Each is similar to its group's first.

    This is MinHash with bands: similar texts very likely agree in some band of their signatures.
    A text is compared only with the few groups that it agrees with most.
    """
    same: dict[str, list[int]] = {}
    for position, text in enumerate(texts):
        if normalized := _normalize(text):
            same.setdefault(normalized, []).append(position)
    hashes = lru_cache(_CACHED_TRIGRAMS)(_hashes)
    groups: list[tuple[str, list[int]]] = []
    by_band: dict[tuple[int, ...], list[int]] = {}
    for normalized, positions in track(same.items(), "comparing"):
        trigrams = _trigrams(normalized)
        signature = list(map(min, zip(*map(hashes, trigrams), strict=True)))
        bands = [(at, *signature[at : at + _ROWS]) for at in range(0, len(signature), _ROWS)]
        agreeing = Counter(chain.from_iterable(by_band.get(band, ()) for band in bands))
        for group, _ in agreeing.most_common(_MAX_COMPARISONS):
            if _similarity(trigrams, _trigrams(groups[group][0])) >= _THRESHOLD:
                groups[group][1].extend(positions)
                break
        else:
            for band in bands:
                if len(listed := by_band.setdefault(band, [])) < _MAX_PER_BAND:
                    listed.append(len(groups))
            groups.append((normalized, positions))
    found = [sorted(positions) for _, positions in groups if len(positions) > 1]
    return sorted(found, key=len, reverse=True)


def find_similar(text: str, others: Iterable[str]) -> str | None:
    """The first of `others` that is nearly the same as `text`."""
    trigrams = _trigrams(_normalize(text))
    similar = (
        each for each in others if _similarity(trigrams, _trigrams(_normalize(each))) >= _THRESHOLD
    )
    return next(similar, None) if trigrams else None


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
