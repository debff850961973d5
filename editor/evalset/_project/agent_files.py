"""Read the agent project around a set. Only JSON files are read: nothing is run or fetched."""

import os
from collections.abc import Iterator
from pathlib import Path

from evalset._base.errors import EvalSetError, errors_in
from evalset._json.parse import read_value
from evalset._json.values import Json, JsonObject, get_at
from evalset._model.agent import FUNCTION, EntryPoint, Project, Tool
from evalset._model.frameworks import FRAMEWORKS, LANGGRAPH, LLAMAINDEX, Framework
from evalset._model.tool_names import escalation_name, sanitize_tool_name, tool_key

_SCHEMA_FILES = ("uipath.json", "entry-points.json")
_CODED_FILES = (*_SCHEMA_FILES, LANGGRAPH.config_file, LLAMAINDEX.config_file)
# A framework's file overrides uipath.json, so that comes last.
_ENTRY_POINT_TABLES = {
    **{framework.config_file: (framework.entry_points_key,) for framework in FRAMEWORKS},
    "uipath.json": ("functions", "agents"),
}
_OTHER_PROJECT_FILES = ("agent.json", "entry-points.json", "bindings.json", "readme.md")
_SOURCE_SUFFIXES = (".py", ".pyi", ".ipynb", ".toml", ".lock", ".env", ".uiproj")
_MAX_LEVELS = 5  # enough for evals/<uuid>/eval-sets/ and one more folder below it


def find_project(set_path: Path | None) -> Project | None:
    """Find the nearest project above the set, whose file need not exist. This never raises."""
    for folder in _folders_above(set_path):
        agent = _read_object(folder / "agent.json")
        if agent is not None and _is_low_code(agent):
            return _low_code_project(folder, agent)
        if any(os.path.isfile(folder / name) for name in _CODED_FILES) or _entry_targets(folder):
            return _coded_project(folder)
        if agent is None and os.path.isfile(folder / "agent.json"):
            # The file is there but cannot be read, so nothing is known about the agent.
            return _low_code_project(folder, agent={})._replace(
                lists_every_tool=False, is_readable=False
            )
    return None


def is_project_source(path: Path) -> bool:
    """Whether a file with this name is a project's code or configuration, and never a report."""
    name = path.name.lower()
    is_known_name = name in _ENTRY_POINT_TABLES or name in _OTHER_PROJECT_FILES
    return is_known_name or name.endswith(_SOURCE_SUFFIXES)


def is_in_flow_project(set_path: Path | None) -> bool:
    for folder in _folders_above(set_path):
        project_type = _text(_read_object(folder / "project.uiproj"), "ProjectType")
        if project_type == "Flow" or any(folder.glob("*.flow")):
            return True
    return False


def _folders_above(set_path: Path | None) -> Iterator[Path]:
    """Yield the folders from the nearest one up, and stop at the root of a repository."""
    if set_path is None:
        return
    for folder in Path(os.path.abspath(set_path)).parents[:_MAX_LEVELS]:
        yield folder
        if os.path.exists(folder / ".git"):
            return


def _read_object(path: Path) -> JsonObject | None:
    """Return the JSON object in a file, or None if the file is missing or holds none."""
    if not os.path.isfile(path):
        return None
    try:
        value = read_value(path)
    except EvalSetError:
        return None
    return value if isinstance(value, dict) else None


def _text(holder: Json, *path: str) -> str:
    value = get_at(holder, path)
    return value if isinstance(value, str) else ""


def _objects(holder: Json, key: str) -> list[JsonObject]:
    items = get_at(holder, (key,))
    if not isinstance(items, list):
        return []
    return [item for item in items if isinstance(item, dict)]


def _object(holder: Json, key: str) -> JsonObject | None:
    """Return the object under a key, or None if it is missing or empty."""
    value = get_at(holder, (key,))
    return value if isinstance(value, dict) and value else None


def _is_low_code(agent: JsonObject) -> bool:
    # A coded agent that was pushed to Studio Web can have an agent.json too.
    if "type" in agent:
        return _text(agent, "type").lower() == "lowcode"
    if "entryPoints" in agent:
        return False
    return any(key in agent for key in ("messages", "resources", "inputSchema"))


def _low_code_project(root: Path, agent: JsonObject) -> Project:
    files = [_read_object(path) for path in sorted((root / "resources").rglob("*.json"))]
    resources = [*_objects(agent, "resources"), *filter(None, files)]
    if not resources:  # this copy can be out of date, so it is only a fallback
        resources = _objects(_read_object(root / ".agent-builder" / "agent.json"), "resources")
    tools = {}
    for resource in resources:
        for tool in _tools(resource):
            tools[tool.name] = tool
    entry = EntryPoint("agent.json", _object(agent, "inputSchema"), _object(agent, "outputSchema"))
    prompts = [_text(message, "content") for message in _objects(agent, "messages")]
    are_files_readable = None not in files
    return Project(
        root,
        is_low_code=True,
        entry_points=(entry,),
        declared_name=_text(agent, "name"),
        tools=tuple(tools.values()),
        lists_every_tool=are_files_readable and not any(map(_has_unlisted_tools, resources)),
        is_conversational=get_at(agent, ("metadata", "isConversational")) is True,
        model=_text(agent, "settings", "model"),
        instructions="\n\n".join(prompts),
    )


def _tools(resource: JsonObject) -> Iterator[Tool]:
    kind = _text(resource, "$resourceType").lower()
    if kind not in ("tool", "mcp", "context", "escalation", "a2a"):
        return
    sources = _objects(resource, "availableTools") if kind == "mcp" else [resource]
    for source in sources:
        name = _text(source, "name")
        if not name:
            continue
        call_name = sanitize_tool_name(name)
        schema = _object(source, "inputSchema")
        if kind == "escalation":
            call_name = escalation_name(name)
            schema = _object(get_at(source, ("channels", 0)), "inputSchema")
        yield Tool(
            name=name,
            call_name=call_name or name,
            kind=kind,
            input_schema=schema,
            is_enabled=resource.get("isEnabled") is not False,
            id=_text(source, "id"),
            description=_text(source, "description"),
        )


def _has_unlisted_tools(resource: JsonObject) -> bool:
    kind = _text(resource, "$resourceType").lower()
    if kind == "mcp":
        discovery = _text(resource, "toolsConfiguration", "discoveryMode", "type")
        dynamic = _text(resource, "dynamicTools").lower() not in ("", "none")
        return dynamic or discovery.lower() == "dynamic"
    if kind == "context":
        return "datafabric" in _text(resource, "contextType").lower()
    return kind not in ("", "tool", "escalation", "a2a")


def _coded_project(root: Path) -> Project:
    config = _read_object(root / "uipath.json")
    framework = _framework(root)
    # `uipath init` writes the schemas to entry-points.json. Older versions used uipath.json.
    listed = _objects(_read_object(root / "entry-points.json"), "entryPoints")
    entries = {}
    for entry in listed or _objects(config, "entryPoints"):
        name = _text(entry, "filePath")
        if name:
            output_schema = _output_schema(entry, framework)
            entries[name] = EntryPoint(name, _object(entry, "input"), output_schema)
    if not listed:
        for name in _entry_targets(root):
            entries.setdefault(name, EntryPoint(name, input_schema=None, output_schema=None))

    tool_names: list[str] = []
    for entry in listed:
        tool_names += _graph_tools(entry, "graph")
    is_conversational = get_at(config, ("runtimeOptions", "isConversational"))
    return Project(
        root,
        is_low_code=False,
        entry_points=tuple(entries.values()),
        tools=tuple(Tool(name, tool_key(name), FUNCTION) for name in dict.fromkeys(tool_names)),
        is_conversational=is_conversational is True,
        framework=framework,
        is_marked_plain=is_conversational is False,
    )


def _framework(root: Path) -> Framework | None:
    for framework in FRAMEWORKS:
        if os.path.isfile(root / framework.config_file):
            return framework
    return None


def _output_schema(entry: JsonObject, framework: Framework | None) -> JsonObject | None:
    schema = _object(entry, "output")
    # LlamaIndex declares `messages` for a chat agent, but the agent returns other fields.
    if framework is LLAMAINDEX and list(_object(schema, "properties") or ()) == ["messages"]:
        return {"type": "object", "properties": {name: {} for name in LLAMAINDEX.reply_fields}}
    return schema


def _graph_tools(holder: JsonObject, key: str) -> Iterator[str]:
    """Yield the tool names that `uipath init` recorded for a graph, even those from a library."""
    for node in _objects(holder.get(key), "nodes"):
        names = get_at(node, ("metadata", "tool_names"))
        if isinstance(names, list):
            yield from (name for name in names if name and isinstance(name, str))
        yield from _graph_tools(node, "subgraph")


def _entry_targets(root: Path) -> JsonObject:
    """Map the name of each entry point that a readable file declares to its "file.py:name"."""
    targets: JsonObject = {}
    for file, tables in _ENTRY_POINT_TABLES.items():
        config = _read_object(root / file)
        for table in tables:
            targets.update(_object(config, table) or {})
    return targets


def entry_files(root: Path) -> list[Path]:
    """List the Python files of the entry points."""
    targets = list(_entry_targets(root).values())
    for file in _SCHEMA_FILES:  # older projects name an entry point by its file
        for entry in _objects(_read_object(root / file), "entryPoints"):
            targets.append(entry.get("filePath"))
    paths = []
    for target in targets:
        stem = str(target).partition(".py:")[0].removesuffix(".py")
        path = root / f"{stem}.py"
        if os.path.isfile(path) and path not in paths:
            paths.append(path)
    return paths


def declared_entry_points(root: Path) -> list[str]:
    """List the entry points in the files that the runner reads.

    The runner does not read entry-points.json, which may be out of date.
    """
    for file, tables in _ENTRY_POINT_TABLES.items():
        path = root / file
        if not os.path.isfile(path):
            continue
        with errors_in(str(path)):
            config = read_value(path)
        entry_points: JsonObject = {}
        for table in tables:
            entry_points.update(_object(config, table) or {})
        if entry_points:
            return list(entry_points)
    return []
