import os
import subprocess
import sys

import pytest

from support.files import SAMPLE


def test_options_may_stand_between_paths(cli):
    assert cli("diff", SAMPLE["legacy"], "--json", SAMPLE["v1"])[0] == 0
    code, _, err = cli("convert", SAMPLE["legacy"], "--to", "v1", SAMPLE["v1"], "--dry-run")
    assert (code, "would convert" in err, "already v1" in err) == (0, True, True)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_behind_standard_output_is_one_plain_line():
    with open("/dev/full", "wb") as full:
        command = [sys.executable, "-m", "evalset", "show", SAMPLE["v1"]]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
    [line] = done.stderr.splitlines()
    assert done.returncode == 2 and line.startswith(b"<stdout>: error: cannot write it")
