"""A wheel and the git repository each install and run outside the checkout."""

import shutil
import subprocess
import sys

import pytest

from support.files import ROOT, SAMPLE

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("uv"), reason="needs uv, and Linux for the pty"
)


@pytest.fixture(autouse=True)
def private_home():
    """uv needs the user's own settings and cache."""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_converts_and_opens_the_demo(tmp_path, source):
    from support.term import Term

    def uv(*words):
        subprocess.run(["uv", "--quiet", *map(str, words)], cwd=tmp_path, check=True)

    if source == "wheel":
        uv("build", ROOT, "--wheel", "--out-dir", tmp_path / "dist")
        [requirement] = (tmp_path / "dist").glob("*.whl")
    elif (ROOT / ".git").exists():
        requirement = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    uv("venv", "--python", sys.executable, "venv")
    uv("pip", "install", "--python", "venv", requirement)
    program = str(tmp_path / "venv/bin/evalset")
    output = subprocess.check_output([program, "convert", SAMPLE["legacy"], "--to", "v1"])
    assert b'"version": "1.0"' in output
    homes = {f"XDG_{kind}_HOME": str(tmp_path / ".home") for kind in ("DATA", "STATE", "CONFIG")}
    with Term([program], cwd=str(tmp_path), env=homes) as term:
        term.wait_for("Open the demo", 60)
        term.send("demo<enter>")
        term.wait_for("Where is order 1042?", 60)
