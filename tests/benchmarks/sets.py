"""The generated legacy sets that the benchmark opens."""

import json
import random
import uuid

from support.files import (
    DATE,
    STUDIO_EXPORT,
    agent,
    legacy_case,
    legacy_set,
    read_json,
    user,
    write_json,
)

STUDIO_COPIES = "10,000 copies of a Studio Web case"
WORDS = (
    "order parcel refund tent stove lantern delivery tracking invoice address colour size stock "
    "warranty label carrier depot week price discount return damaged missing account"
)


def sentence(chance, words):
    return " ".join(chance.choices(WORDS.split(), k=words)).capitalize() + "."


def exchange(chance, result=None):
    result = result or {"summary": sentence(chance, 14), "total": chance.randrange(999) / 4}
    call = {"name": "Find_Order", "arguments": {"orderId": chance.randrange(9999)}}
    return [
        user(sentence(chance, 12)),
        agent(sentence(chance, 5), toolCalls=[{**call, "result": {"value": result}}]),
        agent(sentence(chance, 48)),
    ]


def case(chance, number, history):
    return legacy_case(
        history,
        f"Prompt{number:05} {sentence(chance, 4)}",
        [agent(sentence(chance, 100))],
        id=str(uuid.UUID(int=chance.getrandbits(128), version=4)),
        name=f"Case{number:05} {sentence(chance, 2)}",
        expectedAgentBehavior=sentence(chance, 30),
    )


def turns(chance, count):
    """A history of that many messages, the prompt included."""
    return [exchange(chance) for _ in range(count // 3)]


def studio_copies():
    export = read_json(STUDIO_EXPORT)
    copies = [
        {**export["evaluations"][1], "id": str(uuid.UUID(int=number)), "name": f"Case {number}"}
        for number in range(10_000)
    ]
    return {**export, "evaluations": copies}


def write_sets(folder):
    """Sets of 28 to 10,000 cases of about 4 KB, three with outsized cases, and a public one."""
    chance = random.Random(7)
    rows = [{"id": n, "text": sentence(chance, 9)} for n in range(11_000)]
    histories = {
        **{size: (turns(chance, 7) for _ in range(size)) for size in (100, 1000, 10_000)},
        "1,000 turns": [turns(chance, 1000)],
        "100 turns": (turns(chance, 100) for _ in range(16)),
        "1 MB result": ([exchange(chance, rows)] for _ in range(16)),
        28: (turns(chance, 7) for _ in range(28)),  # as many as the largest public set has
    }
    paths = {}
    for index, (name, each) in enumerate(histories.items()):
        cases = [case(chance, number, history) for number, history in enumerate(each)]
        paths[name] = path = folder / "eval-sets" / f"set-{index}.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(legacy_set(*cases), indent=2), encoding="utf-8")
    (folder / "evaluators").mkdir()
    for name, kind in (("a", 1), ("b", 6)):
        evaluator = {"id": name, "name": name, "category": 0, "type": kind}
        evaluator |= {"createdAt": DATE, "updatedAt": DATE}
        (folder / "evaluators" / f"{name}.json").write_text(json.dumps(evaluator), encoding="utf-8")
    if STUDIO_EXPORT.exists():
        paths[STUDIO_COPIES] = write_json(folder / "studio" / "set.json", studio_copies())
    return paths
