"""Adds and removes the selected case's key facts, and asks for those that other cases lack."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from evalset._base.errors import EvalSetError
from evalset._base.progress import track
from evalset._base.styled import Paragraph
from evalset._base.text import pluralize, quoted, short_list, shorten
from evalset._document.conversation_edits import EditedCase
from evalset._document.state import DocumentCase
from evalset._json.write import text_or_json
from evalset._model.case_facts import (
    distinct_facts,
    expected_reply,
    fact_gap,
    fact_paths,
    facts_of,
    with_facts,
    without_each,
)
from evalset._model.case_view import CaseView
from evalset._model.fact_derivation import derive_facts
from evalset._model.key_facts import (
    Fact,
    MakeCall,
    MalformedFactsError,
    NotCall,
    NotSay,
    Say,
    fact_text,
    is_said,
    own_words,
)
from evalset._model.phrase_search import find_phrase, tokenize
from evalset._model.tool_names import tool_key
from evalset_tui.editing.message_edits import view_of
from evalset_tui.editing.open_turn import turn_being_typed
from evalset_tui.features.evaluators.fact_state import (
    LastFactResults,
    facts_evaluator_id,
    is_editing_answer,
)
from evalset_tui.shell.rows import FIRST_TAB
from evalset_tui.shell.session import Handler, Session
from evalset_tui.ui.dialogs.ask import Ask
from evalset_tui.ui.dialogs.ask_name import AskName
from evalset_tui.ui.dialogs.choose import Choose, Option

_HOW_TO_TYPE = 'Put ; between facts and | between alternatives, as in "30 days; free | no charge".'
_LONGEST_QUOTE = 400
# This matches a link's address, the signs for emphasis, code and links, and an escaping backslash.
_MARKDOWN = re.compile(r"\]\([^()\s]*\)|[*`\[\]]|\\(?=\W)")


# Facts as they are typed


def phrases_text(phrases: Sequence[str]) -> str:
    """Write alternatives on one line, with "|" between them.

    Line breaks and "|" inside a phrase become spaces. That is safe, since matching ignores them.
    """
    return " | ".join(single_spaced(phrase.replace("|", " ")) for phrase in phrases)


def single_spaced(text: str) -> str:
    return " ".join(text.split())


def parse_phrases(text: str) -> tuple[str, ...]:
    phrases = tuple(part.strip() for part in text.split("|") if tokenize(part))
    if not phrases:
        raise EvalSetError("a fact needs a word or a number")
    return phrases


def parse_phrase_lists(text: str) -> list[tuple[str, ...]]:
    return [parse_phrases(part) for part in text.split(";") if tokenize(part)]


def parse_tool_name(text: str) -> str:
    if not text.strip():
        raise EvalSetError("a fact needs the name of a tool")
    return text.strip()


def selected_words(session: Session) -> str:
    """Return the whole words that are selected in the expected answer, without Markdown."""
    opened = session.field
    if opened is None or not is_editing_answer(session):
        return ""
    start, end = sorted(opened.selection)
    tokens = [token for token in tokenize(opened.text) if token.start < end and token.end > start]
    if start == end or not tokens:
        return ""
    written = opened.text[tokens[0].start : tokens[-1].end]
    if tokens[0].value.startswith("-"):  # A negative number's token starts after its sign.
        written = f"-{written}"
    plain = phrases_text([_MARKDOWN.sub("", written)])
    # Without its Markdown, the phrase may no longer match the answer.
    return plain if find_phrase(plain, opened.text) else written


# The selected case


def attached_facts_id(session: Session) -> str | None:
    """Return the id of the set's Key facts evaluator."""
    if not session.document.traits.has_criteria:
        return None
    for evaluator in session.document.context.attached:
        if evaluator.reads_facts:
            return evaluator.id
    return None


def _evaluator_id(session: Session) -> str:
    evaluator_id = facts_evaluator_id(session) or attached_facts_id(session)
    assert evaluator_id is not None, "Key facts is attached before its edits are offered"
    return evaluator_id


def case_facts(session: Session) -> list[Fact]:
    try:
        return facts_of(view_of(session).raw, _evaluator_id(session))
    except MalformedFactsError as error:
        raise EvalSetError(f"Correct this case's key facts first: {error}.") from None


def set_facts(session: Session, title: str, facts: list[Fact], focus: Fact | None = None) -> None:
    """Replace the selected case's facts as one undo step, and select `focus` among them."""
    view = view_of(session)
    evaluator_id = _evaluator_id(session)
    path = session.document.selection.path
    if focus is not None:
        inner_path = fact_paths(facts)[facts.index(focus)]
        path = (*view.criteria.path(evaluator_id), *inner_path)
        if isinstance(focus, MakeCall):
            path = (*path, "name")
    session.apply(title, EditedCase(with_facts(view.raw, facts, evaluator_id), path))


def _add_facts(session: Session, added: Sequence[Fact]) -> None:
    facts = distinct_facts([*case_facts(session), *added])
    set_facts(session, "Add a key fact", facts, focus=added[-1])


def remove_fact(session: Session, position: int) -> None:
    facts = case_facts(session)
    del facts[position]
    set_facts(session, "Delete a key fact", facts)


def require_words(session: Session, phrase: str) -> None:
    """Add a fact. An open field stays open, so that more words can be selected."""
    if turn_being_typed(session):
        session.close_field()  # Otherwise the next key would write the case without the new fact.
    facts = distinct_facts([*case_facts(session), Say((phrase,))])
    set_facts(session, "Require words", facts)
    session.say(f"Every answer must now say {quoted(phrase)}.", "good")


async def show_menu(session: Session) -> None:
    session.document.require_writable()
    session.close_field()
    options: list[Option[Handler]] = []
    if session.view is not None:
        options = [
            Option("Words that the agent must say…", _ask_required_words, "s"),
            Option("Words that it must not say…", _ask_forbidden_words, "n"),
            Option("A tool that it must call…", partial(_ask_tool, is_forbidden=False), "c"),
            Option("A tool that it must not call…", partial(_ask_tool, is_forbidden=True), "t"),
            Option("Add the values and calls of the expected answer", _add_derived_facts, "d"),
        ]
    if session.service(LastFactResults).has_missed_facts:
        options.insert(0, Option("This answer is right too…", _accept_answer, "r"))
    options.append(Option("Go through the cases that require no words", fill_gaps, "g"))
    await session.show_menu(Choose("Key facts", options))


def _accept_answer(session: Session) -> None:
    session.run_action("accept_answer")


async def _ask_required_words(session: Session) -> None:
    text = await session.ask(_words_dialog("Words that the agent must say", view_of(session)))
    if text:
        _add_facts(session, [Say(phrases) for phrases in parse_phrase_lists(text)])


def _words_dialog(title: str, view: CaseView, if_empty: str = "") -> Ask:
    reply = expected_reply(view)
    texts = own_words(reply) if reply else []
    prompt = view.prompt.message.text if view.prompt else text_or_json(view.inputs)
    short_prompt = shorten(single_spaced(prompt), _LONGEST_QUOTE // 2)
    short_answer = shorten(single_spaced(" ".join(texts)), _LONGEST_QUOTE)
    question = (
        f"Prompt: {short_prompt}\n"
        f"Expected: {short_answer or '(nothing)'}\n\n"
        f"Type the few words that a right answer has in any wording. {_HOW_TO_TYPE}"
    )
    return Ask(title, question, check=_check_against(texts), if_empty=if_empty)


def _check_against(expected: list[str]) -> Callable[[str], str | None]:
    """Make the check for typed words.

    Words that the expected answer lacks may be a typo, so they are accepted only the second time.
    """
    already_warned: set[str] = set()

    def check(text: str) -> str | None:
        phrase_lists = parse_phrase_lists(text)
        if not phrase_lists:
            return "Type a word or a number."
        if not expected or text in already_warned:
            return None
        for phrases in phrase_lists:
            if not any(is_said(phrase, expected) for phrase in phrases):
                already_warned.add(text)
                words = fact_text(Say(phrases))
                return f"The expected answer does not say {words}. Enter adds it all the same."
        return None

    return check


async def _ask_forbidden_words(session: Session) -> None:
    question = 'An answer with any of them fails. Put ; between them, as in "refund; money back".'
    title = "Words that the agent must not say"
    text = await session.ask(Ask(title, question, check=_check_against(expected=[])))
    if text:
        _add_facts(session, [NotSay(phrases) for phrases in parse_phrase_lists(text)])


async def _ask_tool(session: Session, is_forbidden: bool) -> None:
    if is_forbidden:
        title = "A tool that the agent must not call"
        question = "The calls that this case requires are still allowed."
    else:
        title = "A tool that the agent must call"
        question = "Other calls are allowed too."
    name = await session.ask(AskName(title, question, session.catalog().tool_names("call")))
    if not name:
        return
    if is_forbidden:
        _add_facts(session, [NotCall(name)])
    else:
        _add_facts(session, [_required_call(session, name)])


def _required_call(session: Session, name: str) -> MakeCall:
    """Make a fact that requires a call to this tool.

    It has the arguments of an expected call that is not yet a fact. If there is no such call, it
    allows any arguments.
    """
    for fact in without_each(derive_facts(view_of(session)), case_facts(session)):
        if isinstance(fact, MakeCall) and fact.name == tool_key(name):
            return fact
    return MakeCall(name)


def _add_derived_facts(session: Session) -> None:
    """Add the facts that the expected answer implies and the case does not have yet."""
    facts = case_facts(session)
    called = [tool_key(fact.name) for fact in facts if isinstance(fact, MakeCall)]
    added = []
    for fact in derive_facts(view_of(session)):
        if isinstance(fact, MakeCall) and fact.name in called:
            called.remove(fact.name)  # each existing fact accounts for only one expected call
        elif fact not in facts:
            added.append(fact)
    if not added:
        raise EvalSetError("The expected answer has no other number, date, id or call.")
    _add_facts(session, added)
    session.say(f"Added {pluralize(len(added), 'fact')}.", "good")


# The cases that lack facts


async def offer_to_fill_gaps(
    session: Session, without_facts: Sequence[DocumentCase], without_words: Sequence[DocumentCase]
) -> None:
    """List the cases that got no facts or no required words, and offer to go through them."""
    total = len(session.document.cases)
    done = total - len(without_facts) - len(without_words)
    cases_in_all = pluralize(total, "case")
    body = [
        Paragraph(
            "Facts were derived from the numbers, dates, times, ids and tool calls in the "
            f"expected answers. That is enough to start with in {done:,} of {cases_in_all}."
        )
    ]
    groups = {
        "got no fact, and cannot pass": without_facts,
        "got only tool calls, so any words pass": without_words,
    }
    for problem, cases in groups.items():
        if cases:
            names = short_list(case.label for case in cases)
            text = f"{pluralize(len(cases), 'case')} {problem}: {names}."
            body.append(Paragraph(text, label="! ", label_style="warning"))
    options = [
        Option("Go through them, and type their key words", True, "g"),
        Option(f"Later, with {session.key('key_facts')}", False, "l"),
    ]
    if await session.ask(Choose("Key facts is attached", options, body)):
        await fill_gaps(session)


async def fill_gaps(session: Session) -> None:
    """Show each case that requires no words, and ask for some."""
    document = session.document
    evaluator_id = _evaluator_id(session)

    def find_gaps() -> list[DocumentCase]:
        cases = track(document.cases, "searching")
        return [case for case in cases if fact_gap(case.node.peek(), document.format, evaluator_id)]

    cases = await session.run_job("Finding the cases", find_gaps)
    if not cases:
        session.say("Every case has facts, and requires words where it expects some.", "good")
        return
    filled = 0
    for number, case in enumerate(cases, 1):
        session.select(case.key, tab=FIRST_TAB)
        if session.view is None:
            continue
        title = f"Key words, {number} of {len(cases)}: {case.label}"
        text = await session.ask(_words_dialog(title, session.view, if_empty="skip"))
        if text is None:
            break
        if text and session.document.selection.case == case.key:
            _add_facts(session, [Say(phrases) for phrases in parse_phrase_lists(text)])
            filled += 1
    message = f"Added facts to {pluralize(filled, 'case')}."
    if filled < len(cases):
        left = len(cases) - filled
        key = session.key("key_facts")
        session.say(f"{message} {left:,} left; {key} goes through them again.", "warning")
    else:
        session.say(f"{message} {session.key('run_all', 'outline')} runs every case.", "good")
