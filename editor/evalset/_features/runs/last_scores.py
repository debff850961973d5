"""Each case's score in its last run. It is only a cache: losing it loses the change column."""

import hashlib
import json
import os
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path
from pydantic import BaseModel, ConfigDict

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError
from evalset._document.state import CaseKey, State
from evalset._features.runs.results import PastScore, Results


class _Cache(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    version: Literal[2]
    cases: dict[str, PastScore]


def with_previous(results: Results, path: Path | None, state: State) -> Results:
    scores, names = _read(path) if path else {}, _names(state)
    cases = [result.after(scores.get(names.get(result.case.key, ""))) for result in results.cases]
    return results._replace(cases=cases)


def save_last_scores(results: Results, path: Path, state: State) -> None:
    scores, names = _read(path), _names(state)
    for result in results.cases:
        if score := result.as_past_score():
            scores[names[result.case.key]] = score
    kept = {name: vars(scores[name]) for name in names.values() if name in scores}
    with suppress(OSError, EvalSetError):
        _file(path).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_file(path), [json.dumps({"version": 2, "cases": kept}).encode("ascii")])


def _names(state: State) -> dict[CaseKey, str]:
    """Ids can repeat, so each is numbered."""
    seen: Counter[str] = Counter()
    names = {}
    for case in state.cases:
        seen[case.id] += 1
        names[case.key] = f"{case.id}#{seen[case.id]}"
    return names


def _file(path: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:32]
    return user_cache_path("evalset", appauthor=False) / "scores" / f"{digest}.json"


def _read(path: Path) -> dict[str, PastScore]:
    try:
        data = json.loads(_file(path).read_bytes())
        if "version" not in data:  # the first format: only a number for each case
            data = {"version": 2, "cases": {name: {"score": data[name]} for name in data}}
        cases = _Cache.model_validate(data).cases
    except (OSError, ValueError, TypeError, LookupError):
        return {}
    return {name: past for name, past in cases.items() if 0 <= past.score <= 100}
