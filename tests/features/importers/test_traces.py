"""Importing the trace of a real `uipath run`."""

import json
import shutil

import pytest

from support.files import SAMPLES, v1_message, write_json
from support.langgraph import PROMPT, LangGraphProject
from support.uipath_runs import run_uipath

HISTORY = [v1_message("user", "Hi"), v1_message("assistant", "Hello")]
BEFORE_ANSWER = [
    *("user: Hi", "assistant: Hello", f"user: {PROMPT}", "=>"),
    "assistant: Let me look. Find_Order({'orderId': 1042})",
]


def trace(project, entry_point):
    write_json(project / "in.json", {"messages": [*HISTORY, v1_message("user", PROMPT)]})
    run_uipath(project, "run", entry_point, "--file", "in.json", "--trace-file", "trace.jsonl")
    return (project / "trace.jsonl").read_bytes()


@pytest.fixture(scope="module")
def sample_trace(tmp_path_factory):
    return trace(shutil.copytree(SAMPLES, tmp_path_factory.mktemp("run") / "sample"), "chat")


@pytest.fixture(scope="module")
def langgraph_trace(tmp_path_factory):
    return trace(LangGraphProject(tmp_path_factory.mktemp("run")).root, "agent")


def test_the_sample_agent(imported, sample_trace):
    cases, notes = imported(sample_trace)
    assert cases == [[*BEFORE_ANSWER, "assistant: Order 1042, the Ridge 2 tent, has shipped."]]
    assert "expect what the agent did" in notes[0]


def test_a_langgraph_agent(imported, langgraph_trace):
    assert imported(langgraph_trace)[0] == [[*BEFORE_ANSWER, "assistant: Order 1042 has shipped."]]


def test_a_trace_of_tools_alone_says_how_to_get_the_rest(refused, sample_trace):
    lines = sample_trace.splitlines()
    tools = [line for line in lines if "tool.name" in json.loads(line)["attributes"]]
    assert "put @traced() on the agent's entry function" in refused(b"\n".join(tools))
