import errno
import io
import sys

import pytest

from evalset._cli.console import emit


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
