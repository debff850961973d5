"""Asks which of the project's evaluators to attach."""

from functools import partial

from evalset._model.header import evaluator_ids
from evalset_tui.features.evaluators.file_edits import create_evaluator
from evalset_tui.features.evaluators.set_edits import attach
from evalset_tui.features.evaluators.starter import offer_key_facts
from evalset_tui.shell.session import Handler, Session
from evalset_tui.ui.dialogs.choose import Choose, Option


async def choose_and_attach(session: Session) -> None:
    document = session.document
    document.require_writable()
    attached = evaluator_ids(document.state.header)
    options: list[Option[Handler]] = []
    for evaluator in document.evaluators.values():
        is_usable = not evaluator.why_unusable(document.format)
        if is_usable and evaluator.id not in attached and not evaluator.reads_facts:
            attach_it = partial(attach, ids=[evaluator.id])
            options.append(Option(evaluator.name, attach_it, detail=evaluator.path.name))
    if not any(each.reads_facts for each in document.context.attached):
        detail = "for an agent that rewords its answers"
        options.append(Option("Key facts", partial(offer_key_facts, is_chosen=True), detail=detail))
    options.append(Option("Create an evaluator…", create_evaluator))
    question = Choose("Attach an evaluator", options, filter_hint="type to filter")
    await session.show_menu(question)
