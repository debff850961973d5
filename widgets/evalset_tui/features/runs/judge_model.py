"""Choosing the user's own model for judges and simulation, until the set is closed."""

from evalset_tui.editing.model_consent import configured_endpoint, confirm_request
from evalset_tui.features.runs import commands
from evalset_tui.features.runs.latest import LatestResults
from evalset_tui.shell.agent_runner import AgentRunner
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option

_TITLE = "Judge with your own model"
_SENDS = "For each case: the answer, tool calls and what is expected, and any simulation's prompts"


def needs_login(session: Session) -> bool:
    """Tell whether the selected case failed in a way that another model can fix."""
    result = session.service(LatestResults).selected
    if result is None:
        return False
    from evalset._features.runs.own_model import could_use_own_model

    return could_use_own_model(result)


async def choose_judge_model(session: Session) -> None:
    session.close_field()
    runner = session.service(AgentRunner)
    if runner.judge_model:
        options = [Option("Another model…", False, "a"), Option("UiPath's models", True, "u")]
        uses_uipath = await session.ask(Choose(f"Judges use {runner.judge_model}", options))
        if uses_uipath is None:
            return
        if uses_uipath:
            runner.chosen_judge = ""
            session.say("Judges and simulation now use UiPath's models, which need a login.")
            return
    name = await _ask_for_model(session)
    if name is None:
        return
    runner.chosen_judge = name
    await _retry_failures(session, name)


async def _ask_for_model(session: Session) -> str | None:
    from dataclasses import replace

    endpoint = await configured_endpoint(session)
    if endpoint is None:
        return None
    question = (
        f"The name of a model at {endpoint.host}. It is used until you close this set. "
        "To keep it, set judge_model under [llm] in the settings."
    )
    name = await session.ask(Ask(_TITLE, question, endpoint.model))
    if name and await confirm_request(session, replace(endpoint, model=name), _TITLE, _SENDS):
        return name
    return None


async def _retry_failures(session: Session, model: str) -> None:
    """Score again the answers that had an evaluator error. This does not run the agent."""
    from evalset._features.runs.results import Status

    latest = session.service(LatestResults)
    unjudged = []
    for case in session.document.cases:
        result = latest.result(case.key)
        if result and result.outcome.status is Status.EVALUATOR_ERROR:
            unjudged.append(case)
    if unjudged:
        await commands.rescore(session, unjudged)
    else:
        key = session.key("run_cases")
        session.say(f"Judges and simulation now use {model}. Run a case with {key}.")
