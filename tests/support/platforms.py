"""Marks for tests that cannot run everywhere. Each names what the test needs."""

import shutil
import sys

import pytest

IS_WINDOWS = sys.platform == "win32"


def needs_unix(what):
    """Windows has no such thing."""
    return pytest.mark.skipif(IS_WINDOWS, reason=f"needs Unix: {what}")


def needs_linux(what):
    """Windows has no such thing, and on macOS it is missing or differs."""
    return pytest.mark.skipif(sys.platform != "linux", reason=f"needs Linux: {what}")


def skip_module_unless_linux(what):
    """For a module that cannot even be imported elsewhere."""
    __tracebackhide__ = True  # report the module's line, not this one
    if sys.platform != "linux":
        pytest.skip(f"needs Linux: {what}", allow_module_level=True)


def needs_windows(what):
    return pytest.mark.skipif(not IS_WINDOWS, reason=f"needs Windows: {what}")


def needs_program(name):
    return pytest.mark.skipif(not shutil.which(name), reason=f"needs {name}")


needs_pty = needs_linux("the terminal driver")
