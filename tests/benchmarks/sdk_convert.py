"""Baseline: the SDK loads a legacy set, migrates it, and dumps it as a v1 file."""

import json
import sys

if __name__ == "__main__":
    from uipath.eval.helpers import EvalHelpers

    loaded, _ = EvalHelpers.load_eval_set(sys.argv[1])
    with open(sys.argv[2], "w", encoding="utf-8") as file:
        json.dump(loaded.model_dump(by_alias=True), file, indent=2)
