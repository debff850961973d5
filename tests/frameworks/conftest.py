import os

import pytest

from frameworks.projects import SETUPS, build_environment, offline_variables, write_project
from frameworks.scripted_model import scripted_model


@pytest.fixture(scope="session")
def environments():
    for framework in SETUPS.values():
        build_environment(framework)


@pytest.fixture
def real_project(setup, environments, tmp_path, monkeypatch):
    """The folder of a project whose `uipath` is that of the framework's own environment."""
    framework = SETUPS[setup]
    root = tmp_path / "shop"
    write_project(framework, root)
    monkeypatch.setenv("PATH", str(framework.uipath.parent), prepend=os.pathsep)
    with scripted_model() as model:
        for name, value in offline_variables(model.url).items():
            monkeypatch.setenv(name, value)
        yield root
