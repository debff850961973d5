"""Measures evalset against its baselines: `uv run tests/benchmarks/run.py [PART...]` (Linux)."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1])

from benchmarks import agents, audit, commands, report, screen, sets  # noqa: E402

SET_PARTS = {
    "start": screen.first_frame,
    "typing": screen.typing,
    "switching": screen.switching,
    "saving": screen.saving,
    "sdk": commands.against_sdk,
    "check": commands.small_check,
    "growth": commands.growth,
}
AGENT_PARTS = {
    "rerun": agents.rerun,
    "rescore": agents.rescore,
    "run": agents.run_command,
    "audit": audit.audit_command,
}
PARTS = SET_PARTS | AGENT_PARTS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(UIPATH_TELEMETRY_ENABLED="false", UIPATH_TRACING_ENABLED="false")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for kind in ("CONFIG", "DATA", "STATE", "CACHE"):
            os.environ[f"XDG_{kind}_HOME"] = os.path.join(folder, kind.lower())
        names = arguments.parts or PARTS
        paths = sets.write_sets(Path(folder)) if SET_PARTS.keys() & names else None
        report.heading()
        for name in names:
            PARTS[name](paths if name in SET_PARTS else Path(folder), arguments.rounds)


if __name__ == "__main__":
    main()
