import io
import os
import tempfile
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from unittest.mock import patch

os.environ["UIPATH_TELEMETRY_ENABLED"] = "false"
os.environ["UIPATH_TRACING_ENABLED"] = "false"
# Many tests start Python, which would otherwise compile every module each time.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

from evalset._base.gc_tuning import raise_gc_threshold  # noqa: E402
from evalset._cli.main import main  # noqa: E402
from support import uipath_runs  # noqa: E402
from support.agents import project  # noqa: E402, F401
from support.driver import editing  # noqa: E402
from support.homes import use_private_home  # noqa: E402
from support.langgraph import langgraph  # noqa: E402, F401
from support.model_server import ModelServer  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=1000)
settings.load_profile("seeded")


def pytest_configure(config):
    """A plain `pytest` leaves out the slow tests. With a path, -k or -m, it hides none."""
    is_plain = config.args_source is pytest.Config.ArgsSource.TESTPATHS
    if is_plain and not (config.option.markexpr or config.option.keyword):
        config.option.markexpr = "not slow"


def pytest_report_header(config):
    note = "The slow tests are left out. `pytest -m slow` runs them, and so does .ci/run."
    return [note] if config.option.markexpr == "not slow" else []


def pytest_collection_finish():
    # Hypothesis draws on the literals of every module that is loaded, so its seeded examples
    # would otherwise depend on which tests ran first.
    for package in map(import_module, ("evalset", "evalset_tui")):
        for module in walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith(("__main__", "windows_job")):
                import_module(module.name)
    raise_gc_threshold()


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def private_home(homes, monkeypatch):
    """No test reads or writes the user's settings, recovery files or clipboard."""
    home = Path(tempfile.mkdtemp(dir=homes))  # pytest's numbered folders get slower with each
    use_private_home(home, monkeypatch)
    return home


@pytest.fixture(scope="session", autouse=True)
def forked_runs():
    with patch("evalset._base.processes.spawn", uipath_runs.start):
        yield


@pytest.fixture
def cold_start(monkeypatch):
    """Every `uipath` run of the test starts a new Python, as it does for users."""
    monkeypatch.setattr(uipath_runs, "CAN_FORK", False)


@pytest.fixture(params=["legacy", "v1"])
def format(request):
    return request.param


@pytest.fixture
def editor(tmp_path):
    """`async with editor(source, case=...) as ui`: the app on a private copy of `source`."""
    return lambda source, **options: editing(tmp_path, source, **options)


@pytest.fixture
def cli(capsys):
    """`cli("convert", path, ...)` gives the exit code, standard output and standard error."""

    def run(*words):
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        return (code, *capsys.readouterr())

    return run


@pytest.fixture
def model_server(monkeypatch):
    """A `ModelServer`, which the environment names as the model to use."""
    with ModelServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", server.KEY)
        yield server


@pytest.fixture
def stdin(monkeypatch):
    """`stdin(data)` puts bytes on standard input."""
    return lambda data: monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(data), "utf-8")
    )
