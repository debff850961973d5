"""Imports the SDK once, then forks a copy of itself for each script that it is asked to run.

Standard input is a socket. Each request and each reply is one JSON message; see `uipath_runs.py`.
"""

import gc
import json
import os
import runpy
import socket
import sys
from importlib import import_module, invalidate_caches, reload

MAX_MESSAGE = 1 << 20


def import_sdk():
    path = list(sys.path)
    gc.disable()
    import_module("uipath._cli").cli.get_command(None, "eval")
    import_module("langchain.agents")
    gc.freeze()
    gc.enable()
    sys.path[:] = path  # the SDK added the working folder


def serve():
    """Returns only in a forked copy, with its job and its three standard streams."""
    with socket.socket(fileno=os.dup(0)) as channel:
        while True:
            message, streams, *_ = socket.recv_fds(channel, MAX_MESSAGE, 3)
            if not message:
                os._exit(0)  # the tests have ended
            request = json.loads(message)
            if "poll" in request:
                has_ended, status = os.waitpid(request["poll"], os.WNOHANG)
                reply = os.waitstatus_to_exitcode(status) if has_ended else None
            elif (reply := os.fork()) == 0:
                return request, streams
            for stream in streams:
                os.close(stream)
            channel.send(json.dumps(reply).encode())


def apply_site_patches():
    """A new Python would import evalset's `sitecustomize.py` before the SDK."""
    file = os.path.join(os.environ.get("PYTHONPATH", "").split(os.pathsep)[0], "sitecustomize.py")
    if os.path.isfile(file):
        for name, patch in runpy.run_path(file)["PATCHES"].items():
            if name in sys.modules:
                patch(sys.modules[name])


def run(job, streams):
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(job["folder"])
    os.environ.clear()
    os.environ.update(job["environment"])
    sys.argv = job["script"]
    invalidate_caches()
    reload(sys.modules["uipath._cli"])  # it reads `.env`, and puts the folder on `sys.path`
    apply_site_patches()
    if sys.argv[0] == "-c":
        exec(sys.argv.pop(1), {"__name__": "__main__"})
    else:
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    import_sdk()
    run(*serve())
