"""Renaming a tool: "Web Search" where it is simulated, "Web_Search" where it is called."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from evalset._base.errors import EvalSetError, errors_in
from evalset._base.progress import track
from evalset._document.document import Document
from evalset._document.state import State
from evalset._features.bulk.text_changes import ChangeCollector, TextChange
from evalset._json.values import get_at
from evalset._model.agent import Project
from evalset._model.evaluators import Evaluator
from evalset._model.keys import CRITERIA_KEY
from evalset._model.tool_names import escalation_name, sanitize_tool_name, tool_key
from evalset._model.tool_places import ToolNames, tool_places


class UsedTool(NamedTuple):
    call_name: str
    name: str  # the display name, if the project or the set has it
    cases: int


def used_tools(state: State, project: Project | None) -> list[UsedTool]:
    """List the tools that the set mentions. Both spellings of a tool count as one."""
    names = ToolNames(project)
    cases: Counter[str] = Counter()
    for case in track(state.cases, "searching"):
        cases.update({names.learn(place.name) for place in tool_places(case.node.peek())})
    tools = (UsedTool(key, names.display(key), count) for key, count in cases.items() if key)
    return sorted(tools, key=lambda tool: tool.name.casefold())


def new_spellings(
    new_name: str, old: UsedTool, used: Iterable[UsedTool], project: Project | None
) -> tuple[str, str]:
    """Return the display name and the call name. Raises for a name that cannot be called."""
    # The call name of a known tool must not replace its display name in simulations.
    listed = project.tool(new_name) if project else None
    for known in (listed, *used):
        if known and new_name in (known.name, known.call_name):
            return known.name, known.call_name
    call_name = sanitize_tool_name(new_name)
    if not call_name:
        raise EvalSetError("The name needs a Latin letter or a digit: agents drop other letters.")
    if old.call_name == escalation_name(old.name):
        call_name = escalation_name(new_name)
    return new_name, call_name


def settings_notes(old: UsedTool, evaluators: Iterable[Evaluator]) -> list[str]:
    """Name the evaluator files that mention the tool, because a rename changes only sets."""
    notes = []
    for evaluator in evaluators:
        if evaluator.reads_facts and old.call_name in map(tool_key, evaluator.never_called):
            notes.append(f'Also rename it in the setting "notCall" of {evaluator.path.name}.')
        defaults = tool_places({CRITERIA_KEY: {evaluator.id: evaluator.default_criteria}})
        if any(tool_key(place.name) == old.call_name for place in defaults):
            notes.append(f"Also rename it in the default criteria of {evaluator.path.name}.")
    return notes


def find_renames(
    state: State, old: UsedTool, new_name: str, project: Project | None
) -> list[TextChange]:
    """Plan the renaming of a tool in one set."""
    display_name, call_name = new_spellings(new_name, old, used_tools(state, project), project)
    names = ToolNames(project)
    changes = []
    for case in track(state.cases, "searching"):
        value = case.node.peek()
        places = [each for each in tool_places(value) if names.learn(each.name) == old.call_name]
        if not places:
            continue
        collector = ChangeCollector(case, value, state.format)
        renamed_counts = set()  # the paths of the objects in which a key was renamed
        for name, use, path, is_key in places:
            new = display_name if use == "simulation" else call_name
            if name == new:
                continue
            if is_key:
                counts_path = path[:-1]
                if new in get_at(value, counts_path) or counts_path in renamed_counts:
                    evaluator_id = path[1]
                    raise EvalSetError(
                        f'"{case.label}" would count the calls of {new} twice for '
                        f'"{evaluator_id}". Remove one of the two counts first.'
                    )
                renamed_counts.add(counts_path)
            pieces = ("", name, "")  # the whole text is one match
            collector.add(path, pieces, new, is_key=is_key)
        changes += collector.changes
    return changes


def tool_named(document: Document, name: str) -> UsedTool | None:
    """Find a tool that the set mentions, by either spelling."""
    project = document.workspace.agent()
    call_name = ToolNames(project).learn(name)
    tools = used_tools(document.state, project)
    return next((tool for tool in tools if tool.call_name == call_name), None)


def find_renames_in(
    documents: Iterable[Document], old_name: str, new_name: str
) -> list[TextChange]:
    """Plan the renaming of a tool in several sets."""
    changes = []
    for document in documents:
        tool = tool_named(document, old_name)
        if tool is not None:
            with errors_in(str(document.path or "")):
                changes += find_renames(document.state, tool, new_name, document.workspace.agent())
    return changes


def settings_notes_in(documents: Iterable[Document], old_name: str) -> list[str]:
    """Collect the notes of several sets. A note on a shared evaluator appears once."""
    notes = []
    for document in documents:
        call_name = ToolNames(document.workspace.agent()).learn(old_name)
        notes += settings_notes(UsedTool(call_name, old_name, cases=0), document.context.attached)
    return list(dict.fromkeys(notes))
