"""Registers the Evaluators tab and its commands. The tab loads when it is first shown."""

from functools import partial

from evalset._base.text import pluralize
from evalset_tui.features.evaluators.fact_state import (
    LastFactResults,
    facts_evaluator_id,
    is_editing_answer,
)
from evalset_tui.shell.actions import FIELD, PANES, Action
from evalset_tui.shell.registry import Feature, tab_action
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Actions, Explanation, Session, Tab, has_case


async def _derive(session: Session) -> None:
    from evalset_tui.features.evaluators.derive import derive_criteria

    await derive_criteria(session)


async def _create(session: Session) -> None:
    from evalset_tui.features.evaluators.file_edits import create_evaluator

    await create_evaluator(session)


async def _offer_starter(session: Session) -> None:
    from evalset_tui.features.evaluators.starter import offer_starter

    await offer_starter(session)


async def _attach(session: Session) -> None:
    from evalset_tui.features.evaluators.attach_menu import choose_and_attach

    await choose_and_attach(session)


async def _key_facts(session: Session) -> None:
    """Require the selected words, or else offer the other edits. Attach the evaluator if needed."""
    from evalset_tui.features.evaluators import fact_edits
    from evalset_tui.features.evaluators.starter import offer_key_facts

    case = session.document.selection.case
    words = fact_edits.selected_words(session)
    if fact_edits.attached_facts_id(session) is None:
        session.close_field()
        await offer_key_facts(session)
        if words and fact_edits.attached_facts_id(session) and session.document.state.case(case):
            session.select(case)
            fact_edits.require_words(session, words)
    elif words:
        fact_edits.require_words(session, words)
    else:
        await fact_edits.show_menu(session)


def _can_require_words(session: Session) -> bool:
    """Tell whether to offer the key. In a field, it is offered only for the expected answer."""
    if session.field is None:
        return facts_evaluator_id(session) is not None
    return is_editing_answer(session) and session.document.traits.has_criteria


async def _accept_answer(session: Session) -> None:
    from evalset_tui.features.evaluators.accept_answer import accept_answer

    await accept_answer(session)


def _reload(session: Session) -> None:
    session.document.reload_workspace()
    session.say(f"Read {pluralize(len(session.document.evaluators), 'evaluator')}.")


ACTIONS: Actions = (
    Action(
        "key_facts",
        "ctrl+b",
        "Key facts: require the selected words, or add a fact…",
        _key_facts,
        scopes=PANES | FIELD,
        hint="Key facts",
        useful=_can_require_words,
        words="must say, must not say, forbid, keywords, phrase, alternative, paraphrase",
        is_edit=True,
    ),
    Action(
        "accept_answer",
        "",
        "This answer is right too…",
        _accept_answer,
        available=lambda session: session.service(LastFactResults).has_missed_facts,
        words="relax key facts, loosen, allow",
        is_edit=True,
    ),
    Action(
        "derive_criteria",
        "",
        "Derive tool-call criteria from the expected response",
        _derive,
        available=has_case,
        words="assert tool calls",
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
        words="same answer, with evaluators, set up, langgraph, language model",
        is_edit=True,
    ),
    Action(
        "attach_evaluator",
        "",
        "Attach an evaluator to the set…",
        _attach,
        words="add, use, judge, grader, metric",
        is_edit=True,
    ),
    tab_action(
        "evaluators",
        "Evaluators and criteria: the Evaluators tab",
        words="detach, weight, assertions, scoring",
    ),
    Action("read_evaluators", "", "Read the evaluator files again", _reload, words="refresh"),
)


def _rows(session: Session) -> list[Row]:
    from evalset_tui.features.evaluators.tab import evaluator_rows

    return evaluator_rows(session)


def _explain(session: Session) -> Explanation:
    from evalset_tui.features.evaluators.explanation import explain_selected

    return explain_selected(session)


def _add_facts_to_conversation(session: Session) -> None:
    """Show key facts in the first tab. Their code loads only when a case has some."""
    session.extra_rows.insert(0, partial(_fact_section, session))  # above the actual answer
    session.mark_expected = partial(_with_facts_marked, session)


def _fact_section(session: Session) -> list[Row]:
    evaluator_id = facts_evaluator_id(session)
    if evaluator_id is None:
        return []
    from evalset_tui.features.evaluators.fact_rows import fact_section

    return fact_section(session, evaluator_id, session.service(LastFactResults).results)


def _with_facts_marked(session: Session, rows: list[Row]) -> list[Row]:
    evaluator_id = facts_evaluator_id(session)
    if evaluator_id is None:
        return rows
    from evalset_tui.features.evaluators.fact_rows import with_facts_marked

    return with_facts_marked(session, evaluator_id, rows)


_TAB = Tab("evaluators", title=lambda session: "Evaluators", rows=_rows, explain=_explain)
FEATURE = Feature("Evaluators", ACTIONS, tabs=[_TAB], services=[_add_facts_to_conversation])
