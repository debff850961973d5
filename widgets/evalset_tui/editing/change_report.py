"""Saying what a delete or a move did, and how to undo it."""

from collections.abc import Iterator
from contextlib import contextmanager

from evalset_tui.shell.session import Session


@contextmanager
def reporting_change(session: Session) -> Iterator[None]:
    """Report the undo step that the block makes. If the block says more, that is kept."""
    earlier = session.document.last_step
    session.say("")
    yield
    step = session.document.last_step
    if step is None or step is earlier:
        return
    report, style = session.last_notice
    done = f"Done: {step.title[0].lower()}{step.title[1:]}."
    if len(step.after.drafts) < len(step.before.drafts):
        report, style = f"{done} Its draft was removed too.", "warning"
    session.say(f"{report or done} {session.key('undo')} undoes it.", style)
