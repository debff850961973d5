"""Scoring made-up answers with `uipath eval`, in a temporary project that has no agent."""

import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from evalset._base.progress import report
from evalset._document.document import Document
from evalset._document.state import MAX_CASES
from evalset._features.audit.answer import Answer, ToolCall
from evalset._features.audit.subject import Subject
from evalset._features.runs.outcome import Outcome
from evalset._features.runs.run import POLL_SECONDS, Options, Run
from evalset._features.runs.runner import isolated
from evalset._json.style import INLINE
from evalset._json.values import JsonObject
from evalset._json.write import write
from evalset._model.criteria import CaseCriteria
from evalset._model.header import CASES_KEY, evaluator_ids
from evalset._model.keys import CRITERIA_KEY, OUTPUT, get_field

ENTRY_POINT = "replay"
_STAND_IN = Path(__file__).parent / "templates" / "stand_in.py"


class _Replay(Run):
    """It starts the project's runner outside the project, away from its code and its `.env`."""

    def _stage(self) -> None:
        super()._stage()
        assert self._folder is not None
        self._runner, self._root = isolated(self._runner), self._folder
        shutil.copyfile(_STAND_IN, self._folder / _STAND_IN.name)
        entry_points = {"functions": {ENTRY_POINT: f"{_STAND_IN.name}:{ENTRY_POINT}"}}
        (self._folder / "uipath.json").write_text(write(entry_points), encoding="utf-8")
        # Loading a custom evaluator runs its code, so only the chosen ones may be there.
        known = self._workspace.evaluators
        used = {known[id].path.name for id in evaluator_ids(self._state.header) if id in known}
        for file in (self._folder / "evaluators").iterdir():
            if file.name not in used:
                os.remove(file)


def score_answers(document: Document, trials: Sequence[tuple[Subject, Answer]]) -> list[Outcome]:
    """One start of the runner scores them all."""
    if not trials:
        return []
    if len(trials) > MAX_CASES:
        raise document.error(f"an audit would score over {MAX_CASES:,} answers; audit fewer cases")
    ids = {check.evaluator.id: None for subject, _ in trials for check in subject.checks}
    cases = [_as_case(str(number), *trial) for number, trial in enumerate(trials)]
    header = {"version": "1.0", "id": "audit", "name": "Audit", "evaluatorRefs": list(ids)}
    staged = Document.from_bytes(write({**header, CASES_KEY: cases}, INLINE).encode(), "audit")
    staged.path = document.path  # which is how a run finds the evaluators and the runner
    with _Replay(staged, staged.cases, Options(ENTRY_POINT)) as run:
        while not run.poll():
            report(f"Scoring made-up answers: {run.progress}")
            time.sleep(POLL_SECONDS)
        return run.read_outcomes()


def _as_case(id: str, subject: Subject, answer: Answer) -> JsonObject:
    """It has nothing else of the real case, so no tool or input is simulated."""
    entries = CaseCriteria(subject.value).entries
    return {
        "id": id,
        "name": id,
        "inputs": {"output": write(answer.output, INLINE), "spans": list(map(_span, answer.calls))},
        OUTPUT: get_field(subject.value, OUTPUT),
        CRITERIA_KEY: {check.evaluator.id: entries[check.evaluator.id] for check in subject.checks},
    }


def _span(call: ToolCall) -> JsonObject:
    return {
        "tool.name": call.name,
        "input.value": write(call.arguments, INLINE),
        "output.value": write({"content": call.output}, INLINE),
        **({"tool.id": call.id} if call.id else {}),
    }
