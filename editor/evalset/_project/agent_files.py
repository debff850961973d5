"""The agent project around a set. Only JSON files are read: nothing is run or fetched."""

import os
from collections.abc import Iterator
from contextlib import suppress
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
    **{framework.config_file: (framework.table,) for framework in FRAMEWORKS},
    "uipath.json": ("functions", "agents"),
}
_OTHER_PROJECT_FILES = ("agent.json", "entry-points.json", "bindings.json", "readme.md")
_SOURCE_SUFFIXES = (".py", ".pyi", ".ipynb", ".toml", ".lock", ".env", ".uiproj")
_MAX_LEVELS = 5  # enough for evals/<uuid>/eval-sets/ and one more folder below it


def find_project(set_path: Path | None) -> Project | None:
    """The nearest project above the set, which need not exist yet. Never raises."""
    for folder in _folders_above(set_path):
        agent = _read(folder / "agent.json")
        if agent is not None and _is_low_code(agent):
            return _low_code(folder, agent)
        if any(os.path.isfile(folder / name) for name in _CODED_FILES) or _targets(folder):
            return _coded(folder)
        if agent is None and os.path.isfile(folder / "agent.json"):
            return _low_code(folder, {})._replace(lists_every_tool=False, is_readable=False)
    return None


def is_project_source(path: Path) -> bool:
    """Whether a file with this name is a project's code or configuration, and never a report."""
    name = path.name.lower()
    is_known_name = name in _ENTRY_POINT_TABLES or name in _OTHER_PROJECT_FILES
    return is_known_name or name.endswith(_SOURCE_SUFFIXES)


def is_in_flow_project(set_path: Path | None) -> bool:
    return any(
        _text(_read(folder / "project.uiproj"), "ProjectType") == "Flow"
        or any(folder.glob("*.flow"))
        for folder in _folders_above(set_path)
    )


def _folders_above(set_path: Path | None) -> Iterator[Path]:
    """The nearest first, and none above the root of a repository."""
    for folder in Path(os.path.abspath(set_path)).parents[:_MAX_LEVELS] if set_path else ():
        yield folder
        if os.path.exists(folder / ".git"):
            return


def _read(path: Path) -> JsonObject | None:
    with suppress(EvalSetError):
        if os.path.isfile(path) and isinstance(value := read_value(path), dict):
            return value
    return None


def _text(holder: Json, *path: str) -> str:
    return value if isinstance(value := get_at(holder, path), str) else ""


def _objects(holder: Json, key: str) -> list[JsonObject]:
    items = get_at(holder, (key,))
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _schema(holder: Json, key: str) -> JsonObject | None:
    return value if isinstance(value := get_at(holder, (key,)), dict) and value else None


def _is_low_code(agent: JsonObject) -> bool:
    """A coded agent that was pushed to Studio Web can have an agent.json too."""
    if "type" in agent:
        return _text(agent, "type").lower() == "lowcode"
    return "entryPoints" not in agent and bool(
        agent.keys() & {"messages", "resources", "inputSchema"}
    )


def _low_code(root: Path, agent: JsonObject) -> Project:
    files = [_read(path) for path in sorted((root / "resources").rglob("*.json"))]
    resources = [*_objects(agent, "resources"), *filter(None, files)]
    if not resources:  # this copy can be stale, so it is only a fallback
        resources = _objects(_read(root / ".agent-builder" / "agent.json"), "resources")
    tools = {tool.name: tool for resource in resources for tool in _tools(resource)}
    return Project(
        root,
        is_low_code=True,
        entry_points=(
            EntryPoint("agent.json", _schema(agent, "inputSchema"), _schema(agent, "outputSchema")),
        ),
        declared_name=_text(agent, "name"),
        tools=tuple(tools.values()),
        lists_every_tool=None not in files and not any(map(_has_unlisted_tools, resources)),
        is_conversational=get_at(agent, ("metadata", "isConversational")) is True,
        model=_text(agent, "settings", "model"),
        instructions="\n\n".join(_text(each, "content") for each in _objects(agent, "messages")),
    )


def _tools(resource: JsonObject) -> Iterator[Tool]:
    kind = _text(resource, "$resourceType").lower()
    if kind not in ("tool", "mcp", "context", "escalation", "a2a"):
        return
    for source in _objects(resource, "availableTools") if kind == "mcp" else [resource]:
        if not (name := _text(source, "name")):
            continue
        call_name, schema = sanitize_tool_name(name), _schema(source, "inputSchema")
        if kind == "escalation":
            call_name = escalation_name(name)
            schema = _schema(get_at(source, ("channels", 0)), "inputSchema")
        enabled = resource.get("isEnabled") is not False
        id, description = _text(source, "id"), _text(source, "description")
        yield Tool(name, call_name or name, kind, schema, enabled, id, description)


def _has_unlisted_tools(resource: JsonObject) -> bool:
    kind = _text(resource, "$resourceType").lower()
    if kind == "mcp":
        discovery = _text(resource, "toolsConfiguration", "discoveryMode", "type")
        dynamic = _text(resource, "dynamicTools").lower() not in ("", "none")
        return dynamic or discovery.lower() == "dynamic"
    if kind == "context":
        return "datafabric" in _text(resource, "contextType").lower()
    return kind not in ("", "tool", "escalation", "a2a")


def _coded(root: Path) -> Project:
    """`uipath init` writes the schemas to entry-points.json; older versions, to uipath.json."""
    config, framework = _read(root / "uipath.json"), _framework(root)
    listed = _objects(_read(root / "entry-points.json"), "entryPoints")
    entries = {
        name: EntryPoint(name, _schema(entry, "input"), _output_schema(entry, framework))
        for entry in listed or _objects(config, "entryPoints")
        if (name := _text(entry, "filePath"))
    }
    for name in () if listed else _targets(root):
        entries.setdefault(name, EntryPoint(name, None, None))
    tool_names = dict.fromkeys(name for entry in listed for name in _graph_tools(entry, "graph"))
    is_conversational = get_at(config, ("runtimeOptions", "isConversational"))
    return Project(
        root,
        is_low_code=False,
        entry_points=tuple(entries.values()),
        tools=tuple(Tool(name, tool_key(name), FUNCTION) for name in tool_names),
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
    """LlamaIndex declares `messages` for a chat agent, which returns other fields."""
    schema = _schema(entry, "output")
    if framework is LLAMAINDEX and list(_schema(schema, "properties") or ()) == ["messages"]:
        return {"type": "object", "properties": {name: {} for name in LLAMAINDEX.reply_fields}}
    return schema


def _graph_tools(holder: JsonObject, key: str) -> Iterator[str]:
    """`uipath init` records the names of a graph's tools, even of those from a library."""
    for node in _objects(holder.get(key), "nodes"):
        if isinstance(names := get_at(node, ("metadata", "tool_names")), list):
            yield from (name for name in names if name and isinstance(name, str))
        yield from _graph_tools(node, "subgraph")


def _targets(root: Path) -> JsonObject:
    """The "file.py:name" of each entry point that any readable file declares."""
    return {
        name: target
        for file, tables in _ENTRY_POINT_TABLES.items()
        if (config := _read(root / file))
        for table in tables
        for name, target in (_schema(config, table) or {}).items()
    }


def entry_files(root: Path) -> list[Path]:
    """The Python files of the entry points. Older projects name an entry point by its file."""
    listed = (_objects(_read(root / file), "entryPoints") for file in _SCHEMA_FILES)
    targets = [*_targets(root).values(), *(e.get("filePath") for each in listed for e in each)]
    files = (str(target).partition(".py:")[0].removesuffix(".py") for target in targets)
    paths = (root / f"{file}.py" for file in files)
    return list(dict.fromkeys(filter(os.path.isfile, paths)))


def declared_entry_points(root: Path) -> list[str]:
    """The runner reads these files, and not an entry-points.json, which may be out of date."""
    for file, tables in _ENTRY_POINT_TABLES.items():
        with errors_in(str(path := root / file)):
            config = read_value(path) if os.path.isfile(path) else None
        if names := [name for table in tables for name in _schema(config, table) or ()]:
            return list(dict.fromkeys(names))
    return []
