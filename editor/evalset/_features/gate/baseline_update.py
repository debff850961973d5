"""Writing a baseline: the whole of it, or only the lines that are out of date."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import mode

from evalset._base.atomic_write import write_atomically
from evalset._base.errors import EvalSetError
from evalset._document.case_matching import LiveIdentity
from evalset._document.state import CaseKey, DocumentCase
from evalset._features.gate.baseline_file import (
    DECIMALS,
    SAVE_AGAIN,
    BaselineCase,
    BaselineFile,
    BaselineSet,
    read_baseline,
)
from evalset._features.gate.baseline_match import BaselineMatch, SetBaseline, evaluator_digest
from evalset._features.runs.plan import RunPlan
from evalset._features.runs.results import (
    CaseResult,
    Grade,
    Outcome,
    Results,
    Status,
    guessed_maximums,
    merge_runs,
)


def save_baseline(path: Path, runs: Sequence[tuple[RunPlan, Results]]) -> list[str]:
    """Write the file. Returns the sets that the old file had and the new one lacks."""
    old_sets: list[BaselineSet] = []
    with suppress(EvalSetError):
        old_sets = read_baseline(path).sets
    root = _common_root([plan for plan, _ in runs])
    sets = []
    for plan, results in runs:
        lines = [_line_for(result) for result in results.cases]
        sets.append(_set_for(plan, root, lines, guessed_maximums(results.evaluators)))
    write_atomically(path, [BaselineFile(sets).encode(sets)])
    files = [each.file for each in sets]
    return [each.file for each in old_sets if each.file not in files]


def outdated_cases(baseline: SetBaseline, chosen: Collection[CaseKey]) -> list[DocumentCase]:
    """List the cases that an update must run: those that are out of date, and the `chosen` ones."""
    plan = baseline.plan
    saved_evaluators = baseline.saved.evaluators if baseline.saved else {}
    left_out = [id for id in plan.skipped if id in saved_evaluators]
    if left_out:
        raise EvalSetError(
            f"the baseline has scores from {', '.join(left_out)}; update it without leaving that "
            f"out, or {SAVE_AGAIN}"
        )
    cases = []
    for case in plan.document.cases:
        line = baseline.lines.get(case.key)
        if (
            line is None
            or line.is_edited
            or case.key in chosen
            or _loses_all_scores(plan, line.saved)
        ):
            cases.append(case)
    return cases


def _loses_all_scores(plan: RunPlan, saved: BaselineCase) -> bool:
    return bool(saved.scores) and saved.scores.keys().isdisjoint(plan.evaluators)


def usual_run_count(file: BaselineFile) -> int:
    """Count the runs that most cases have, so that an updated case gets as many."""
    counts = []
    for saved in file.sets:
        counts += [len(case.run_scores()) for case in saved.cases if case.runs]
    return mode(counts or [1])


def update_baseline(path: Path, match: BaselineMatch, results: Sequence[Results]) -> bool:
    """Store the new results, and remove deleted cases and sets. True if the file changed."""
    root = match.root or _common_root([baseline.plan for baseline in match.sets])
    sets = list(match.others)
    for baseline, own_results in zip(match.sets, results, strict=True):
        sets.append(_updated_set(baseline, own_results, root))
    data = match.file.encode(sets)
    if data == match.file.encode(match.file.sets):
        return False
    write_atomically(path, [data])
    return True


def _updated_set(baseline: SetBaseline, results: Results, root: Path) -> BaselineSet:
    plan = baseline.plan
    factors = baseline.scale_factors(results)
    new_lines = {result.case.key: _line_for(result) for result in results.cases}
    lines = []
    for case in plan.document.cases:
        if case.key in new_lines:
            lines.append(new_lines[case.key])
        elif case.key in baseline.lines:
            saved = baseline.lines[case.key].saved
            kept = saved.rescaled(factors).with_evaluators(plan.evaluators)
            identity = {"id": case.id, "name": case.name, "digest": LiveIdentity(case).content}
            lines.append(kept.model_copy(update=identity))
    maximums = {}
    ran = {total.evaluator for total in results.evaluators}
    for id, maximum in baseline.guessed_maximums.items():
        if id in plan.evaluators and id not in ran:
            maximums[id] = maximum
    return _set_for(plan, root, lines, maximums | guessed_maximums(results.evaluators))


def _set_for(
    plan: RunPlan, root: Path, lines: list[BaselineCase], maximums: dict[str, float]
) -> BaselineSet:
    return BaselineSet(
        file=Path(os.path.relpath(plan.path, root)).as_posix(),
        id=plan.set_id,
        entry_point=plan.entry_point,
        judge_model=plan.judge_model,
        evaluators={id: evaluator_digest(plan, id) for id in sorted(plan.evaluators)},
        skipped_evaluators=sorted(plan.skipped),
        guessed_maximums=dict(sorted(maximums.items())),
        cases=lines,
    )


def _line_for(result: CaseResult) -> BaselineCase:
    """Make a case's line. Its runs are sorted, so that the same scores give the same line."""
    runs = sorted(result.counted_runs, key=_worst_first)
    scored_runs = []
    for run in runs:
        scored_runs.append(
            {each.evaluator: round(each.value or 0, DECIMALS) for each in run.scores}
        )
    evaluator_ids = set().union(*scored_runs)
    lowest = {}
    run_scores = {}
    for id in sorted(evaluator_ids):
        lowest[id] = min(scores[id] for scores in scored_runs if id in scores)
        run_scores[id] = [
            scores.get(id) if run.status is Status.SCORED else None
            for run, scores in zip(runs, scored_runs, strict=True)
        ]
    outcome = merge_runs(runs)
    pass_rate = None
    if result.grade is Grade.FLAKY:
        pass_rate = round(100 * result.passes / len(result.runs), DECIMALS)
    return BaselineCase(
        id=result.case.id,
        name=result.case.name,
        score=None if outcome.score is None else round(outcome.score, DECIMALS),
        scores=lowest,
        crashed=outcome.status is Status.CRASHED,
        pass_rate=pass_rate,
        runs=run_scores,
        digest=LiveIdentity(result.case).content,
    )


def _worst_first(run: Outcome) -> tuple[bool, list[float]]:
    return not run.is_incomplete, [score.value or 0 for score in run.scores]


def _common_root(plans: Sequence[RunPlan]) -> Path:
    """Find the folder that holds all the projects. Paths from it are the same on any machine."""
    roots = [os.path.abspath(plan.document.workspace.root()) for plan in plans]
    try:
        return Path(os.path.commonpath(roots))
    except ValueError:
        raise EvalSetError("sets on different drives cannot share a baseline") from None
