"""Does what docs/walkthrough.md tells its reader to do, after the installation.

| On the page | Here |
|---|---|
| An `sh` block | Each line is run. The editor is opened at 120x30 |
| "The exit code is N" | The last evalset command must have ended so, and otherwise with 0 |
| A `text` block | It must have printed these lines, in order. `...` skips some |
| A `diff` block | Its line is changed in main.py |
| A "Do this" cell | Each <kbd>key</kbd> is pressed, once or "N times", and `code` is typed |
| A "You see" cell | Each `code` must appear on the screen |
| A picture | `on_picture` is called |
"""

import io
import os
import re
import shlex
import subprocess
from contextlib import AsyncExitStack, chdir, redirect_stderr, redirect_stdout
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from evalset._cli.main import main
from support.driver import editing
from support.files import ROOT

WALKTHROUGH = ROOT / "docs" / "walkthrough.md"
INSTALL = "uv tool install"  # tests/test_install.py runs that line
_SAME_IN_EVERY_SHELL = re.compile(r'([\w ./-]|"[\w .<-]+")+')
_INPUT = re.compile(r"<kbd>(.+?)</kbd>(?: (\d) times)?|`(.+?)`")
_GIT = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
for _who in ("AUTHOR", "COMMITTER"):
    _GIT |= {f"GIT_{_who}_NAME": "Test", f"GIT_{_who}_EMAIL": "test@example.invalid"}


def words_of(command):
    assert _SAME_IN_EVERY_SHELL.fullmatch(command), f"PowerShell and sh may differ: {command}"
    return shlex.split(command)


def run_evalset(words):
    """The exit code, and both output streams as a terminal mixes them."""
    stream = io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n", write_through=True)
    with redirect_stdout(stream), redirect_stderr(stream):
        return main(words), stream.buffer.getvalue().decode()


def steps():
    """The page's steps, as the name of a `Reader` method and its arguments."""
    tokens = MarkdownIt().enable("table").parse(WALKTHROUGH.read_text("utf-8"))
    heading, cells = [], []
    for before, token in pairwise(tokens):
        text = token.content
        if token.type == "fence":
            yield {"sh": "run", "text": "read", "diff": "edit"}[token.info], text.splitlines()
        elif before.type in ("th_open", "td_open"):
            cells.append(text)
        elif token.type == "tr_close":
            if heading == ["Do this", "You see"]:
                yield "use_editor", cells
            heading, cells = heading or cells, []
        elif token.type == "table_close":
            heading = []
        elif found := re.fullmatch(r"!\[.+\]\((.+)\)", text):
            yield "look", [WALKTHROUGH.parent / found[1]]
        elif found := re.search(r"[Tt]he exit code is (\d)", text):
            yield "expect_exit_code", [int(found[1])]


class Reader:
    def __init__(self, stack, on_picture):
        self.stack, self.on_picture = stack, on_picture
        self.ui = None
        self.output, self.exit_code = "", 0

    async def run(self, *commands):
        for command in commands:
            await self.expect_exit_code(0)
            await self._close_editor()
            match words_of(command):
                case _ if command.startswith(INSTALL):
                    pass
                case ["cd", folder]:
                    os.chdir(folder)
                case ["evalset", file, "--case", case]:
                    opened = editing(Path.cwd(), Path.cwd() / file, case=case, size=(120, 30))
                    self.ui = await self.stack.enter_async_context(opened)
                case ["evalset", *words]:
                    self.exit_code, self.output = run_evalset(words)
                case ["git", *words]:
                    subprocess.run(["git", *words], env=os.environ | _GIT, check=True)
                case _:
                    raise AssertionError(f"unknown command: {command}")

    async def expect_exit_code(self, code):
        assert self.exit_code == code, self.output
        self.exit_code = 0

    async def read(self, *lines):
        pattern = "".join("(.*\n)*" if line == "..." else re.escape(line) + "\n" for line in lines)
        assert re.search(f"^{pattern}", self.output, re.M), f"no {lines} in:\n{self.output}"

    async def edit(self, old, new):
        source = Path("main.py").read_bytes()
        assert source.count(old[1:].encode()) == 1
        Path("main.py").write_bytes(source.replace(old[1:].encode(), new[1:].encode()))

    async def use_editor(self, do, see):
        for key, times, text in _INPUT.findall(do):
            await (self.ui.press(*[key] * int(times or 1)) if key else self.ui.type(text))
        for text in re.findall("`(.+?)`", see):
            await self.ui.shows(text, seconds=180)

    async def look(self, path):
        await self.on_picture(self.ui, path)

    async def _close_editor(self):
        if self.ui:
            assert self.ui.app._exit, f"the editor is still open:\n{await self.ui.screen()}"
            await self.stack.aclose()
            self.ui = None


async def follow_walkthrough(folder, on_picture):
    with chdir(folder):
        async with AsyncExitStack() as stack:
            reader = Reader(stack, on_picture)
            for name, arguments in steps():
                await getattr(reader, name)(*arguments)
            await reader.expect_exit_code(0)
