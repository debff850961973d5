"""Rows for mockito behaviours. Each has a function, its arguments, and what it answers."""

from functools import partial

from evalset._base.errors import EvalSetError
from evalset._document.conversation_edits import EditedCase
from evalset._document.fields import Field, require_object
from evalset._json.values import Json, JsonObject, JsonPath, get_at, kind_of, set_at
from evalset_tui.editing.path_rows import (
    as_list_item,
    ask_tool,
    case_field,
    case_of,
    delete_at,
    edit_arguments,
    insert_item,
    tool_row,
)
from evalset_tui.shell.rows import Row, button, field_row
from evalset_tui.shell.session import Handler, Session
from evalset_tui.ui.dialogs.choose import Choose, Option

# The SDK creates the exception by calling the class that this key names.
_TARGET = "_target_"
_INITIAL_VALUES = {"return": {}, "raise": {_TARGET: "builtins.RuntimeError"}}


def mockito_rows(case: JsonObject, list_path: JsonPath) -> list[Row]:
    rows = []
    for index, behavior in enumerate(get_at(case, list_path)):
        path = (*list_path, index)
        add = partial(_choose_addition, path=path)
        name = tool_row(path, (*path, "function"), behavior["function"], "display")
        rows.append(as_list_item(name, "behaviour", path, add)._replace(gap=True))
        rows += [row._replace(indent=2, add=add) for row in _argument_rows(case, path)]
        for number in range(len(behavior["then"])):
            place = (*path, "then", number)
            add = partial(_choose_addition, path=path, at=number + 1)
            rows.append(
                as_list_item(_answer_row(case, place), "answer", place, add)._replace(indent=2)
            )
    add_button = button(
        ("+behaviour",), "Add a behaviour", partial(_add_behavior, list_path=list_path)
    )
    return [*rows, add_button._replace(gap=bool(rows))]


def _argument_rows(case: JsonObject, behavior: JsonPath) -> list[Row]:
    path = (*behavior, "arguments")
    tool = get_at(case, (*behavior, "function"))
    if get_at(case, path) is None:
        match = partial(_match_arguments, path=path, tool=tool)
        return [
            Row(
                path,
                label="when    ",
                text="any arguments",
                label_style="key",
                style="muted",
                activate=match,
                form=match,
            )
        ]
    positional = case_field(
        "positional arguments", "json", case, (*path, "args"), parse=_require_list, default=[]
    )
    named = _kwargs_field(case, path)
    form = partial(edit_arguments, tool=tool, field=named, in_form=True)
    rows = [field_row("args    ", positional), field_row("kwargs  ", named)._replace(form=form)]
    return [row._replace(delete=partial(delete_at, noun="arguments", path=path)) for row in rows]


def _kwargs_field(case: JsonObject, path: JsonPath) -> Field:
    return case_field(
        "keyword arguments", "json", case, (*path, "kwargs"), parse=require_object, default={}
    )


def _answer_row(case: JsonObject, path: JsonPath) -> Row:
    answer = get_at(case, path)
    value_path = (*path, "value")
    if answer["type"] == "return":
        return field_row("return  ", case_field("returned value", "json", case, value_path))
    value = answer["value"]
    if isinstance(value, dict) and list(value) == [_TARGET]:
        field = case_field("exception", "line", case, (*value_path, _TARGET), parse=_require_class)
    else:
        field = case_field("exception", "json", case, value_path)
    return field_row("raise   ", field)._replace(label_style="error")


def _require_list(value: Json) -> Json:
    if not isinstance(value, list):
        raise EvalSetError(f"it must be a list in brackets, not {kind_of(value)}")
    return value


def _require_class(name: str) -> str:
    if "." not in name or not all(map(str.isidentifier, name.split("."))):
        raise EvalSetError("name a module and a class, like builtins.TimeoutError")
    return name


async def _match_arguments(session: Session, path: JsonPath, tool: str) -> None:
    case = set_at(case_of(session), path, {"args": [], "kwargs": {}})
    session.apply("Match arguments", EditedCase(case, (*path, "kwargs")))
    await edit_arguments(session, tool, _kwargs_field(case, path))


async def _choose_addition(session: Session, path: JsonPath, at: int | None = None) -> None:
    session.document.require_writable()
    list_path, index = path[:-1], int(path[-1])
    add_behavior = partial(_add_behavior, list_path=list_path, at=index + 1)
    options: list[Option[Handler]] = [
        Option("Answer that returns a value", partial(_add_answer, "return", path, at), "r"),
        Option("Answer that raises an exception", partial(_add_answer, "raise", path, at), "x"),
        Option("Behaviour below", add_behavior, "b"),
    ]
    await session.show_menu(Choose("Add", options))


def _add_answer(kind: str, behavior: JsonPath, at: int | None, session: Session) -> None:
    answer = {"type": kind, "value": _INITIAL_VALUES[kind]}
    path = insert_item(session, "Add answer", case_of(session), (*behavior, "then"), at, answer)
    _type_answer(session, path)


async def _add_behavior(session: Session, list_path: JsonPath, at: int | None = None) -> None:
    name = await ask_tool(session, "display")
    if not name:
        return
    kinds = [Option("Returns a value", "return", "r"), Option("Raises an exception", "raise", "x")]
    if kind := await session.ask(Choose(f"What does {name} do?", kinds)):
        behavior = {"function": name, "then": [{"type": kind, "value": _INITIAL_VALUES[kind]}]}
        path = insert_item(session, "Add behaviour", case_of(session), list_path, at, behavior)
        _type_answer(session, (*path, "then", 0))


def _type_answer(session: Session, path: JsonPath) -> None:
    # Only an exception has a row for `_TARGET`. Otherwise its parent, the value, is selected.
    session.select_in_case((*path, "value", _TARGET))
    session.type_in_row(select_all=True)
