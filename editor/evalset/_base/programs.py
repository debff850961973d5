"""Find another program, and quote its arguments so that no shell interprets them."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Sequence

from evalset._base.errors import EvalSetError

_EXTENSIONS = (".exe", ".com", ".cmd", ".bat", "") if sys.platform == "win32" else ("",)
_PLAIN_WORD = re.compile(r"[\w.:\\/+-]+", re.ASCII)
_UNQUOTABLE = re.compile(r'[%"\x00-\x1f]')  # cmd.exe acts on these inside quotes too


def find_program(name: str, folders: Iterable[str] | None = None) -> str | None:
    """Return the program's full path, or None. It searches `folders`, by default those on PATH.

    A name that includes a folder is used as it is. Windows' own search is avoided because it tries
    the working folder first, where a cloned project could have a harmful program.
    """
    if os.path.dirname(name):
        folders = [os.curdir]
    elif folders is None:
        folders = os.get_exec_path()
    for folder in folders:
        if not folder:
            continue
        for extension in _EXTENSIONS:
            found = shutil.which(os.path.abspath(os.path.join(folder, name + extension)))
            if found:
                return found
    return None


def command_line(words: Sequence[str]) -> Sequence[str] | str:
    """Return the command for `subprocess`. Its quoting is unsafe for batch files, so we do it."""
    if sys.platform == "win32" and words[0].lower().endswith((".cmd", ".bat")):
        shell = os.path.join(os.environ["SYSTEMROOT"], "System32", "cmd.exe")
        # The flags turn off AutoRun commands and !VARIABLE!, and remove only the outer quotes.
        return f'"{shell}" /d /v:off /s /c "{quote_for_batch_file(words)}"'
    return words


def quote_for_batch_file(words: Sequence[str]) -> str:
    """Join the words into a command line for a batch file.

    Plain words get no quotes, because batch files compare them as in `if "%1"=="eval"`.
    """
    for word in words:
        if found := _UNQUOTABLE.search(word):
            raise _unquotable_error(word, found[0], words[0])
    return " ".join(word if _PLAIN_WORD.fullmatch(word) else _quote(word) for word in words)


def _quote(word: str) -> str:
    return '"' + re.sub(r"(\\+)$", r"\1\1", word) + '"'  # a backslash would escape the quote


def _unquotable_error(word: str, character: str, program: str) -> EvalSetError:
    what = f"the {character} character" if character.isprintable() else "a control character"
    temporary = tempfile.gettempdir()
    is_temporary = word != program and word.startswith((temporary, os.path.realpath(temporary)))
    remedy = "set TEMP to another folder" if is_temporary else "remove it"
    return EvalSetError(
        f'"{word}" cannot be passed to {os.path.basename(program)}: a batch file cannot be given '
        f"{what} safely; {remedy}, or use an .exe program"
    )
