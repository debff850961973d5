"""Rows that edit the criteria of the four tool-call evaluators."""

import re
from functools import partial

from evalset._base.errors import EvalSetError
from evalset._document.conversation_edits import EditedCase
from evalset._document.fields import Field, require_object
from evalset._json.values import Json, JsonObject, JsonPath, get_at, set_at
from evalset._model.call_text import CALL_SIGN, RESULT_SIGN
from evalset._model.evaluator_kinds import ARGUMENTS, COUNT, ORDER
from evalset._model.tool_criteria import COMPARISONS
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
from evalset_tui.shell.rows import Row, button, field_row, message_row
from evalset_tui.shell.session import Session

_COUNT_RULE = re.compile(r"\s*([=!<>]*)\s*([0-9]{1,9})\s*")


def tool_criteria_rows(case: JsonObject, path: JsonPath, key: str) -> list[Row]:
    """Return a row for each call in the criterion `key`, which is at `path`."""
    value = get_at(case, path)
    if value is not None and not _is_well_formed(key, value):
        return [field_row(f"{key} ", case_field(key, "json", case, path))]
    add = partial(_add, path=path, key=key)
    rows = []
    for index, item in enumerate(value or ()):
        if key == COUNT:
            item_path = (*path, item)
            row = field_row(f"{CALL_SIGN}{item} ", _count_field(case, item_path))
            delete = partial(delete_at, noun="count", path=item_path)
            rows.append(row._replace(label_style="tool", add=add, delete=delete))
            continue
        item_path = (*path, index)
        if key == ORDER:
            row = tool_row(item_path, item_path, item, spelling="call")._replace(
                label=f"{index + 1}. "
            )
        else:
            row = _call_row(case, item_path, key)
        rows.append(as_list_item(row, "call", item_path, partial(add, at=index + 1)))
    if value is None:
        rows.append(message_row(f'"{key}" is missing, so the case fails.', "error"))
    elif not value:
        rows.append(message_row("No tool may be called."))
    return rows


def add_tool_button(case: JsonObject, path: JsonPath, key: str) -> list[Row]:
    value = get_at(case, path)
    if value is not None and not _is_well_formed(key, value):
        return []
    return [button(("+tool", *path), "Add a tool", partial(_add, path=path, key=key))]


def _call_row(case: JsonObject, call_path: JsonPath, key: str) -> Row:
    """Return a call's row. Enter edits its arguments or output, and renaming changes the tool."""
    name = get_at(case, (*call_path, "name"))
    detail = _detail_field(case, call_path, key)
    label = f"{CALL_SIGN}{name} "
    row = field_row(label if key == ARGUMENTS else label + RESULT_SIGN, detail)
    rename = tool_row(call_path, (*call_path, "name"), name, spelling="call").activate
    form = partial(edit_arguments, tool=name, field=detail, in_form=True)
    return row._replace(
        path=call_path,
        label_style="tool",
        form=form if key == ARGUMENTS else None,
        rename=rename,
        hints=(("rename_case", "Change tool"),),
    )


def _is_well_formed(key: str, value: Json) -> bool:
    if key == COUNT:
        if not isinstance(value, dict):
            return False
        return all(isinstance(rule, list) and len(rule) == 2 for rule in value.values())
    if not isinstance(value, list):
        return False
    names = value if key == ORDER else [get_at(call, ("name",)) for call in value]
    return all(isinstance(name, str) for name in names)


def _detail_field(case: JsonObject, call_path: JsonPath, key: str) -> Field:
    name = get_at(case, (*call_path, "name"))
    if key == ARGUMENTS:
        return case_field(
            f"arguments of {name}", "json", case, (*call_path, "args"), parse=require_object
        )
    return case_field(f"output of {name}", "text", case, (*call_path, "output"))


def _count_field(case: JsonObject, path: JsonPath) -> Field:
    def parse_rule(text: str) -> Json:
        found = _COUNT_RULE.fullmatch(text)
        if found:
            sign, count = found.groups()
            comparison = sign or "="
            if comparison in COMPARISONS:
                return [comparison, int(count)]
        raise EvalSetError("type a number, after one of = != < <= > >=")

    field = case_field(f"calls of {path[-1]}", "line", case, path, parse=parse_rule)
    return field._replace(value=" ".join(map(str, get_at(case, path))))


async def _add(session: Session, path: JsonPath, key: str, at: int | None = None) -> None:
    taken = tuple(get_at(case_of(session), path) or ()) if key == COUNT else ()
    name = await ask_tool(session, spelling="call", taken=taken)
    if not name:
        return
    case = case_of(session)
    if key == COUNT:
        session.apply("Add count", EditedCase(set_at(case, (*path, name), ["=", 1]), (*path, name)))
        session.type_in_row(select_all=True)
    elif key == ORDER:
        insert_item(session, "Add call", case, path, at, name)
    elif key == ARGUMENTS:
        item_path = insert_item(session, "Add call", case, path, at, {"name": name, "args": {}})
        await edit_arguments(session, name, _detail_field(case_of(session), item_path, key))
    else:
        item_path = insert_item(session, "Add call", case, path, at, {"name": name, "output": ""})
        session.select_in_case((*item_path, "output"))
        session.type_in_row()
