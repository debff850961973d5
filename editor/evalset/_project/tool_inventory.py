"""Tell what a coded agent's source proves about its tools. If unsure, report nothing."""

import ast
import re
from functools import cached_property

from evalset._json.values import Json, get_at
from evalset._model.agent import Project
from evalset._model.tool_names import tool_key
from evalset._project.agent_source import Module, all_nodes, read_modules
from evalset._project.source_schemas import Function, Schemas, keyword, last_name, literal
from evalset._project.source_tools import TAKES_TOOL_LIST, tool_definitions, tools_in

# Calls and keywords through which an agent gets tools that its source does not define.
_OTHER_TOOL_SOURCES = re.compile(
    r"mcp|tool_?kit|tool_?set|tool_?spec|tool_retriever|builtin_tools|hand_?off|supervisor|swarm"
    r"|sub_?agents|middleware|context_providers|AgentWorkflow|^create_(?!react_)\w+_agent$",
    re.IGNORECASE,
)
_WRAPPERS = ("tool", "function_tool", "FunctionTool", "from_function", "from_defaults")
_FRAMEWORK_TOOLS = ("final_result", "set_model_response")  # for a structured answer
_RENAMING_KEYWORDS = ("alias", "validation_alias", "alias_generator", "partial_params")
_WRAPPER_ARGUMENTS = {"kwargs", "__arg1", "tool_input"}  # frameworks wrap arguments in these
# A parameter of any other type may be one that the framework fills in.
_PLAIN_TYPES = ("string", "integer", "number", "boolean", "array")


class ToolInventory:
    """An agent's tools. Its source is read once, and only when a case names a tool."""

    def __init__(self, project: Project | None) -> None:
        self._project = project

    @cached_property
    def names(self) -> list[str]:
        return [tool.call_name for tool in tools_in(self._modules)]

    def lacks(self, name: str, *, is_simulated: bool = False) -> bool:
        """Tell whether the agent certainly has no such tool.

        With `is_simulated`, every function counts as a tool, because any can be simulated.
        """
        key = tool_key(name)
        if not self.names or key in self.names or not self._is_complete:
            return False
        if is_simulated and key in self._function_names:
            return False
        return key not in self._possible_names

    def missing_arguments(self, name: str, arguments: Json) -> list[str]:
        """List the required parameters that a call leaves out."""
        if not isinstance(arguments, dict) or _WRAPPER_ARGUMENTS & arguments.keys():
            return []
        required = self._required.get(tool_key(name), [])
        return [parameter for parameter in required if parameter not in arguments]

    @cached_property
    def _modules(self) -> list[Module | None]:
        if self._project is None or self._project.is_low_code:
            return []
        return list(read_modules(self._project.root))

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return all_nodes(self._modules)

    @cached_property
    def _calls(self) -> list[ast.Call]:
        return [node for node in self._nodes if isinstance(node, ast.Call)]

    @cached_property
    def _schemas(self) -> Schemas:
        return Schemas(self._nodes)

    @cached_property
    def _function_names(self) -> set[str]:
        return {node.name for node in self._nodes if isinstance(node, Function)}

    @cached_property
    def _required(self) -> dict[str, list[str]]:
        """The required parameters by tool. If tools share a name, all of them must require it."""
        if any(keyword(call, *_RENAMING_KEYWORDS) for call in self._calls):
            return {}
        required: dict[str, list[str]] = {}
        for node in self._nodes:
            for name, function, declared in tool_definitions(node, self._schemas):
                if declared:
                    own = _required_parameters(self._schemas.of_model(declared))
                else:
                    own = _required_parameters(self._schemas.of_function(function))
                earlier = required.get(tool_key(name), own)
                required[tool_key(name)] = [parameter for parameter in earlier if parameter in own]
        return required

    @cached_property
    def _possible_names(self) -> set[str]:
        """Collect the names that a tool could have in a way that `tools_in` does not know."""
        names = set(_FRAMEWORK_TOOLS)
        for node in self._nodes:
            if isinstance(node, ast.ClassDef):
                names.add(node.name)
            elif isinstance(node, Function):
                if not self._is_named_by_decorator(node):
                    names.add(node.name)
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                names.update(_texts([node.value]))
            elif isinstance(node, ast.Call):
                keyword_values = [argument.value for argument in node.keywords]
                names.update(_texts([*node.args, *keyword_values]))
        return set(map(tool_key, names))

    def _is_named_by_decorator(self, function: Function) -> bool:
        return len(function.decorator_list) == 1 and self._defines_a_tool(function)

    def _defines_a_tool(self, node: ast.AST) -> bool:
        return any(definition.name for definition in tool_definitions(node, self._schemas))

    @cached_property
    def _is_complete(self) -> bool:
        """Tell whether every tool that the agent is given is defined in the source."""
        if None in self._modules:
            return False
        for call in self._calls:
            words = [last_name(call), _receiver_name(call)]
            words += [argument.arg or "" for argument in call.keywords]
            if any(map(_OTHER_TOOL_SOURCES.search, words)):
                return False
            if not all(self._is_own(given, followed=()) for given in _given_tools(call)):
                return False
        return True

    def _is_own(self, node: ast.expr, followed: tuple[str, ...]) -> bool:
        """Tell whether an expression holds only tools that the source defines.

        A variable is judged by its values. `followed` names the variables that are being judged
        already, so that one which refers to itself does not cause an endless loop.
        """
        if isinstance(node, ast.List | ast.Tuple):
            return all(self._is_own(item, followed) for item in node.elts)
        if isinstance(node, ast.Starred):
            return self._is_own(node.value, followed)
        if isinstance(node, ast.BinOp):
            return self._is_own(node.left, followed) and self._is_own(node.right, followed)
        if isinstance(node, ast.ListComp) and _is_wrapper(node.elt):
            return all(self._is_own(loop.iter, followed) for loop in node.generators)
        if isinstance(node, ast.Call):
            return self._makes_own_tool(node)

        name = last_name(node)
        if not name or name in self._parameter_names:
            return False
        if name in followed:
            return True
        values = self._variable_values.get(name, [])
        is_known = bool(values) or name in self._function_names
        return is_known and all(self._is_own(value, (*followed, name)) for value in values)

    def _makes_own_tool(self, call: ast.Call) -> bool:
        for node in self._nodes:
            if isinstance(node, ast.ClassDef) and node.name == last_name(call):
                return self._defines_a_tool(node)
        given_name = keyword(call, "name")
        if given_name is not None and literal(given_name) is None:
            return False  # the name is computed at run time
        return self._defines_a_tool(call)

    @cached_property
    def _parameter_names(self) -> set[str]:
        """The names of all parameters. A list of tools that arrives in one could hold anything."""
        names: set[str] = set()
        for node in self._nodes:
            if isinstance(node, Function):
                for parameter in node.args.args + node.args.kwonlyargs:
                    names.add(parameter.arg)
        return names

    @cached_property
    def _variable_values(self) -> dict[str, list[ast.expr]]:
        """Map each variable to everything that is assigned or added to it."""
        values: dict[str, list[ast.expr]] = {}
        for node in self._nodes:
            if isinstance(node, ast.Assign):
                for target in node.targets:
                    values.setdefault(last_name(target), []).append(node.value)
            elif isinstance(node, ast.AnnAssign | ast.AugAssign) and node.value:
                values.setdefault(last_name(node.target), []).append(node.value)
            elif isinstance(node, ast.Call) and last_name(node) in ("append", "extend", "insert"):
                added = node.args[-1:]  # `insert` has an index before it
                values.setdefault(_receiver_name(node), []).extend(added)
        return values


def _receiver_name(call: ast.Call) -> str:
    """Name the object whose method is called: "tools" for `tools.append(x)`."""
    return last_name(getattr(call.func, "value", None))


def _is_wrapper(node: ast.expr) -> bool:
    """Recognise a call such as `function_tool(each)`, which keeps the function's name."""
    if not isinstance(node, ast.Call) or node.keywords or len(node.args) != 1:
        return False
    return isinstance(node.args[0], ast.Name) and last_name(node) in _WRAPPERS


def _given_tools(call: ast.Call) -> list[ast.expr]:
    """Find the argument with which a call gives tools to an agent."""
    given = keyword(call, "tools", "functions")
    if given is not None:
        return [given]
    if last_name(call) not in TAKES_TOOL_LIST:
        return []
    position = 1 if last_name(call).startswith("create_") else 0  # the model comes first
    return call.args[position : position + 1]


def _required_parameters(schema: Json) -> list[str]:
    names = []
    for name in get_at(schema, ("required",)) or ():
        parameter = get_at(schema, ("properties", name))
        if not isinstance(parameter, dict) or "default" in parameter or "nullable" in parameter:
            continue
        if parameter.get("type") in _PLAIN_TYPES or "enum" in parameter:
            names.append(name)
    return names


def _texts(nodes: list[ast.expr | None]) -> list[str]:
    constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
    return [value for value in constants if isinstance(value, str)]
