"""Adds key facts to the conversation. A case without them costs nothing, and imports nothing."""

from functools import partial

from evalset_tui.features.evaluators.fact_state import LastFactResults, facts_id
from evalset_tui.shell.rows import Row
from evalset_tui.shell.session import Session


def show_facts(session: Session) -> None:
    session.extra_rows.insert(0, partial(_section, session))  # above the actual answer
    session.mark_expected = partial(_marked, session)


def _section(session: Session) -> list[Row]:
    evaluator_id = facts_id(session)
    if evaluator_id is None:
        return []
    from evalset_tui.features.evaluators.fact_rows import fact_section

    return fact_section(session, evaluator_id, session.service(LastFactResults).results)


def _marked(session: Session, rows: list[Row]) -> list[Row]:
    evaluator_id = facts_id(session)
    if evaluator_id is None:
        return rows
    from evalset_tui.features.evaluators.fact_rows import with_facts_marked

    return with_facts_marked(session, evaluator_id, rows)
