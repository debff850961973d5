"""Baseline: the SDK loads a legacy set, migrates it, and dumps it as a v1 file."""

import sys
from pathlib import Path

if __name__ == "__main__":
    from uipath.eval.helpers import EvalHelpers

    loaded, _ = EvalHelpers.load_eval_set(sys.argv[1])
    Path(sys.argv[2]).write_text(loaded.model_dump_json(by_alias=True, indent=2), encoding="utf-8")
