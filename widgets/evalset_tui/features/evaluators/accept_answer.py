"""Relaxes a case's key facts, so that the agent's last answer passes too."""

from collections.abc import Sequence

from evalset._base.errors import EvalSetError
from evalset._base.styled import Paragraph
from evalset._base.text import pluralize, shorten
from evalset._model.case_facts import Relaxation, relaxations, with_relaxations
from evalset._model.key_facts import Fact, FactResult, Say, fact_text, is_said, own_words
from evalset_tui.editing.message_edits import view_of
from evalset_tui.features.evaluators.fact_edits import (
    case_facts,
    parse_phrases,
    set_facts,
    single_spaced,
)
from evalset_tui.features.evaluators.fact_state import LastFactResults
from evalset_tui.shell.session import Session
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.choose import Choose, Option
from evalset_tui.ui.dialogs.paragraphs import bullet_list, signed_paragraph

_TITLE = "This answer is right too"
_LONGEST_ANSWER = 500


async def accept_answer(session: Session) -> None:
    session.document.require_writable()
    session.close_field()
    state = session.document.state
    reply = session.last_reply()
    results = session.service(LastFactResults).results
    if reply is None or all(result.is_met for result in results):
        raise EvalSetError("The last answer to this case missed no key fact.")
    facts = case_facts(session)
    _require_relaxable(results, facts)
    texts = own_words(reply, view_of(session).raw.get("inputs"))

    changes = await _review_relaxations(session, facts, relaxations(results, texts), texts)
    if changes is None:
        return
    session.require_unchanged(state)
    set_facts(session, _TITLE, with_relaxations(facts, changes))
    relaxed = pluralize(len(changes), "fact")
    session.say(f"Relaxed {relaxed}. {session.key('undo')} takes it back.", "good")


def _require_relaxable(results: Sequence[FactResult], facts: list[Fact]) -> None:
    """Raise if changing this case's facts cannot make the answer pass."""
    for result in results:
        if result.is_unseen:
            raise EvalSetError(result.problem)
        if not result.is_met and result.fact not in facts:
            raise EvalSetError(
                f"The settings of Key facts forbid {fact_text(result.fact)} in every case. "
                "Require that call in this case, or change the settings in the Evaluators tab."
            )


async def _review_relaxations(
    session: Session, facts: list[Fact], changes: list[Relaxation], texts: list[str]
) -> list[Relaxation] | None:
    """Show the changes until the user accepts them. A missed phrase can get an alternative."""
    while True:
        chosen = await session.ask(_dialog(facts, changes, texts))
        if chosen is None:
            return None
        if not isinstance(chosen, Say):
            return changes
        phrases = await _ask_other_words(session, chosen, texts)
        if phrases:
            index = changes.index(Relaxation(chosen, new=None))
            changes[index] = Relaxation(chosen, Say((*chosen.phrases, *phrases)))


def _dialog(facts: list[Fact], changes: list[Relaxation], texts: list[str]) -> Choose[Say | bool]:
    """Make the dialog. It answers with True to accept, or with a fact that needs other words."""
    body = [Paragraph(_answer_text(texts), "muted"), Paragraph()]
    body += bullet_list([_describe(change) for change in changes])
    options: list[Option[Say | bool]] = []
    for old, new in changes:
        if isinstance(old, Say) and new is None and texts:
            label = f'Keep "{old.phrases[0]}", and accept other words for it…'
            key = str(len(options) + 1)[:1]  # a key is one character
            options.append(Option(label, old, key))

    remaining = with_relaxations(facts, changes)
    relax: Option[Say | bool] = Option("Relax the facts", True, "r")
    if remaining and _requires_words(facts) and not _requires_words(remaining):
        body.append(signed_paragraph("Any words would then pass.", "warning"))
        options.append(relax)  # last, so that enter does not choose it
    elif remaining:
        options.insert(0, relax)
    elif options:
        body.append(signed_paragraph("No fact would be left, so choose other words.", "warning"))
    else:
        raise EvalSetError("No fact would be left. Add one that this answer meets first.")
    return Choose(_TITLE, options, body)


def _requires_words(facts: list[Fact]) -> bool:
    return any(isinstance(fact, Say) for fact in facts)


def _answer_text(texts: list[str]) -> str:
    words = single_spaced(" ".join(texts))
    return f"The answer: {shorten(words, _LONGEST_ANSWER) or '(no words)'}"


def _describe(change: Relaxation) -> str:
    rule = f"must {change.old.label} {fact_text(change.old)}"
    if change.new is None:
        return f"Remove: {rule}"
    return f"Change: {rule}\n    to: must {change.new.label} {fact_text(change.new)}"


async def _ask_other_words(session: Session, fact: Say, texts: list[str]) -> tuple[str, ...]:
    def check(text: str) -> str | None:
        is_in_answer = any(is_said(phrase, texts) for phrase in text.split("|"))
        return None if is_in_answer else "The answer does not have these words."

    question = f"{_answer_text(texts)}\n\nType its words that mean {fact_text(fact)}."
    text = await session.ask(Ask("Other words", question, check=check))
    return parse_phrases(text) if text else ()
