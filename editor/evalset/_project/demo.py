"""The sample project that comes with evalset."""

import shutil
from pathlib import Path

from evalset._base.errors import os_errors

DEMO_SET = Path("evaluations", "eval-sets", "support-chat.json")


def demo_folder() -> Path:
    """Find the sample project. It is in the installed package, or at the top of a checkout."""
    package = Path(__file__).parents[1]
    if (package / "_demo").is_dir():
        return package / "_demo"
    return package.parents[1] / "samples"


def copy_demo(destination: Path) -> None:
    """Copy the files that `destination` lacks. The copies are always writable."""
    folder = demo_folder()
    with os_errors("copy the demo", destination):
        for source in folder.rglob("*"):
            target = destination / source.relative_to(folder)
            if source.is_file() and source.suffix != ".pyc" and not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
