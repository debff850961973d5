"""Groups of texts that are nearly the same, found without comparing every pair."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from hashlib import shake_128
from itertools import chain
from struct import Struct

SIMILAR = 0.7  # the share of three-letter pieces that two texts must have in common
_ENDS = 300  # of a long text, this many characters at either end count
_BANDS, _ROWS = 12, 3
_HASHES = Struct(f"<{_BANDS * _ROWS}H")
_LISTED = 16  # groups kept under one band; a band that more share tells nothing
_COMPARED = 4
_NOT_WORDS = re.compile(r"[\W_]+")


def near_duplicates(texts: Sequence[str]) -> list[list[int]]:
    """Positions of similar texts, largest group first. Each is similar to its group's first.

    This is MinHash with bands: similar texts very likely agree in some band of their signatures.
    A text is compared only with the few groups that it agrees with most.
    """
    same: dict[str, list[int]] = {}
    for position, text in enumerate(texts):
        if plain := _plain(text):
            same.setdefault(plain, []).append(position)
    hashes = cache(_hashes)
    groups: list[tuple[str, list[int]]] = []
    by_band: dict[tuple[int, ...], list[int]] = {}
    for plain, positions in same.items():
        pieces = _pieces(plain)
        signature = list(map(min, zip(*map(hashes, pieces), strict=True)))
        bands = [(at, *signature[at : at + _ROWS]) for at in range(0, len(signature), _ROWS)]
        agreeing = Counter(chain.from_iterable(by_band.get(band, ()) for band in bands))
        for group, _ in agreeing.most_common(_COMPARED):
            if _similarity(pieces, _pieces(groups[group][0])) >= SIMILAR:
                groups[group][1].extend(positions)
                break
        else:
            for band in bands:
                if len(listed := by_band.setdefault(band, [])) < _LISTED:
                    listed.append(len(groups))
            groups.append((plain, positions))
    found = [sorted(positions) for _, positions in groups if len(positions) > 1]
    return sorted(found, key=len, reverse=True)


def _plain(text: str) -> str:
    if len(text) > 2 * _ENDS:
        text = f"{text[:_ENDS]} {text[-_ENDS:]}"
    return _NOT_WORDS.sub(" ", text.casefold()).strip() or text.strip()


def _pieces(plain: str) -> set[str]:
    padded = f" {plain} "
    return {padded[at : at + 3] for at in range(len(plain))}


def _hashes(piece: str) -> tuple[int, ...]:
    digest = shake_128(piece.encode("utf-8", "surrogatepass")).digest(_HASHES.size)
    return _HASHES.unpack(digest)


def _similarity(left: set[str], right: set[str]) -> float:
    shared = len(left & right)
    return shared / (len(left) + len(right) - shared)
