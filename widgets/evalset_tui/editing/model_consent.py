"""Shows where a request to a model goes, and asks before anything is sent."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset._base.styled import Paragraph
from evalset._base.text import capitalize_first
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import Read

if TYPE_CHECKING:
    from evalset._features.llm.endpoint import Endpoint


async def configured_endpoint(session: Session) -> Endpoint | None:
    """Return the model to use. If there is none, show how to set one up and return None."""
    from evalset._features.llm.endpoint import NotConfiguredError, find_endpoint

    try:
        return find_endpoint(session.document.workspace.run_folder())
    except NotConfiguredError as error:
        text = capitalize_first(error.message)
    steps = []
    for line in text.split("\n"):
        bullet = "• " if line.startswith("- ") else ""
        steps.append(Paragraph(line.removeprefix("- "), label=bullet))
    await session.ask(Read("Set up a model", steps))
    return None


async def confirm_request(session: Session, endpoint: Endpoint, title: str, sends: str) -> bool:
    """Ask whether requests may go to this endpoint. `sends` says what they hold."""
    details = [*endpoint.describe(), ("Sends", sends)]
    body = [Paragraph(text, label=f"{label:<8}", label_style="muted") for label, text in details]
    options = [Option(f"Send to {endpoint.host}", True, key="s"), Option("Cancel", False, key="c")]
    is_confirmed = await session.ask(Choose(title, options, body))
    return bool(is_confirmed)
