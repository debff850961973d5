"""Registers the audit."""

from evalset_tui.shell.actions import Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Session


async def _audit(session: Session) -> None:
    from evalset_tui.features.audit.flow import AuditFlow

    await session.service(AuditFlow).run()


FEATURE = Feature(
    "Many cases at once",
    [
        Action(
            "audit",
            "",
            "Audit this set",
            _audit,
            words="wrong answer, lenient, strict, false pass, threshold, test the evaluators",
        )
    ],
)
