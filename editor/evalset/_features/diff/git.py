"""Earlier versions of files, from git. Paths and revisions are never read as options."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from evalset._base.errors import EvalSetError


class NotInRevisionError(EvalSetError):
    """The repository and the revision are there, but the file is not in it."""


class Revision(NamedTuple):
    name: str  # as the user gave it
    root: Path
    tree: str

    def read(self, path: Path) -> bytes:
        """The file as a checkout of this revision would write it."""
        inner = self._inner(path)
        if not self._run("ls-tree", "--name-only", self.tree, "--", inner):
            is_tracked = bool(self._run("ls-files", "--", inner))
            message = (
                f"this file is not in {self.name}: it was added later"
                if is_tracked
                else f"this file is untracked, so git has no version of it in {self.name}"
            )
            raise NotInRevisionError(message, file=str(path))
        return self._run("cat-file", "--filters", f"{self.tree}:{inner}")

    def files_below(self, folder: Path) -> list[Path]:
        inner = self._inner(folder)
        listing = self._run("ls-tree", "-r", "-z", "--name-only", self.tree, "--", inner)
        names = filter(None, listing.split(b"\0"))
        return [folder / Path(os.fsdecode(name)).relative_to(inner) for name in names]

    def _inner(self, path: Path) -> str:
        return Path(os.path.relpath(os.path.realpath(path), self.root)).as_posix()

    def _run(self, *words: str) -> bytes:
        done = _git(self.root, *words)
        if done.returncode:
            raise EvalSetError(_complaint(done))
        return done.stdout


def find_revision(path: Path, name: str) -> Revision:
    """The revision in the repository that holds this file or folder."""
    real = Path(os.path.realpath(path))
    folder = next(each for each in (real, *real.parents) if os.path.isdir(each))
    top = _git(folder, "rev-parse", "--show-toplevel")
    if top.returncode:
        is_outside = b"not a git repository" in top.stderr
        message = "this is not inside a git repository" if is_outside else _complaint(top)
        raise EvalSetError(message, file=str(path))
    root = Path(os.path.realpath(os.fsdecode(top.stdout.removesuffix(b"\n"))))
    found = _object(root, name)
    if tree := found and _object(root, found + "^{tree}"):
        return Revision(name, root, tree)
    reason = "" if _object(root, "HEAD") else ": the repository has no commits yet"
    raise EvalSetError(f'unknown revision "{name}"{reason}', file=str(path))


def _object(root: Path, name: str) -> str:
    if name.startswith(("-", "^")) or not name.isprintable():
        return ""
    done = _git(root, "rev-parse", "--verify", "--quiet", name)
    return "" if done.returncode else done.stdout.decode("ascii", "replace").strip()


def _git(folder: Path, *words: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["git", "--literal-pathspecs", *words],
            cwd=folder,
            env={**os.environ, "LC_ALL": "C"},  # one of its messages is read
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except FileNotFoundError:
        raise EvalSetError("git is not installed, or not on the PATH") from None
    except OSError as error:
        raise EvalSetError(f"cannot run git: {error.strerror}") from None


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    line = done.stderr.decode("utf-8", "replace").strip().partition("\n")[0]
    return f"git says: {line.removeprefix('fatal: ') or f'exit code {done.returncode}'}"
