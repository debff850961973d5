"""The rows of a case's key facts, and their marks in the expected answer."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from evalset._document.conversation_edits import EditedCase
from evalset._json.values import Json, JsonPath, get_at, path_text, remove_at, set_at
from evalset._json.write import text_or_json
from evalset._model.case_facts import fact_json, fact_paths, readable_facts
from evalset._model.case_view import CaseView
from evalset._model.key_facts import Fact, FactResult, MakeCall, NotCall, NotSay, Say
from evalset._model.phrase_search import find_phrase
from evalset._model.tool_names import tool_key
from evalset_tui.editing.message_edits import view_of
from evalset_tui.editing.path_rows import case_field
from evalset_tui.features.evaluators import fact_edits
from evalset_tui.features.evaluators.accept_answer import accept_answer
from evalset_tui.shell.rows import Row, button, field_row, heading, message_row, padded
from evalset_tui.shell.session import Session

_MOST_ALTERNATIVES_SHOWN = 3
# These footer hints are hidden, to make room for the hints about a fact.
_HIDDEN_HINTS = (("compose", ""), ("key_facts", ""), ("add_tool_call", ""), ("adopt", ""))


def fact_section(session: Session, evaluator_id: str, results: Sequence[FactResult]) -> list[Row]:
    """Make the Key facts section of the first tab. `results` is empty if the case has not run."""
    view = view_of(session)
    path = view.criteria.path(evaluator_id)
    facts = readable_facts(view.criteria.entries[evaluator_id])
    if facts is None:
        whole = case_field("key facts", "json", view.raw, path)
        return [heading("Key facts"), field_row("", whole)]

    missed = sum(not result.is_met for result in results)
    title = heading("Key facts", path)._replace(
        activate=fact_edits.show_menu, add=fact_edits.show_menu, hints=(("edit", "Options"),)
    )
    if missed:
        label = f"KEY FACTS  ✗ {missed} of {len(results)} missed"
        title = title._replace(label=label, label_style="error")
    elif results:
        title = title._replace(label="KEY FACTS  ✓ all met", label_style="good")

    rows = [title, *fact_rows(session, evaluator_id, results)]
    if session.document.read_only:
        return rows
    if missed:
        # The text is set below, because `button` would put "+" before it.
        accept = button(("+accept answer",), "", accept_answer)
        hints = (("edit", "Accept"), ("add", ""))
        rows.append(accept._replace(text="This answer is right too…", style="key", hints=hints))
    if not any(isinstance(fact, Say) for fact in facts):
        key = session.key("key_facts", "field")
        advice = f"To require words, select them while you edit the answer and press {key}."
        rows.append(message_row(advice))
    return rows


def fact_rows(session: Session, evaluator_id: str, results: Sequence[FactResult] = ()) -> list[Row]:
    """Make the rows of every fact, and the button that adds one."""
    view = view_of(session)
    base = view.criteria.path(evaluator_id)
    facts = readable_facts(view.criteria.entries[evaluator_id]) or []
    labels = padded([f"Must {fact.label}" for fact in facts])
    inner_paths = fact_paths(facts)
    open_path = session.field.field.path if session.field else None
    rows = []
    for position, fact in enumerate(facts):
        path = (*base, *inner_paths[position])
        result = results[position] if results else None
        row = _with_result(_fact_row(view, fact, path, labels[position]), result)
        rows.append(row._replace(delete=partial(fact_edits.remove_fact, position=position)))

        indent = len(row.label)
        if isinstance(fact, MakeCall):
            rows += [each._replace(indent=indent) for each in _argument_rows(view, fact, path)]
        elif path == open_path and not isinstance(fact, NotCall):
            rows.append(message_row("Put | between alternatives.", indent=indent))
        if result and _needs_explanation(fact, result):
            rows.append(message_row(f"Missed: {result.problem}", indent=indent))

    # The remaining results are about the calls that the evaluator's settings forbid.
    for result in results[len(facts) :]:
        if not result.is_met:
            rows.append(message_row(f"{result.reason} (a setting of the evaluator)", "error"))
    rows = [row._replace(hints=(*_HIDDEN_HINTS, *row.hints)) for row in rows]
    return [*rows, button(("+fact",), "Add a fact", fact_edits.show_menu)]


def _needs_explanation(fact: Fact, result: FactResult) -> bool:
    """Tell whether to say why a fact was missed. Missing words need no explanation."""
    if result.is_met:
        return False
    return result.is_unseen or not isinstance(fact, Say)


def _fact_row(view: CaseView, fact: Fact, path: JsonPath, label: str) -> Row:
    if isinstance(fact, MakeCall | NotCall):
        name_path = (*path, "name") if isinstance(fact, MakeCall) else path
        name = case_field(
            "tool name", "line", view.raw, name_path, parse=fact_edits.parse_tool_name
        )
        return field_row(label, name)._replace(style="tool", add=fact_edits.show_menu)

    def parse(text: str) -> Json:
        # Required and forbidden words are stored in the same way, so `Say` serves for both.
        return fact_json(Say(fact_edits.parse_phrases(text)))

    field = case_field(f"words to {fact.label}", "line", view.raw, path, parse=parse)
    field = field._replace(value=fact_edits.phrases_text(fact.phrases))
    text = fact_edits.phrases_text(fact.phrases[:_MOST_ALTERNATIVES_SHOWN])
    if len(fact.phrases) > _MOST_ALTERNATIVES_SHOWN:
        text += f" | {len(fact.phrases) - _MOST_ALTERNATIVES_SHOWN} more"
    return field_row(label, field)._replace(
        text=text,
        marks=((range(len(text)), "plain"),),  # Otherwise a number would be drawn as JSON.
        add=partial(_add_alternative, text=field.text),
        hints=(("add", "Alternative"),),
    )


def _add_alternative(session: Session, text: str) -> None:
    session.type_in_row()
    if session.field and session.field.text == text:
        session.field.insert(" | ")


def _with_result(row: Row, result: FactResult | None) -> Row:
    if result is None:
        return row
    if result.is_met:
        sign, style = "✓", "good"
    elif result.is_unseen:
        sign, style = "?", "warning"
    else:
        sign, style = "✗", "error"
    return row._replace(label=f"{sign} {row.label}", label_style=style)


def _argument_rows(view: CaseView, fact: MakeCall, fact_path: JsonPath) -> Iterator[Row]:
    """Make a row for each argument that is checked, and for each expected one that is ignored."""
    base = (*fact_path, "arguments")
    for inner_path in _argument_paths(fact.arguments):
        path = (*base, *inner_path)
        name = path_text(inner_path)
        row = field_row(f"{name} ", case_field(f"argument {name}", "json", view.raw, path))
        ignore = partial(_ignore_argument, path=path, name=name)
        yield row._replace(delete=ignore, hints=(("delete", "Ignore"),))

    calls = [call for call in view.expected_calls if tool_key(call.name) == tool_key(fact.name)]
    if len(calls) != 1 or not isinstance(calls[0].arguments, dict):
        return
    for name, value in calls[0].arguments.items():
        if name not in fact.arguments:
            require = partial(_require_argument, path=(*base, name), value=value)
            row = Row(
                (*base, name), label=f"{name} ", text="(any value)", style="muted", activate=require
            )
            yield row._replace(hints=(("edit", "Require"),))


def _argument_paths(arguments: Json, path: JsonPath = ()) -> Iterator[JsonPath]:
    """Yield the path of each value that can be ignored separately. A list's item cannot be."""
    for key, value in arguments.items():
        if isinstance(value, dict) and value:
            yield from _argument_paths(value, (*path, key))
        elif _is_list_of_objects(value):
            for position, item in enumerate(value):
                yield from _argument_paths(item, (*path, key, position))
        else:
            yield (*path, key)


def _is_list_of_objects(value: Json) -> bool:
    """Tell whether this is a list of objects, and at least one of them is not empty."""
    return isinstance(value, list) and any(value) and all(isinstance(item, dict) for item in value)


def _ignore_argument(session: Session, path: JsonPath, name: str) -> None:
    case = remove_at(view_of(session).raw, path)
    # Also remove the objects that this leaves empty.
    parent = path[:-1]
    while isinstance(parent[-1], str) and get_at(case, parent) == {}:
        case = remove_at(case, parent)
        parent = parent[:-1]
    session.apply(f"Ignore the argument {name}", EditedCase(case, path))
    session.say(f"Any value of {name} passes now.")


def _require_argument(session: Session, path: JsonPath, value: Json) -> None:
    case = set_at(view_of(session).raw, path, value)
    session.apply(f"Require the argument {path[-1]}", EditedCase(case, path))
    session.say(f"{path[-1]} must be {text_or_json(value)} now.")


def with_facts_marked(session: Session, evaluator_id: str, rows: list[Row]) -> list[Row]:
    """Mark the facts in the rows of the expected answer, except in one that is being typed in."""
    facts = readable_facts(view_of(session).criteria.entries[evaluator_id]) or []
    word_facts = tuple(fact for fact in facts if isinstance(fact, Say | NotSay))
    open_path = session.field.field.path if session.field else None
    marked = []
    for row in rows:
        is_answer = row.field and row.text and (row.part is None or row.part.kind == "text")
        if word_facts and is_answer and row.path != open_path:
            marked.append(row._replace(marks=_marks(row.text, word_facts)))
        else:
            marked.append(row)
    return marked


@lru_cache(maxsize=64)
def _marks(text: str, facts: tuple[Say | NotSay, ...]) -> tuple[tuple[range, str], ...]:
    marks = []
    for fact in facts:
        style = "fact" if isinstance(fact, Say) else "removed"
        for phrase in fact.phrases:
            marks += [(place, style) for place in find_phrase(phrase, text)]
    return tuple(sorted(marks, key=lambda mark: mark[0].start))
