"""Does what `launcher.keep_lines_whole` does, for a runner that the launcher cannot start.

On Windows, this folder is on such a runner's PYTHONPATH, so Python imports this file as it starts.
"""

import os
import sys
from contextlib import suppress
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
if (hidden := PathFinder.find_spec("sitecustomize")) and hidden.loader:  # the user's own
    sys.modules[__name__] = module_from_spec(hidden)
    hidden.loader.exec_module(sys.modules[__name__])

with suppress(ImportError):
    vars(import_module("rich.console"))["detect_legacy_windows"] = lambda: False
