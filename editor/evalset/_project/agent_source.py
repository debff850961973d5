"""Find a coded agent's Python files by following its imports. They are parsed, never run."""

import ast
import os
import sys
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from evalset._model.keys import RESPONSE_KEY
from evalset._project.agent_files import entry_files

MAX_FILES = 200
MAX_FILE_BYTES = 200_000
MAX_TOTAL_BYTES = 1_000_000
# Code may write a reply if it names the reply's key, or uses one of UiPath's own chat graphs.
_SIGNS_OF_REPLY = (RESPONSE_KEY, "uipath_langchain.agent", "uipath_agents")
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)
_KEPT_NODE_TYPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Call, *_ASSIGNMENTS)


class Module(NamedTuple):
    size: int
    imports: list[tuple[int, str]]  # the number of leading dots, and the dotted name
    nodes: list[ast.AST]  # its functions, classes, calls and assignments, at any depth
    may_write_reply: bool  # whether it may write a reply under RESPONSE_KEY


def read_modules(root: Path) -> Iterator[Module | None]:
    """Yield the modules, entry points first.

    None stands for a file that is broken or past a limit.
    """
    entries = entry_files(root)
    entry_folders = [entry.parent for entry in entries]
    import_roots = list(dict.fromkeys([root, root / "src", *entry_folders]))
    queue = deque(entries)
    seen = set(entries)
    total_bytes = 0
    for _ in range(MAX_FILES):
        if not queue or total_bytes > MAX_TOTAL_BYTES:
            break
        path = queue.popleft()
        module = _read(path)
        yield module
        if module is None:
            continue
        total_bytes += module.size
        for file in _possible_imports(module, path, import_roots):
            if file not in seen and os.path.isfile(file):
                queue.append(file)
            seen.add(file)
    if queue or not entries:  # some of the source, or all of it, was not read
        yield None


def all_nodes(modules: Iterable[Module | None]) -> list[ast.AST]:
    """List the nodes of all the modules that could be read."""
    nodes = []
    for module in modules:
        if module:
            nodes += module.nodes
    return nodes


def _possible_imports(module: Module, path: Path, import_roots: list[Path]) -> Iterator[Path]:
    """Yield each file that an import of the module at `path` could mean. Most do not exist."""
    for dots, name in module.imports:
        # A relative import goes up one folder for each dot. The slice is empty above the root.
        bases = path.parents[dots - 1 : dots] if dots else import_roots
        for base in bases:
            place = base.joinpath(*name.split("."))
            yield Path(f"{place}.py")
            yield place / "__init__.py"


def _read(path: Path) -> Module | None:
    try:
        status = path.stat()
        if status.st_size > MAX_FILE_BYTES:
            return None
        return _parse(path, status.st_mtime_ns, status.st_size)
    except OSError:
        return None


@lru_cache(maxsize=MAX_FILES)
def _parse(path: Path, modified: int, size: int) -> Module | None:
    """Parse a file. `modified` and `size` make the cache miss once the file has changed."""
    data = path.read_bytes()
    try:
        with warnings.catch_warnings(action="ignore"):  # warnings would be printed over the screen
            nodes = list(ast.walk(ast.parse(data)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    imports = []
    for node in nodes:
        for dots, name in _imports(node):
            if dots or name.partition(".")[0] not in sys.stdlib_module_names:
                imports.append((dots, name))
    imports = list(dict.fromkeys(imports))
    kept: list[ast.AST] = [node for node in nodes if isinstance(node, _KEPT_NODE_TYPES)]
    imported_names = [name for _, name in imports]
    text = " ".join([data.decode("latin-1"), *imported_names])  # latin-1 can decode any bytes
    may_write_reply = any(sign in text for sign in _SIGNS_OF_REPLY)
    return Module(size, imports, kept, may_write_reply)


def _imports(node: ast.AST) -> Iterator[tuple[int, str]]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            yield 0, alias.name
    elif isinstance(node, ast.ImportFrom):
        prefix = f"{node.module}." if node.module else ""
        yield node.level, node.module or "__init__"
        for alias in node.names:  # an imported name may be a submodule
            yield node.level, prefix + alias.name
