"""Relates a tool's two spellings: "Web Search" in `toolsToSimulate`, "Web_Search" in a call."""

import re

_DISALLOWED = re.compile(r"[^A-Za-z0-9_-]+")
_MAX_LENGTH = 64


def sanitize_tool_name(name: str) -> str:
    """Return the name under which an agent calls the tool. Non-Latin letters are removed."""
    return _DISALLOWED.sub("", "_".join(name.split()))[:_MAX_LENGTH]


def tool_key(name: str) -> str:
    """Return a key that both spellings of a tool share. A non-Latin name is its own key."""
    return sanitize_tool_name(name) or name


def escalation_name(name: str) -> str:
    """Return the name under which an agent calls an escalation."""
    return sanitize_tool_name(f"escalate_{sanitize_tool_name(name)}")
