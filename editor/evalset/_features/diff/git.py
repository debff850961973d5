"""Earlier versions of files, from git. Paths and revisions are never read as options."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.programs import command_line, find_program

_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")


class NotInRevisionError(EvalSetError):
    """The repository and the revision exist, but the file is not in that revision."""


class UntrackedError(NotInRevisionError):
    """The file was never added to git."""


class Revision(NamedTuple):
    name: str  # as the user gave it
    root: Path
    tree: str

    def read(self, path: Path) -> bytes:
        """Return the file as a checkout of this revision would write it."""
        relative = self._relative(path)
        if not self._run("ls-tree", "--name-only", self.tree, "--", relative):
            if self._run("ls-files", "--", relative):
                message = f"this file is not in {self.name}: it was added later"
                raise NotInRevisionError(message, file=str(path))
            message = f"this file is untracked, so git has no version of it in {self.name}"
            raise UntrackedError(message, file=str(path))
        return self._run("cat-file", "--filters", f"{self.tree}:{relative}")

    def read_staged(self, path: Path) -> bytes:
        return self._run("cat-file", "--filters", f":0:{self._relative(path)}")

    def contains(self, path: Path) -> bool:
        """Tell whether the path is inside this repository."""
        return real_path(path).is_relative_to(self.root)

    def files_below(self, folder: Path) -> list[Path]:
        relative = self._relative(folder)
        names = self._list("ls-tree", "-r", "--name-only", self.tree, "--", relative)
        return [folder / Path(name).relative_to(relative) for name in names]

    def not_checked_out(self, folder: Path) -> list[Path]:
        """List the files below `folder` that a sparse checkout leaves out."""
        relative = self._relative(folder)
        lines = self._list("ls-files", "-t", "--", relative)
        names = (line[2:] for line in lines if line[0] == "S")  # "S NAME" marks a skipped file.
        paths = (folder / Path(name).relative_to(relative) for name in names)
        return [path for path in paths if not os.path.lexists(path)]

    def changed_files(self) -> dict[Path, str]:
        """Return git's status letter for each tracked file that differs from this revision."""
        fields = self._list("diff", "--name-status", "--no-renames", self.tree, "--")
        letters, names = fields[::2], fields[1::2]
        return {self.root / name: letter for letter, name in zip(letters, names, strict=True)}

    def _relative(self, path: Path) -> str:
        return Path(os.path.relpath(real_path(path), self.root)).as_posix()

    def _list(self, command: str, *arguments: str) -> list[str]:
        """Run a command that lists items. With -z, git ends each item with a null character."""
        return os.fsdecode(self._run(command, "-z", *arguments)).split("\0")[:-1]

    def _run(self, *arguments: str) -> bytes:
        process = _git(self.root, *arguments)
        if process.returncode:
            raise EvalSetError(_error_text(process))
        return process.stdout


def real_path(path: Path | str) -> Path:
    """Resolve links. Unlike `Path.resolve`, this never raises."""
    return Path(os.path.realpath(path))


def find_revision(path: Path, name: str) -> Revision:
    """Find the revision in the repository that contains this file or folder."""
    real = real_path(path)
    folder = next(each for each in (real, *real.parents) if os.path.isdir(each))
    top = _git(folder, "rev-parse", "--show-toplevel")
    if top.returncode:
        is_outside = b"not a git repository" in top.stderr
        message = "this is not inside a git repository" if is_outside else _error_text(top)
        raise EvalSetError(message, file=str(path))
    root = real_path(os.fsdecode(top.stdout.removesuffix(b"\n")))
    found = _object_id(root, name)
    tree = _object_id(root, found + "^{tree}") if found else ""
    if tree:
        return Revision(name, root, tree)
    reason = "" if _object_id(root, "HEAD") else ": the repository has no commits yet"
    raise EvalSetError(f'unknown revision "{name}"{reason}', file=str(path))


def _object_id(root: Path, name: str) -> str:
    """Return the id of the object that git knows by this name, or "" if there is none."""
    if name.startswith(("-", "^")) or not name.isprintable():
        return ""
    process = _git(root, "rev-parse", "--verify", "--quiet", name)
    return "" if process.returncode else process.stdout.decode("ascii", "replace").strip()


def _environment() -> dict[str, str]:
    """Return the environment in which git finds the repository of the folder that it starts in.

    In a hook or an alias, git sets GIT_DIR without GIT_WORK_TREE. It would then treat any folder
    as the top level, so these variables are kept only if GIT_WORK_TREE is set.
    """
    environment = {**os.environ, "LC_ALL": "C"}  # `find_revision` reads one of git's messages.
    for name in _REPOSITORY_VARIABLES:
        value = environment.pop(name, "")
        if value and os.environ.get("GIT_WORK_TREE"):
            environment[name] = os.path.abspath(value)  # git starts in another folder.
    return environment


def _git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    program = find_program("git")
    if not program:
        raise EvalSetError("git is not installed, or not on the PATH")
    try:
        return subprocess.run(
            command_line([program, "--literal-pathspecs", *arguments]),
            cwd=folder,
            env=_environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise EvalSetError(f"cannot run git: {error.strerror}") from None


def _error_text(process: subprocess.CompletedProcess[bytes]) -> str:
    line = process.stderr.decode("utf-8", "replace").strip().partition("\n")[0]
    reason = line.removeprefix("fatal: ") or f"exit code {process.returncode}"
    return f"git says: {reason}"
