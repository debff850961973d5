"""Offers the evaluator that scores this agent offline."""

from collections.abc import Sequence
from typing import NamedTuple

from evalset._base.styled import Paragraph
from evalset._features.evaluators.starter import (
    create_starter,
    describe_starter,
    starter_kind,
)
from evalset._model.evaluator_kinds import KEY_FACTS, EvaluatorKind
from evalset._model.evaluators import Evaluator
from evalset._model.header import selected_entry_point
from evalset._project.agent_output import AgentOutput
from evalset_tui.editing.migration_offer import migrate_for_facts
from evalset_tui.features.evaluators.set_edits import attach
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.choose import Choose, Option


class _Offer(NamedTuple):
    kind: EvaluatorKind
    replaced: Sequence[Evaluator] = ()


async def offer_starter(session: Session) -> None:
    """Ask whether the agent rewords its answers, and attach the evaluator that suits it."""
    document = session.document
    document.require_writable()
    document.reload_workspace()
    workspace = document.workspace
    output = AgentOutput(workspace.agent(), selected_entry_point(document.state.header))
    is_chat = session.view is None or session.view.is_conversation
    attached = document.context.attached
    candidates = [each for each in attached if not each.is_same_answer] if is_chat else []

    def find_unsuitable() -> list[Evaluator]:
        return [evaluator for evaluator in candidates if output.hides_reply_from(evaluator)]

    unsuitable = await session.run_job("Reading the agent", find_unsuitable)

    kind = starter_kind(workspace)
    label, about = describe_starter(workspace)
    _, about_facts = describe_starter(workspace, KEY_FACTS)
    body = [
        Paragraph("Is the agent a language model, which words each answer differently?", "strong"),
        Paragraph(about_facts[0], label="Yes  "),
        Paragraph(" ".join(about), label="No   "),
    ]
    options = [Option("Yes: use Key facts (recommended)", _Offer(KEY_FACTS), "y")]
    if unsuitable:
        body.append(Paragraph(f"These cannot read this agent's replies: {_names(unsuitable)}."))
        options.append(Option(f"No: {label} in their place", _Offer(kind, unsuitable), "r"))
    options.append(Option(f"No: {label}", _Offer(kind), "s"))

    offer = await session.ask(Choose("Score this agent offline", options, body))
    if offer is None:
        return
    if offer.kind is KEY_FACTS:
        await offer_key_facts(session, is_chosen=True)
    else:
        await _create_and_attach(session, offer)


async def offer_key_facts(session: Session, *, is_chosen: bool = False) -> None:
    """Offer to attach Key facts.

    `is_chosen` means that the user has already chosen it. The user is then asked only if it could
    replace other evaluators.
    """
    document = session.document
    document.require_writable()
    if not document.traits.has_criteria and not await migrate_for_facts(session):
        return
    document.reload_workspace()
    label, about = describe_starter(document.workspace, KEY_FACTS)
    options = [Option(label, _Offer(KEY_FACTS), "a")]
    word_for_word = [each for each in document.context.attached if each.needs_same_words]
    if word_for_word:
        about.append(f"These fail a right answer in other words: {_names(word_for_word)}.")
        options.insert(0, Option(f"{label} in their place", _Offer(KEY_FACTS, word_for_word), "r"))

    offer: _Offer | None = _Offer(KEY_FACTS)
    if word_for_word or not is_chosen:
        body = [Paragraph(text) for text in about]
        offer = await session.ask(Choose("Score with Key facts", options, body))
    if offer is not None:
        await _create_and_attach(session, offer)


async def _create_and_attach(session: Session, offer: _Offer) -> None:
    evaluator, files = create_starter(session.document.workspace, offer.kind)
    session.document.reload_workspace()
    file_names = " and ".join(file.name for file in files)
    saved = f"Saved {file_names}. " if files else ""
    replaced = [each.id for each in offer.replaced]
    await attach(session, [evaluator.id], prefix=saved, replaced=replaced)


def _names(evaluators: Sequence[Evaluator]) -> str:
    return ", ".join(each.name for each in evaluators)
