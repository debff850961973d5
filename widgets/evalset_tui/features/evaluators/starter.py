"""Offering the evaluator that scores this agent offline."""

from evalset._features.evaluators.starter import create_starter, describe_starter
from evalset._model.header import selected_entry_point
from evalset._project.agent_output import AgentOutput
from evalset_tui.features.evaluators.set_edits import attach
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import Paragraph


async def offer_starter(session: Session) -> None:
    document = session.document
    document.require_writable()
    document.reload_workspace()
    workspace = document.workspace
    output = AgentOutput(workspace.agent(), selected_entry_point(document.state.header))
    is_chat = session.view is None or session.view.is_conversation
    others = [each for each in document.context.attached if is_chat and not each.reads_any_reply]
    unsuited = await session.run_job(
        "Reading the agent", lambda: list(filter(output.hides_reply_from, others))
    )
    label, about = describe_starter(workspace)
    options = [Option(label, list[str](), "s")]
    if unsuited:
        names = ", ".join(each.name for each in unsuited)
        about.append(f"These cannot read this agent's replies: {names}.")
        options.insert(0, Option(f"{label} in their place", [each.id for each in unsuited], "r"))
    body = [Paragraph(text) for text in about]
    if (replaced := await session.ask(Choose("Score this agent offline", options, body))) is None:
        return
    evaluator, files = create_starter(workspace)
    document.reload_workspace()
    saved = f"Saved {' and '.join(each.name for each in files)}. " if files else ""
    await attach(session, [evaluator.id], saved, replaced)
