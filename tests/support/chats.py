"""Sources to import, in the shapes that OpenAI and Anthropic give them."""

import json

from support.files import SAMPLES

CHATS = SAMPLES / "chats"
HELLO = [["user: Hi", "=>", "assistant: Hello"]]


def say(role, content, **keys):
    return {"role": role, "content": content, **keys}


def call(call_id, name="f", arguments="{}"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def block(kind, **keys):
    return {"type": kind, **keys}


HI = [say("user", "Hi"), say("assistant", "Hello")]


def as_bytes(source):
    text = source if isinstance(source, str | bytes) else json.dumps(source, indent=1)
    return text.encode() if isinstance(text, str) else text


def assert_no_errors(cli, path):
    """The small test sets name an evaluator that has no file, which is not the import's fault."""
    lines = cli("check", path)[1].splitlines()
    assert [line for line in lines if ": error: " in line and "missing-evaluator" not in line] == []
