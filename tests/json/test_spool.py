import errno
import tempfile

import pytest

from support.files import SAMPLE


def no_room(**options):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("opener", [tempfile.TemporaryFile, no_room])
def test_a_conversion_too_big_for_memory_gives_the_same_bytes(cli, monkeypatch, opener):
    tries = []
    monkeypatch.setattr("evalset._json.spool.IN_MEMORY", 9000)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **how: tries.append(1) or opener(**how))
    code, out, _ = cli("convert", SAMPLE["legacy"], "--to", "v1")
    assert (code, out) == (0, SAMPLE["v1"].read_text("utf-8"))
    assert tries
