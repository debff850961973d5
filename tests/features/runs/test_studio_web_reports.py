"""A run that was to be reported to Studio Web, and was not. No UiPath service is contacted."""

import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from evalset._base.errors import EvalSetError
from evalset._features.runs.runner import require_project_id
from evalset_tui.features.runs.service import Runs
from support.agents import set_command

ONE_CASE = ("--case", "Greeting", "--report")


class RefusesReports(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(403 if "eval" in self.path.lower() else 200)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    do_POST = do_PUT = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server_url():
    with ThreadingHTTPServer(("127.0.0.1", 0), RefusesReports) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("dotenv", ["", "# UIPATH_PROJECT_ID=1", "UIPATH_PROJECT_ID=''"])
def test_reporting_without_a_project_id_is_refused_before_the_run(project, cli, dotenv):
    (project.root / ".env").write_text(dotenv, encoding="utf-8")
    code, out, err = cli("run", project.legacy, *ONE_CASE)
    assert (code, out) == (2, "") and "UIPATH_PROJECT_ID is not set" in err and ".env" in err


def test_the_dotenv_overrides_the_environment(project, monkeypatch):
    (dotenv := project.root / ".env").write_text("export UIPATH_PROJECT_ID=1", encoding="utf-8")
    require_project_id(project.root)
    monkeypatch.setenv("UIPATH_PROJECT_ID", "1")
    dotenv.unlink()
    require_project_id(project.root)
    dotenv.write_text("UIPATH_PROJECT_ID=\n", encoding="utf-8")
    with pytest.raises(EvalSetError, match="UIPATH_PROJECT_ID is not set"):
        require_project_id(project.root)


async def test_the_editor_refuses_too(project, editor):
    async with editor(project.legacy) as ui:
        await ui.command("report to Studio Web")
        await ui.shows("UIPATH_PROJECT_ID is not set")
        assert ui.session.service(Runs).last is None


def test_the_sdks_warning_fails_a_run_with_a_command_from_the_settings(project, cli):
    set_command(sys.executable, "-c", "from uipath._cli import cli; cli()", "eval")
    code, out, err = cli("run", project.legacy, *ONE_CASE)
    assert code == 1 and "1 case, mean 100" in out
    assert "reporting to Studio Web failed: UIPATH_PROJECT_ID environment variable not set" in err


@pytest.mark.slow
@pytest.mark.usefixtures("cold_start")
def test_a_report_that_the_server_refuses_fails_the_run(project, cli, server_url):
    values = {"URL": f"{server_url}/org/tenant", "EVAL_BACKEND_URL": server_url}
    values |= dict.fromkeys(["PROJECT_ID", "ACCESS_TOKEN", "FOLDER_KEY", "TENANT_ID"], "test")
    values |= dict.fromkeys(["TELEMETRY_ENABLED", "TRACING_ENABLED"], "false")
    lines = (f"UIPATH_{name}={value}\n" for name, value in values.items())
    (project.root / ".env").write_text("".join(lines), encoding="utf-8")
    code, out, err = cli("run", project.legacy, *ONE_CASE)
    assert code == 1 and "1 case, mean 100" in out, err
    assert "reporting to Studio Web failed" in err and "403" in err, err
