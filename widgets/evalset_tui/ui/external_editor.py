"""Lets the user edit a text in their own editor."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from evalset._base.encoding import decode_text
from evalset._base.errors import EvalSetError
from evalset._base.programs import command_line, find_program
from evalset._base.signals import handle_signals


def editor_command() -> list[str]:
    setting = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    is_windows = sys.platform == "win32"
    if not setting:
        if is_windows:
            return ["notepad"]
        return ["nano"] if find_program("nano") else ["vi"]
    if find_program(setting):  # a path with spaces, not a command with arguments
        return [setting]
    try:
        return [word.strip('"') for word in shlex.split(setting, posix=not is_windows)]
    except ValueError as error:
        raise EvalSetError(f"Cannot read $VISUAL or $EDITOR: {error}.") from None


def edit_text(text: str, suffix: str) -> str:
    """Return the text after the user has edited it. This blocks, and uses the terminal."""
    program, *arguments = editor_command()
    # Windows cannot remove a folder that the editor still watches.
    with tempfile.TemporaryDirectory(prefix="evalset-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "edit" + suffix)
        try:
            path.write_bytes(text.encode("utf-8", "surrogatepass"))
            command = command_line([find_program(program) or program, *arguments, str(path)])
            # The terminal sends ctrl+c to us as well. The handler is not SIG_IGN, because the
            # editor would inherit that.
            with handle_signals(("SIGINT", "SIGQUIT"), lambda _: None):
                status = subprocess.run(command, check=False).returncode
            data = path.read_bytes()
        except OSError as error:
            cause = f"Cannot edit with {program}: {error.strerror}."
            raise EvalSetError(f"{cause} Set $VISUAL or $EDITOR to your editor.") from None
    if status:
        ending = "was stopped" if status < 0 else f"ended with status {status}"
        raise EvalSetError(f"{program} {ending}, so nothing was changed.")
    try:
        return _undo_editor_changes(decode_text(data, "surrogatepass"), text)
    except EvalSetError as error:
        cause = f"Nothing was changed. Line {error.line}: {error.message}."
        raise EvalSetError(f"{cause} {keep_in_file(data, suffix)}") from None


def keep_in_file(data: bytes, suffix: str) -> str:
    """Save a text that could not be applied. Return a sentence that says where it is."""
    with tempfile.NamedTemporaryFile(prefix="evalset-", suffix=suffix, delete=False) as kept:
        kept.write(data)
    return f"Your text is kept in {kept.name}"


def _undo_editor_changes(edited: str, original: str) -> str:
    """Undo what editors change by themselves, such as line ends and a final line break."""
    if original.startswith("\ufeff"):
        edited = "\ufeff" + edited.removeprefix("\ufeff")  # decoding took it for a byte order mark
    if "\r" not in original:
        edited = edited.replace("\r\n", "\n")
    if edited.endswith("\n") and not original.endswith("\n"):
        edited = edited.removesuffix("\n").removesuffix("\r")
    return edited
