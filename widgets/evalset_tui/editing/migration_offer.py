"""Offers to migrate a legacy set, because that format has no place for key facts."""

from inspect import isawaitable

from evalset._base.styled import Paragraph
from evalset._features.evaluators.starter import why_facts_need_v1
from evalset_tui.shell.actions import EDITOR
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option


async def migrate_for_facts(session: Session) -> bool:
    """Offer to migrate a legacy set. Return whether it is a v1 set afterwards."""
    body = [Paragraph(why_facts_need_v1(session.document.workspace))]
    options = [Option("Migrate the set to v1…", True, key="m"), Option("Cancel", False, key="c")]
    if not await session.ask(Choose("Key facts needs a v1 set", options, body)):
        return False
    migration = session.app.keymap.action("migrate", EDITOR).run(session)
    if isawaitable(migration):
        await migration
    return session.app.session is session and session.document.format == "v1"
