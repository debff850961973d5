"""A wheel and the git repository each install and run outside the checkout."""

import os
import re
import subprocess
import sys

import pytest

from support.files import ROOT, SAMPLE
from support.platforms import needs_program, needs_pty
from support.term import Term
from support.walkthrough import INSTALL, WALKTHROUGH, words_of


@pytest.fixture(autouse=True)
def private_home():
    """uv needs the user's own settings and cache."""


def install_command(page):
    return words_of(re.search(f"^{INSTALL} .*", page.read_text("utf-8"), re.M)[0])


def test_the_readme_and_the_walkthrough_install_in_the_same_way():
    assert install_command(ROOT / "README.md") == install_command(WALKTHROUGH)


@pytest.mark.slow
@needs_pty
@needs_program("uv")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_converts_and_opens_the_demo(tmp_path, source):
    if source == "wheel":
        command = install_command(WALKTHROUGH)  # uv builds a wheel of "." and installs that
    elif (ROOT / ".git").exists():
        command = [*INSTALL.split(), f"git+{ROOT.as_uri()}"]
    else:
        pytest.skip("this is not a git checkout")
    places = {"UV_TOOL_DIR": str(tmp_path / ".tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    command += ["--quiet", "--python", sys.executable]
    subprocess.run(command, cwd=ROOT, env=os.environ | places, check=True)
    program = str(tmp_path / "bin/evalset")
    output = subprocess.check_output([program, "convert", SAMPLE["legacy"], "--to", "v1"])
    assert b'"version": "1.0"' in output
    assert subprocess.check_output([program, "guide"]).startswith(b"---\nname: evalset")
    homes = {f"XDG_{kind}_HOME": str(tmp_path / ".home") for kind in ("DATA", "STATE", "CONFIG")}
    with Term([program], cwd=str(tmp_path), env=homes) as term:
        term.wait_for("Open the demo", 60)
        term.send("demo<enter>")
        term.wait_for("Where is order 1042?", 60)
