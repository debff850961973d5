"""A tool's two spellings: "Web Search" in `toolsToSimulate`, "Web_Search" in a call."""

import re

_DISALLOWED = re.compile(r"[^A-Za-z0-9_-]+")
_MAX_LENGTH = 64


def sanitize_tool_name(name: str) -> str:
    """The name under which an agent calls the tool. A wholly non-Latin name becomes empty."""
    return _DISALLOWED.sub("", "_".join(name.split()))[:_MAX_LENGTH]


def tool_key(name: str) -> str:
    """The same for both spellings of one tool, and still different for two non-Latin names."""
    return sanitize_tool_name(name) or name


def escalation_name(name: str) -> str:
    """The name under which an agent calls an escalation."""
    return sanitize_tool_name(f"escalate_{sanitize_tool_name(name)}")
