"""The editor's actions for running cases, and for what can be done with their results."""

from functools import partial

from evalset_tui.features.runs import commands, judge_model, triage
from evalset_tui.features.runs.display import ResultDisplay
from evalset_tui.features.runs.latest import LatestResults
from evalset_tui.features.runs.page_actions import PAGE_ACTIONS
from evalset_tui.features.runs.rescoring import AutomaticRescoring
from evalset_tui.features.runs.service import Runs
from evalset_tui.shell.actions import EDITOR, Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Actions, Session, has_case


def _has_results(session: Session) -> bool:
    return bool(session.service(LatestResults).entries)


def _has_result(session: Session) -> bool:
    return session.service(LatestResults).selected is not None


def _can_adopt(session: Session) -> bool:
    latest = session.service(LatestResults)
    status, result = session.case and latest.status(session.case), latest.selected
    return bool(status and status.needs_attention and result and result.outcome.output)


def _is_stale(session: Session) -> bool:
    status = session.case and session.service(LatestResults).status(session.case)
    return bool(status and status.stale_reason)


def _cases_to_look_at(session: Session) -> int:
    counts = session.service(LatestResults).counts()
    return sum(counts[grade] for grade in counts.keys() - {"", "passed", "stale"})


def _can_adopt_and_go_on(session: Session) -> bool:
    return _can_adopt(session) and _cases_to_look_at(session) > 1


ACTIONS: Actions = (
    Action(
        "run_cases",
        "f5",
        "Run the selected or marked cases",
        lambda session: commands.run(session, session.chosen_cases),
        EDITOR,
        "Run",
        applies=has_case,
        words="test, evaluate, execute",
        is_edit=True,
    ),
    Action(
        "run_all",
        "ctrl+f5",
        "Run every case",
        lambda session: commands.run(session, session.document.cases),
        applies=has_case,
        words="run all, test all, evaluate all",
        is_edit=True,
    ),
    Action(
        "run_and_report",
        "",
        "Run every case, and report to Studio Web",
        lambda session: commands.run(session, session.document.cases, report=True),
        applies=has_case,
        words="upload, publish, report, studio web",
        is_edit=True,
        is_destructive=True,
    ),
    Action(
        "cancel_run",
        "",
        "Cancel the run",
        lambda session: session.service(Runs).cancel(),
        available=lambda session: session.service(Runs).is_running,
        words="stop, abort",
        is_destructive=True,
    ),
    Action(
        "run_log",
        "",
        "Show the run's log",
        commands.show_log,
        available=lambda session: session.service(Runs).last,
        words="output, console",
    ),
    Action(
        "entry_point",
        "",
        "Choose the entry point to run…",
        commands.change_entry_point,
        words="entrypoint, main",
    ),
    Action("open_results", "", "Open a results file…", commands.open_results, words="load, scores"),
    Action(
        "scores",
        "f6 s",
        "Scores, or the log during a run",
        commands.show_scores,
        hint="Scores",
        applies=lambda session: _has_results(session) or session.service(Runs).last,
        words="results, failures",
    ),
    Action(
        "compare",
        "=",
        "Compare expected and actual",
        commands.compare,
        hint="Compare",
        applies=_has_result,
        words="answer, diff",
    ),
    Action(
        "adopt",
        "ctrl+u",
        "Adopt the answer as expected, for the selected or marked cases",
        triage.adopt_chosen,
        hint="Adopt",
        useful=_can_adopt,
        applies=_has_results,
        words="accept, approve, update",
        is_edit=True,
        is_destructive=True,
    ),
    Action(
        "continue_from_answer",
        "",
        "Continue from the actual answer",
        triage.continue_from_answer,
        applies=_has_result,
        words="follow-up",
        is_edit=True,
    ),
    Action(
        "adopt_and_next",
        "f10",
        "Adopt the whole answer and go to the next failure",
        triage.adopt_and_next,
        hint="Adopt, next",
        useful=_can_adopt_and_go_on,
        applies=_has_result,
        words="accept, approve, update",
        is_edit=True,
        is_destructive=True,
    ),
    Action(
        "next_failure",
        "f7 >",
        "Next failure, or case with no expectation",
        partial(triage.go_to_failure, step=1),
        hint="Next failure",
        useful=_cases_to_look_at,
        words="failing, failed, regression, triage",
        meaning="next",
    ),
    Action(
        "previous_failure",
        "shift+f7 <",
        "Previous failure, or case with no expectation",
        partial(triage.go_to_failure, step=-1),
        words="failing, failed, regression",
        meaning="previous",
    ),
    Action(
        "filter_failures",
        "",
        "Filter to the failures",
        triage.filter_failures,
        applies=_has_results,
        words="failing, failed, only",
    ),
    Action(
        "filter_no_expectation",
        "",
        "Filter to the cases that ran with no expectation",
        triage.filter_no_expectation,
        applies=_has_results,
        words="unanswered, empty, only",
    ),
    Action(
        "run_failures",
        "",
        "Run the failures again",
        commands.run_failures,
        applies=_has_results,
        words="rerun, retry, failed, failing",
        is_edit=True,
    ),
    Action(
        "rescore",
        "",
        "Score the last answers again, without the agent",
        commands.rescore,
        hint="Score again",
        available=_has_results,
        useful=_is_stale,
        words="rescore, refresh, stale, judge",
        is_edit=True,
    ),
    Action(
        "judge_model",
        "",
        "Judge with your own model…",
        judge_model.choose_judge_model,
        hint="Judge with your model",
        useful=judge_model.needs_login,
        words="llm, login, openai, ollama",
        is_edit=True,
    ),
    Action(
        "compare_runs",
        "",
        "Compare two past runs…",
        commands.compare_runs,
        words="history, trend, earlier",
    ),
)
FEATURE = Feature(
    "Running", (*ACTIONS, *PAGE_ACTIONS), services=[Runs, ResultDisplay, AutomaticRescoring]
)
