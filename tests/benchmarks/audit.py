"""Auditing a set, taking turns with one `uipath eval` of it."""

import contextlib

from benchmarks.agents import sample_agent
from benchmarks.commands import EVALSET, take_turns
from benchmarks.report import row
from support.files import read_json, write_json

CASES = 100


def audit_command(folder, rounds):
    agent = sample_agent(folder)
    value = read_json(agent.path.with_name("support-chat.json"))
    cases = value["evaluations"]
    value["evaluations"] = [
        {**cases[number % len(cases)], "id": f"case-{number}", "name": f"Case {number}"}
        for number in range(CASES)
    ]
    path = write_json(agent.path.with_name("hundred.json"), value)
    commands = {"sdk": agent.sdk_command(path), "ours": [*EVALSET, "audit", path]}
    with contextlib.chdir(agent.source.parent):
        take_turns(commands, 1)  # writes our own bytecode, which an installer would
        times, _ = take_turns(commands, rounds)
    row(f"`audit`, {CASES} cases", times["ours"], times["sdk"], 6)
