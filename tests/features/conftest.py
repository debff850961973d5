import textwrap

import pytest

from support.driver import private_copy
from support.files import SAMPLE, SAMPLES


@pytest.fixture
def apply(cli, stdin):
    """`apply(text, path)` gives YAML to `evalset apply` on standard input."""

    def run(text, path, *options):
        stdin(textwrap.dedent(text).lstrip("\n").encode() if isinstance(text, str) else text)
        return cli("apply", "-", "--to", path, *options)

    return run


@pytest.fixture
def export(cli):
    def run(path, *options):
        code, out, err = cli("export", path, "--as", "yaml", *options)
        assert (code, err) == (0, "")
        return out

    return run


@pytest.fixture
def sets(tmp_path):
    """The folder of sets in a private copy of the sample project."""
    return private_copy(tmp_path, SAMPLES) / "evaluations/eval-sets"


@pytest.fixture
def sample(sets, format):
    return sets / SAMPLE[format].name
