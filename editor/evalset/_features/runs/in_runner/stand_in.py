"""The agent of a replay, which gives recorded or made-up answers. It cannot import evalset.

`replay.jsonl` is beside this file. Its first line has the settings, and each other line an answer.
"""

import json
import linecache
import os
import sys
import time
from typing import Any

from dotenv import load_dotenv
from opentelemetry import trace

_REPLAY_FILE = os.path.join(os.path.dirname(__file__), "replay.jsonl")


def read_line(index: int) -> Any:
    # The runner loads this module again for each case, but `linecache` reads the file only once.
    return json.loads(linecache.getline(_REPLAY_FILE, index + 1))


def enter_project(folder: str) -> None:
    """Give evaluators what they have in a real run: the project's folder, modules and `.env`."""
    os.chdir(folder)
    if folder not in sys.path:
        sys.path.insert(0, folder)
    load_dotenv(os.path.join(folder, ".env"), override=True)


def emit_spans(recorded_spans: list[dict[str, Any]]) -> None:
    """Repeat a trace. It lists spans as they ended, so each parent comes after its children."""
    tracer = trace.get_tracer(__name__)
    start_time = time.time_ns()
    spans = []
    latest_by_name: dict[str | None, trace.Span] = {}
    for recorded in reversed(recorded_spans):
        attributes = dict(recorded["attributes"])
        if "evalId" in attributes:
            continue  # this run has its own root span
        attributes.pop("execution.id", None)  # it would assign the span to the earlier run
        parent = latest_by_name.get(recorded.get("parent_name"), trace.get_current_span())
        context = trace.set_span_in_context(parent)
        # Evaluators may sort by start time, so keep the recorded order in that too.
        start_time -= 1
        span = tracer.start_span(
            recorded["name"], context, attributes=attributes, start_time=start_time
        )
        for event in recorded.get("events") or []:
            span.add_event(event["name"], event["attributes"])
        span.set_status(trace.StatusCode[recorded.get("status", "unset").upper()])
        latest_by_name[recorded["name"]] = span
        spans.append(span)
    for span in reversed(spans):
        span.end()


def replay(input: dict[str, Any]) -> Any:
    root_span: Any = trace.get_current_span()
    position = int(root_span.attributes["evalId"])
    answer = read_line(position + 1)  # line 0 has the settings
    emit_spans(answer["spans"])
    return answer["output"]


project = read_line(0)["project"]
if project is not None:
    enter_project(project)
