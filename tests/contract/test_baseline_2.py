"""A baseline of version 2 must keep working. It was saved for the project in fixtures/58f7ae2."""

import json
import shutil
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"


def test_an_unchanged_project_passes_the_strict_gate_and_needs_no_update(
    cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "58f7ae2/project", tmp_path / "shop"))
    baseline = Path(shutil.copy(FIXTURES / "baseline-2.json", "."))
    stored = baseline.read_bytes()
    words = ("--baseline", baseline, "--retries", 2, "--strict", "--json")
    code, out, _ = cli("run", "evaluations", *words)
    (report,) = json.loads(out)["sets"]
    assert (code, report["mismatches"]) == (0, [])
    assert "missableDrop" in report and "retries" in report["cases"][0]
    scores = {case["name"]: case["baseline"] for case in report["cases"]}
    assert scores == {"Passing": 100, "Failing": 0, "Flaky": 50, "Crashing": 0}
    assert cli("run", "evaluations", "--update-baseline", baseline)[0] == 0
    assert baseline.read_bytes() == stored
