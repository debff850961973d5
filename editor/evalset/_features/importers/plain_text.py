"""Chats typed or copied as text, each turn starting with a label like `User:`."""

import re
import textwrap
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from evalset._base.errors import EvalSetError
from evalset._base.notes import Notes
from evalset._features.importers.chat import SYSTEM_PROMPT, Chat, Source
from evalset._features.importers.own_text import USE_APPLY
from evalset._model.messages import AGENT, USER, ChatMessage

_SYSTEM = "system"
_ROLES = {
    **dict.fromkeys(("user", "human", "customer", "you"), USER),
    **dict.fromkeys(("agent", "assistant", "ai", "bot", "chatgpt", "claude"), AGENT),
    _SYSTEM: _SYSTEM,
}
_SPEAKER = rf"(\*\*|__|)({'|'.join(_ROLES)})(?: said)?"
_LABEL = re.compile(
    rf"\s{{0,3}}(?:\[[\d\s:./,apm-]+\]\s*)?{_SPEAKER}"
    r"(?:\s?[(\[][\d\s:./,apm-]+[)\]])?\s?(?:[:：]\1|\1[:：])\s*",
    re.IGNORECASE | re.ASCII,
)
# Chats that were saved as Markdown name each speaker in a heading or a bold line.
_LABEL_LINE = re.compile(
    rf"(?:#{{1,6}}\s+|(?=\*\*|__)){_SPEAKER}:?\1:?\s*$", re.IGNORECASE | re.ASCII
)
_OTHER_SPEAKER = re.compile(
    r"\s{0,3}((?:tool|function)(?: call| result)?|(?:user|agent|assistant) \([^()]{1,30}\)):",
    re.IGNORECASE,
)
# As `evalset show` writes a tool call. Without the indent, it may be an ordinary line.
_SHOWN_CALL = re.compile(r"\s+call: [A-Za-z_][\w -]*|\s*(with|gave): \{.*|call: [A-Za-z]\w*_\w+\s*")
_ANY_LABEL = re.compile(r"\s*(?:\[[^\]]{1,30}\]\s*)?[*_]{0,2}(?P<name>\w+(?: \w+)?)[*_]{0,2}[:：]")
# These also start ordinary lines, so they are labels only if their side has no other.
_JOB_TITLES = {
    USER: ("client", "caller", "guest", "visitor"),
    AGENT: ("support", "operator", "advisor", "chatbot", "copilot", "gemini"),
}
_RULE = re.compile(r"\s*(-{3,}|={3,})\s*")
_HEADING = re.compile(r"#{1,6}\s+(.*)")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})[^`]*")


class _SpeakerBlock(NamedTuple):
    line: int
    role: str  # empty for what comes before the first label
    lines: list[str]
    opens: str | None  # the name of the chat that it starts, which may be empty


def first_labels(text: str) -> dict[str, int]:
    """The line on which each side first speaks."""
    lines = text.split("\n")
    return _first_lines(lines, _label_style(lines))


def _first_lines(lines: list[str], style: re.Pattern[str]) -> dict[str, int]:
    first: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        if (match := _label(line.lstrip(), style)) and _ROLES[match[2].lower()] != _SYSTEM:
            first.setdefault(_ROLES[match[2].lower()], number)
            if len(first) == 2:
                break
    return first


def _label_style(lines: list[str]) -> re.Pattern[str]:
    """The label style in which both sides speak first. Labels in the other style are text."""

    def second_speaker(style: re.Pattern[str]) -> int:
        first = _first_lines(lines, style)
        return max(first.values()) if len(first) == 2 else len(lines) + 1

    return min((_LABEL, _LABEL_LINE), key=second_speaker)


def _label(line: str, style: re.Pattern[str]) -> re.Match[str] | None:
    return style.match(line[:80].replace("\u00a0", " "))


def read(text: str, name: str) -> Source | None:
    if not (labels := first_labels(text)):
        return None
    notes = Notes()
    if len(labels) == 1:
        text = _label_other_side(text, AGENT if USER in labels else USER, notes)
    chats: list[Chat] = []
    for block in _blocks(textwrap.dedent(text).split("\n"), notes):
        body = "\n".join(block.lines).strip()
        if block.opens is not None:
            chats.append(Chat(notes, block.line, block.opens))
        if block.role == _SYSTEM:
            notes.add(block.line, f"{SYSTEM_PROMPT} is left out")
        elif block.role == AGENT and not body:
            notes.add(block.line, "an answer without text is left out")
        elif block.role:
            chats[-1].place = block.line
            chats[-1].add(ChatMessage(block.role, (body,)))
        elif body:
            notes.add(1, "the text before the first label is left out")
    return Source(name, "plain text", notes, chats)


def _label_other_side(text: str, role: str, notes: Notes) -> str:
    """If only one side has a known label, a name that takes turns with it labels the other."""
    lines = text.split("\n")
    known = [at for at, line in enumerate(lines) if _label(line, _LABEL)]
    named: dict[str, list[int]] = {}
    for at, line in enumerate(lines):
        if (match := _ANY_LABEL.match(line)) and not _label(line, _LABEL):
            named.setdefault(match["name"], []).append(at)
    for name, places in named.items():
        gaps = {bisect(known, at) for at in places}
        takes_turns = len(gaps) > 1 and gaps >= set(range(1, len(known)))
        if takes_turns or name.lower() in _JOB_TITLES[role]:
            notes.add(places[0] + 1, f'"{name}:" is read as the {role}')
            for at in places:
                lines[at] = lines[at].replace(name, role, 1)
            break
    return "\n".join(lines)


def _blocks(lines: list[str], notes: Notes) -> Iterator[_SpeakerBlock]:
    """Each side keeps the label it began with, so "Customer: Ann" in an answer is only text."""
    block, fence, fence_line = _SpeakerBlock(1, "", [], None), "", 0
    labels: dict[str, str] = {}
    style, rules_separate_turns = _label_style(lines), False
    for number, line in enumerate(lines, 1):
        if not fence and (match := _label(line, style)):
            role = _ROLES[label := match[2].lower()]
            end, opens = _divider(block)
            if block.role and opens == "":
                # After a rule between a question and its answer, rules do not start chats.
                rules_separate_turns = rules_separate_turns or (block.role, role) == (USER, AGENT)
                opens = None if rules_separate_turns else opens
            labels = labels if opens is None else {}
            if opens is not None or (role != _SYSTEM and labels.get(role, label) == label):
                yield block._replace(lines=block.lines[:end])
                labels[role], line = label, line[match.end() :]
                block = _SpeakerBlock(number, role, [], opens)
            else:
                notes.add(number, f'"{match[2]}:" is read as text, and not as a new turn')
        elif not fence and block.role == AGENT and _SHOWN_CALL.fullmatch(line):
            cause = "this tool call would be read as the agent's words"
            raise EvalSetError(f"{cause}; {USE_APPLY}", line=number)
        elif not fence and block.role and (other := _OTHER_SPEAKER.match(line)):
            notes.add(number, f'"{other[1]}:" is read as text, and not as a new turn')
        block.lines.append(line)
        if block.role and (marks := _FENCE.fullmatch(line)):
            if not fence:
                fence, fence_line = marks[1], number
            elif marks[1].startswith(fence) and line.strip() == marks[1]:
                fence = ""
    if fence and any(_label(line, style) for line in lines[fence_line:]):
        message = "this code block is never closed, so the turns after it would be part of it"
        raise EvalSetError(message, line=fence_line)
    end, name = _divider(block)
    yield block if name else block._replace(lines=block.lines[:end])


def _divider(block: _SpeakerBlock) -> tuple[int, str | None]:
    """Where a block's text ends, and the next chat's name if a rule or a heading comes last."""
    lines, end = block.lines, len(block.lines)
    name = None if block.role else ""
    filled = (at for at in range(end - 1, 0 if block.role else -1, -1) if lines[at].strip())
    at = next(filled, None)
    if at is not None and (heading := _HEADING.fullmatch(lines[at])):
        end, name, at = at, heading[1].strip(), next(filled, None)
    if at is not None and _RULE.fullmatch(lines[at]):
        end, name = at, name or ""
    return end, name
