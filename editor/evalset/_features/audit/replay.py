"""Scoring made-up answers with `uipath eval`, without the project's code or its login."""

from collections.abc import Sequence

from evalset._base.progress import report
from evalset._document.document import Document
from evalset._document.state import MAX_CASES
from evalset._features.audit.answer import MadeUpAnswer
from evalset._features.audit.audited_case import AuditedCase
from evalset._features.audit.real_shape import real_output
from evalset._features.llm.endpoint import Endpoint
from evalset._features.runs.results import Outcome
from evalset._features.runs.run import Run, RunOptions
from evalset._features.runs.scoring import score_entries
from evalset._features.runs.staging import REPLAY_ENTRY_POINT, GivenAnswer, Replay, tool_span
from evalset._json.style import INLINE
from evalset._json.values import JsonObject
from evalset._json.write import write
from evalset._model.header import CASES_KEY
from evalset._model.keys import CRITERIA_KEY, OUTPUT, get_field

# An answer without calls gets this span. It proves that the agent was traced and made no calls.
_AGENT_SPAN: JsonObject = {"name": "agent", "attributes": {"openinference.span.kind": "AGENT"}}


def score_answers(
    document: Document,
    answers: Sequence[tuple[AuditedCase, MadeUpAnswer]],
    own_model: Endpoint | None,
) -> list[Outcome]:
    """Get UiPath's own scores for each answer. One start of the runner scores them all."""
    if len(answers) > MAX_CASES:
        raise document.error(f"an audit would score over {MAX_CASES:,} answers; audit fewer cases")
    if not answers:
        return []
    trial_set = _trial_set(document, [audited for audited, _ in answers])
    replay = Replay([_given_answer(*pair) for pair in answers], uses_project=False)
    options = RunOptions(REPLAY_ENTRY_POINT, own_model=own_model)
    with Run(trial_set, trial_set.cases, options, replay=replay) as run:
        run.wait(lambda: report(f"Scoring made-up answers: {run.progress}"))
        entries = list(zip(trial_set.cases, run.entries(), strict=True))
    return score_entries(entries, "v1", run.snapshot.evaluators, keep_false_passes=True)


def _trial_set(document: Document, audited_cases: Sequence[AuditedCase]) -> Document:
    """Make a set with a case for each answer, and only the evaluators that an audit may run."""
    cases = [_trial_case(str(number), each) for number, each in enumerate(audited_cases)]
    ids: list[str] = []
    for case in cases:
        ids += [id for id in case[CRITERIA_KEY] if id not in ids]
    header = {"version": "1.0", "id": "audit", "name": "Audit", "evaluatorRefs": ids}
    text = write({**header, CASES_KEY: cases}, INLINE)
    trial_set = Document.from_bytes(text.encode(), "audit")
    trial_set.path = document.path  # A run uses the path to find the evaluators and the runner.
    return trial_set


def _trial_case(id: str, audited: AuditedCase) -> JsonObject:
    entries = audited.view.criteria.entries
    return {
        "id": id,
        "name": id,
        "inputs": {},
        OUTPUT: get_field(audited.view.raw, OUTPUT),
        CRITERIA_KEY: {check.evaluator.id: entries[check.evaluator.id] for check in audited.checks},
    }


def _given_answer(audited: AuditedCase, answer: MadeUpAnswer) -> GivenAnswer:
    spans = [
        tool_span(call.name, call.arguments, {"content": call.output}, call.id)
        for call in answer.calls
    ]
    return GivenAnswer(real_output(answer, audited.output_context), spans or [_AGENT_SPAN])
