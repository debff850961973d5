"""The editor in a real pty, taking turns with a bare Textual app."""

import os
import shutil
import sys
import time
from pathlib import Path
from statistics import median

from benchmarks.report import p95, row
from support.term import Term

BARE = [sys.executable, str(Path(__file__).with_name("bare_textual.py"))]
LETTERS = "qxzjk"
PATIENCE = 120


def editor(path, *flags, **size):
    """With a recovery folder of its own, so that no run is offered an earlier one's edits."""
    state = os.path.join(os.environ["XDG_STATE_HOME"], str(time.monotonic_ns()))
    command = [sys.executable, "-m", "evalset", str(path), *flags]
    return Term(command, env={"XDG_STATE_HOME": state}, **size)


def wait_until_idle(term):
    """Until background checks are done."""
    before = -1
    while term.cpu_seconds() - before > 0.05:
        before = term.cpu_seconds()
        time.sleep(1)
    term.screen()


class Typist:
    """Adds a letter, and times until the word shows in every place where it should."""

    def __init__(self, term, places):
        self.term, self.places, self.word, self.times = term, places, "", []
        term.send(" ")

    def press(self, pause=0.06):
        if len(self.word) == 8:
            self.term.send("<backspace>" * 7)
            self.word = self.word[:1]
            self.term.wait_for(lambda screen: LETTERS[:2] not in screen, PATIENCE)
            self.term.settle(0.05, PATIENCE)
        self.word += LETTERS[len(self.word) % len(LETTERS)]
        if len(self.word) < 3:  # too short to tell from other text
            self.term.send(self.word[-1])
        else:
            self.times.append(self.term.time_to(self.word[-1], self._shown, PATIENCE))
        time.sleep(pause)

    def _shown(self, screen):
        return screen.count(self.word) >= self.places


def first_frame(paths, rounds):
    for size, target in ((28, 1.5), (1000, 1.5), (10_000, 2.5)):
        ours, bare = [], []
        for _ in range(rounds * 4):
            with Term(BARE) as term:
                bare.append(term.wait_for("Ready", PATIENCE))
            with editor(paths[size]) as term:
                ours.append(term.wait_for(lambda text: text.count("Prompt00000") >= 2, PATIENCE))
        row(f"First frame, {size:,} cases", ours, bare, target)
    with editor(paths[10_000]) as term:
        term.wait_for("Prompt00000", PATIENCE)
        wait_until_idle(term)
        row("Peak memory once checked, 10,000 cases", [term.peak_rss_mb()], [200], 1, unit="MiB")
        before = term.cpu_seconds()
        time.sleep(5)
        row("CPU in 5 s of idling", [term.cpu_seconds() - before], [5], 0.01)


def typing(paths, rounds):
    sets = [(name, 160, 45) for name in (100, 10_000, "1,000 turns")]
    for name, columns, rows in [*sets, (100, 120, 30), (100, 100, 30), (100, 80, 24)]:
        size = {"cols": columns, "rows": rows}
        with Term(BARE, **size) as bare_term, editor(paths[name], **size) as term:
            bare_term.wait_for("Ready", PATIENCE)
            term.wait_for("Case00000", PATIENCE)
            term.send("<escape>")  # to the list of cases, at any size
            term.wait_for("Open", PATIENCE)
            term.send("<enter><enter>")
            term.wait_for("Leave", PATIENCE)
            time.sleep(1)  # with 10,000 cases the first check is still running
            bare, ours = Typist(bare_term, 1), Typist(term, 2 if columns >= 90 else 1)
            for number in range(rounds * 24):
                bare.press()
                # Some pauses are long enough for checks and recovery to start.
                ours.press(0.1 + number % 11 / 20 if number % 5 == 0 else 0.06)
        what = (f"{name:,} cases" if isinstance(name, int) else name) + f", {columns}x{rows}"
        row(f"Typing, {what}: median", ours.times, bare.times, 1.5)
        row(f"Typing, {what}: p95", ours.times, bare.times, 3, statistic=p95)


def _beside_echo(path, what, steps):
    """`steps(term)` yields one time at a go; a key is echoed by the baseline between them."""
    with Term(BARE) as bare_term, editor(path) as term:
        bare_term.wait_for("Ready", PATIENCE)
        term.wait_for("Prompt00000", PATIENCE)
        wait_until_idle(term)
        bare, times = Typist(bare_term, 1), []
        for seconds in steps(term):
            times.append(seconds)
            term.settle(0.1, PATIENCE)
            bare.press()
    row(what, times, bare.times, 5)


def switching(paths, rounds):
    def switch(term):
        for number in range(1, 16):
            prompt = f"Prompt{number:05}"
            yield term.time_to("<down>", lambda text, p=prompt: text.count(p) >= 2, PATIENCE)

    def filter_names(term):
        term.send("<ctrl+p>filter cases<enter>Case0")
        wait_until_idle(term)
        for digit in "123456789"[:rounds]:
            for length in range(1, 5):
                yield term.time_to(digit, "Prompt0" + (digit * length).ljust(4, "0"), PATIENCE)
            term.send("<backspace>" * 4)
            term.wait_for("Prompt00000", PATIENCE)
            term.settle(0.1, PATIENCE)

    for name in (10_000, "100 turns", "1 MB result"):
        what = f"{name:,} cases" if isinstance(name, int) else name
        _beside_echo(paths[name], f"Switching case, {what}", switch)
    _beside_echo(paths[10_000], "Filtering 10,000 names", filter_names)


def saving(paths, rounds):
    path = shutil.copy(paths[10_000], paths[10_000].with_name("saved.json"))
    data, ours, raw = Path(path).read_bytes(), [], []
    with editor(path) as term:
        term.wait_for("Prompt00000", PATIENCE)
        wait_until_idle(term)
        term.send("<enter><enter>")
        for _ in range(rounds):
            term.send("x")
            term.wait_for(lambda text: "unsaved" in text and "Saved" not in text, PATIENCE)
            term.settle(0.2, PATIENCE)
            ours.append(term.time_to("<ctrl+s>", "Saved", PATIENCE))
            start = time.perf_counter()
            with open(f"{path}.raw", "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            raw.append(time.perf_counter() - start)
            os.unlink(f"{path}.raw")
    row(f"Saving one edit in {len(data) / 1e6:.0f} MB", ours, raw, 2 + 0.1 / median(raw))
