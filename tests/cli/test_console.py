import errno
import io
import sys

import pytest

from evalset._cli.console import emit, emit_json


@pytest.mark.parametrize(
    ("number", "is_closed"), [(errno.EPIPE, True), (errno.EINVAL, True), (errno.ENOSPC, False)]
)
def test_a_closed_pipe_is_known_by_either_systems_error(monkeypatch, number, is_closed):
    class Failing(io.BytesIO):
        def writelines(self, lines):
            raise OSError(number, "failed")

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Failing(), "utf-8"))
    with pytest.raises(OSError) as raised:
        emit(["data"])
    assert isinstance(raised.value, BrokenPipeError) == is_closed


def test_json_for_a_terminal_holds_nothing_that_it_would_obey(monkeypatch):
    class Terminal(io.BytesIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(screen := Terminal(), "utf-8"))
    emit_json(['[\r\n"é\x9b\u202e\u2028"]'])
    assert screen.getvalue().decode() == '[\r\n"é\\u009b\\u202e\\u2028"]'
