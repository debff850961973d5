"""The main tab. It shows a case as a chat, or as its inputs and expected output."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, chain

from evalset._document.fields import behavior_field, part_field
from evalset._json.write import text_or_json
from evalset._model.call_text import (
    ATTACHMENT_SIGN,
    CALL_SIGN,
    RESULT_SIGN,
    result_label,
    result_sign,
)
from evalset._model.case_view import CaseView, Turn
from evalset._model.messages import AGENT, USER, Part
from evalset_tui.editing import message_edits
from evalset_tui.editing.details_tab import whole_case_field
from evalset_tui.editing.open_turn import composed_turn, shown_view
from evalset_tui.editing.tool_results import entered_results
from evalset_tui.editing.value_rows import criteria_rows, differing_copies_rows, side_rows
from evalset_tui.shell.rows import (
    FIRST_TAB,
    TEXT_INDENT,
    Row,
    button,
    field_row,
    heading,
    message_row,
)
from evalset_tui.shell.session import Session, Tab


def _title(session: Session) -> str:
    return "Case" if session.view and not session.view.is_conversation else "Conversation"


def _rows(session: Session) -> list[Row]:
    view = shown_view(session)
    case = session.case
    if case is None:
        text = f"Press {session.key('new_case')} to add one, or {session.key('import')} for many."
        return [message_row(f"This set has no cases. {text}")]
    edit_key = session.key("edit", "outline")
    if view is None:
        field = whole_case_field(session, case)
        advice = f"Press {edit_key} to correct its JSON."
        reason = f"This case cannot be shown: {session.unreadable_reason}. {advice}"
        return [message_row(reason, "error"), field_row("", field)._replace(gap=True)]

    rows = _chat_rows(session, view) if view.is_conversation else []
    rows += side_rows(view, "inputs", is_first=not rows)
    rows += session.mark_expected(side_rows(view, "output", is_first=not rows))
    for extra_rows in session.extra_rows:
        rows += extra_rows()
    rows += criteria_rows(view)
    behavior = field_row("", behavior_field(view), placeholder=f"(none: {edit_key} describes it)")
    return [
        *rows,
        heading("Expected behaviour"),
        *differing_copies_rows(view, "behavior"),
        behavior,
    ]


def _chat_rows(session: Session, view: CaseView) -> list[Row]:
    rows = [heading("History", gap=False), *_history_rows(session, view)]
    rows.append(button(("+exchange",), "Add an exchange", message_edits.append_exchange))
    rows.append(heading("Prompt"))
    if view.prompt:
        rows += _turn_rows(view.prompt)
    else:
        rows.append(button(("+prompt",), "Add the prompt", message_edits.add_prompt))
    rows += [heading("Expected response"), *differing_copies_rows(view, "response")]
    blocks = session.memo.each("expected rows", view.expected, lambda _, turn: _turn_rows(turn))
    expected = session.mark_expected(list(chain.from_iterable(blocks)))
    if composed_turn(session):
        rows += _with_entered_results(session, expected)
    else:
        rows += expected
    rows.append(button(("+expected",), "Add an expected message", message_edits.append_expected))
    return rows


def _history_rows(session: Session, view: CaseView) -> Iterator[Row]:
    """Return the rows of the history. Those of unchanged turns come from the memo."""
    openings = [turn.opens_exchange for turn in view.history]
    # A turn's exchange number is the count of exchanges that have been opened up to that turn.
    exchange_numbers = list(accumulate(openings, initial=0))[1:]

    def rows_of(index: int, turn: Turn) -> list[Row]:
        return _turn_rows(turn, exchange_numbers[index])

    return chain.from_iterable(
        session.memo.each("history rows", view.history, rows_of, context=openings)
    )


def _with_entered_results(session: Session, rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the rows, and under each call's arguments the result that the user entered for it."""
    results = iter(entered_results(session))
    for row in rows:
        yield row
        if not row.part or row.part.kind != "arguments":
            continue
        if result := next(results, None):
            text = f"{text_or_json(result.value)} (saved if the chat continues)"
            label = result_sign(result)
            yield Row(
                path=None, label=label, text=text, style="muted", indent=TEXT_INDENT + 2, fold_at=2
            )


def _turn_rows(turn: Turn, exchange: int = 0) -> list[Row]:
    message = turn.message
    rows = []
    if turn.opens_exchange:
        rows.append(_exchange_row(turn, exchange))
    for number, text in enumerate(message.texts):
        rows.append(_text_row(turn, number, text))
    for number, file in enumerate(message.attachments):
        name = _part_row(turn, Part("attachment", number), ATTACHMENT_SIGN, file.name)
        rows += [
            name._replace(label_style="tool", style="tool", indent=TEXT_INDENT),
            _part_row(turn, Part("mime_type", number), "type ", file.mime_type),
            _part_row(turn, Part("attachment_id", number), "id   ", file.id),
        ]
    for number, call in enumerate(message.calls):
        name = _part_row(turn, Part("call", number), CALL_SIGN, call.name)
        arguments = _part_row(turn, Part("arguments", number))
        rows += [
            name._replace(label_style="tool", style="tool", indent=TEXT_INDENT),
            arguments._replace(is_json=True, value=call.arguments, fold_at=12),
        ]
        if turn.section == "history":
            rows.append(_result_row(turn, number))
    return rows


def _exchange_row(turn: Turn, exchange: int) -> Row:
    return Row(
        (*turn.path, "exchange"),
        f"Exchange {exchange}",
        gap=exchange > 1,
        turn=turn,
        add=partial(message_edits.offer_additions, turn=turn, part=None),
        delete=partial(message_edits.delete_exchange, turn=turn),
        move=partial(message_edits.move_exchange, turn=turn),
    )


def _text_row(turn: Turn, number: int, text: str) -> Row:
    message = turn.message
    speaker = f"{message.speaker} " if number == 0 else ""
    return _part_row(turn, Part("text", number))._replace(
        label=speaker.ljust(TEXT_INDENT),
        label_style=message.role if message.role in (USER, AGENT) else "warning",
        text=text,
        placeholder="(no text)",
        indent=0,
        is_entry=turn.section == "prompt",
    )


def _result_row(turn: Turn, number: int) -> Row:
    result = turn.message.calls[number].result
    row = _part_row(turn, Part("result", number), RESULT_SIGN)._replace(fold_at=6)
    if result is None:
        return row._replace(placeholder="(no result)")
    if result.is_error:
        row = row._replace(label=result_label(result), label_style="error")
    if isinstance(result.value, str) and result.value:
        return row._replace(text=result.value, style="string")
    return row._replace(is_json=True, value=result.value)


def _part_row(turn: Turn, part: Part, label: str = "", text: str = "") -> Row:
    return Row(
        turn.part_path(part),
        label=label,
        text=text,
        placeholder="(empty)",
        indent=TEXT_INDENT + 2,
        turn=turn,
        part=part,
        field=partial(part_field, turn, part),
        add=partial(message_edits.offer_additions, turn=turn, part=part),
        delete=partial(message_edits.delete_part, turn=turn, part=part),
        move=partial(message_edits.move_part, turn=turn, part=part),
    )


TAB = Tab(FIRST_TAB, _title, _rows)
