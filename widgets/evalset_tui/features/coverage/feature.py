"""Registers the coverage view."""

from evalset._base.text import one_line, shorten
from evalset_tui.shell.actions import Action
from evalset_tui.shell.case_filter import filter_to
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Session


async def _show_coverage(session: Session) -> None:
    from evalset._features.coverage.survey import survey
    from evalset_tui.features.coverage.dialog import Coverage

    state = session.document.state
    workspace = session.document.workspace
    sections = await session.run_job("Reading the cases", lambda: survey(state, workspace.agent()))
    chosen = await session.ask(Coverage(sections, can_generate=not session.document.read_only))
    if chosen is None:
        return
    if isinstance(chosen, str):  # The user chose a gap.
        session.run_action("generate", gap=chosen)
        return
    keys = [key for key in chosen.cases if session.document.state.case(key)]
    if not keys:
        session.say(f"There is no such case yet. Press {session.key('new_case')} to add one.")
        return
    filter_to(session, keys, one_line(shorten(chosen.label)))


FEATURE = Feature(
    "Many cases at once",
    [
        Action(
            "coverage",
            "",
            "Show what the cases cover",
            _show_coverage,
            words="coverage, gaps, statistics, duplicates",
        )
    ],
)
