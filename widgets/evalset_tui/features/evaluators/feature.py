"""Registers the Evaluators tab and its commands. The tab loads when it is first shown."""

from evalset._base.text import pluralize
from evalset_tui.features.evaluators.derive import derive_criteria
from evalset_tui.shell.actions import Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Actions, Session, Tab


async def _create(session: Session) -> None:
    from evalset_tui.features.evaluators.file_edits import create_evaluator

    await create_evaluator(session)


async def _offer_starter(session: Session) -> None:
    from evalset_tui.features.evaluators.starter import offer_starter

    await offer_starter(session)


def _reload(session: Session) -> None:
    session.document.reload_workspace()
    session.say(f"Read {pluralize(len(session.document.evaluators), 'evaluator')}.")


ACTIONS: Actions = (
    Action(
        "derive_criteria",
        "",
        "Derive tool-call criteria from the expected response",
        derive_criteria,
        available=lambda session: session.case,
        words="order, arguments, count",
        is_edit=True,
        is_destructive=True,
    ),
    Action(
        "create_evaluator",
        "",
        "Create an evaluator",
        _create,
        words="new, add, judge, grader, metric",
        is_edit=True,
    ),
    Action(
        "starter_evaluator",
        "",
        "Score this agent offline…",
        _offer_starter,
        words="same answer, with evaluators, set up, langgraph",
        is_edit=True,
    ),
    Action("read_evaluators", "", "Read the evaluator files again", _reload, words="refresh"),
)


def _rows(session: Session) -> list[Row]:
    from evalset_tui.features.evaluators.tab import evaluator_rows

    return evaluator_rows(session)


FEATURE = Feature("Evaluators", ACTIONS, [Tab("evaluators", lambda session: "Evaluators", _rows)])
