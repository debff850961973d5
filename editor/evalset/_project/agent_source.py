"""A coded agent's Python files, found by following its imports. They are parsed, never run."""

import ast
import os
import sys
import warnings
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from evalset._model.keys import RESPONSE_KEY
from evalset._project.agent_files import entry_files

MAX_FILES = 200
MAX_FILE_BYTES = 200_000
MAX_TOTAL_BYTES = 1_000_000
# UiPath's own conversational graphs write the reply's key for the code that uses them.
_REPLY_WRITERS = (RESPONSE_KEY, "uipath_langchain.agent", "uipath_agents")
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)
_KEPT = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Call, *_ASSIGNMENTS)


class Module(NamedTuple):
    size: int
    imports: list[tuple[int, str]]  # the number of leading dots, and the dotted name
    nodes: list[ast.AST]  # its functions, classes, calls and assignments, at any depth
    may_write_reply: bool  # under RESPONSE_KEY


def read_modules(root: Path) -> Iterator[Module | None]:
    """The entry points first. None stands for a file that is broken or past a limit."""
    entries = entry_files(root)
    bases = list(dict.fromkeys([root, root / "src", *(each.parent for each in entries)]))
    queue, seen, total = deque(entries), set(entries), 0
    for _ in range(MAX_FILES):
        if not queue or total > MAX_TOTAL_BYTES:
            break
        yield (module := _read(path := queue.popleft()))
        total += module.size if module else 0
        for level, name in module.imports if module else ():
            for base in path.parents[level - 1 : level] if level else bases:
                place = base.joinpath(*name.split("."))
                for file in (Path(f"{place}.py"), place / "__init__.py"):
                    if file not in seen and os.path.isfile(file):
                        queue.append(file)
                    seen.add(file)
    if queue or not entries:
        yield None


def _read(path: Path) -> Module | None:
    try:
        status = path.stat()
        is_small = status.st_size <= MAX_FILE_BYTES
        return _parse(path, status.st_mtime_ns, status.st_size) if is_small else None
    except OSError:
        return None


@lru_cache(maxsize=MAX_FILES)
def _parse(path: Path, modified: int, size: int) -> Module | None:
    """`modified` and `size` only key the cache."""
    data = path.read_bytes()
    try:
        with warnings.catch_warnings(action="ignore"):  # they would be printed over the screen
            nodes = list(ast.walk(ast.parse(data)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    imports = [
        (level, name)
        for level, name in dict.fromkeys(each for node in nodes for each in _imports(node))
        if level or name.partition(".")[0] not in sys.stdlib_module_names
    ]
    kept: list[ast.AST] = [node for node in nodes if isinstance(node, _KEPT)]
    text = " ".join([data.decode("latin-1"), *(name for _, name in imports)])
    return Module(size, imports, kept, any(word in text for word in _REPLY_WRITERS))


def _imports(node: ast.AST) -> Iterator[tuple[int, str]]:
    if isinstance(node, ast.Import):
        yield from ((0, alias.name) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        prefix = f"{node.module}." if node.module else ""
        yield node.level, node.module or "__init__"
        yield from ((node.level, prefix + alias.name) for alias in node.names)  # or a submodule
